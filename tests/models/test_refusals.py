"""A refusal recurs until the context is replaced, and Anthropic does not bill every one."""

import pytest

from tests.support.commands import events, run, scores
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import play
from tests.support.protocols import Answer


def refusing(answer):
    """Refuses at turn 2, and then for as long as the context holds that refusal."""
    refused = []

    def player(view):
        if (view.status["turn"] == 2 and not refused) or any(block.data == "(no reply)" for block in view.blocks):
            refused.append(view)
            return answer
        return play("ACTION5")

    return player


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("context", ["handoff", "window"])
def test_a_refusal_ends_the_context_and_play_goes_on(provider, context):
    with FakeApi(refusing(Answer(stop="refused"))) as api:
        run(games=["flash"], limits={"actions": 4}, agent={"context": context}, model=api.model(provider))
    assert [view.fresh for view in api.views] == [True, False, False, True, False] and api.refusals == []


@pytest.mark.parametrize(
    ("category", "output", "billed"),
    [("cyber", False, False), (None, False, False), ("bio", False, True), ("cyber", True, True)],
)
def test_claudes_category_is_logged_and_decides_the_charge(category, output, billed):
    answer = Answer(stop="refused", category=category, thinking=20 * output, bare=not output)
    with FakeApi(refusing(answer)) as api:
        run(games=["flash"], limits={"actions": 4}, model=api.model("anthropic"))
    (refusal,) = (reply for reply in events("results/run/flash", "reply") if reply["stop"] == "refused")
    assert (refusal["served"]["refusal"], refusal["usd"] > 0) == (category or "unnamed", billed)
    assert f"By category: {category or 'unnamed'} 1." in str(scores()["notes"]) and scores()["usd_basis"] == "billed"
