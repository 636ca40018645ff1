"""`limits.levels` and `limits.episode_usd` end an episode, and the scores say so."""

from itertools import cycle
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.players import play, scripted
from tests.support.protocols import Answer

pytestmark = pytest.mark.usefixtures("short_waits")


def test_the_level_limit_ends_an_episode_and_later_levels_score_nothing():
    with FakeApi(scripted(players.flash)) as api:
        run(games=["flash"], limits={"levels": 1}, model=api.model("anthropic"))
    entry = scores()
    (episode,) = entry["episodes"]
    assert (episode["end"], episode["levels_completed"]) == ("level_limit", 1) and 0 < entry["score"] < 50
    assert sum("level" in note for note in entry["notes"]) == 1
    assert any(note.startswith("Limited to 1 level an episode, which ended 1") for note in entry["notes"])
    assert '"state":"over"' in str(events("results/run/flash", "result")[-1]["parts"])
    vista("score", "results", "--verify")


def test_one_game_cannot_pass_its_share_by_more_than_a_call():
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(games=["flash"], repeats=2, limits={"episode_usd": 0.05}, model=api.model("anthropic"))
    entry = scores()
    assert entry["complete"] and entry["ends"] == {"cost_limit": 2}
    assert "Limited to $0.05 an episode, which ended 2 of them." in entry["notes"]
    costs = [reply["usd"] for reply in events("results/run/flash", "reply")]
    assert sum(costs[:-1]) < 0.05 <= sum(costs)


def test_what_a_fault_cost_does_not_count_towards_the_limit():
    faults = ["broken_stream"] * 4
    config = {"games": ["flash"], "limits": {"episode_usd": 0.05}}
    with FakeApi(lambda _: play("ACTION5")) as api:
        run("calm", **config, model=api.model("anthropic"))
    with FakeApi(lambda _: play("ACTION5"), lambda _: faults.pop() if faults else None) as api:
        run("rough", **config, model=api.model("anthropic"))
    calm, rough = scores("results/calm"), scores("results/rough")
    assert rough["usd_discarded"] > 0.02 and rough["actions"] >= calm["actions"]


def test_replies_cut_at_the_output_limit_count_towards_the_limit():
    answers = cycle([Answer(stop="cut", thinking=20_000)] * 2 + [play("ACTION5")])
    with FakeApi(lambda _: next(answers)) as api:
        run(games=["flash"], limits={"episode_usd": 2}, model=api.model("anthropic"))
    assert scores()["ends"] == {"cost_limit": 1} and 2 <= scores()["usd"] < 2.6


@pytest.mark.parametrize("usd", [0.05, 0.06, 0.07, 0.08, 0.09])
def test_the_limit_is_tested_before_each_call_of_a_hand_off(usd):
    with FakeApi(lambda _: play("ACTION5")) as api:  # asked for its checkpoint, it plays on
        run(games=["flash"], limits={"episode_usd": usd}, agent={"context_tokens": 4000}, model=api.model("anthropic"))
    costs = [reply["usd"] for reply in events("results/run/flash", "reply")]
    assert sum(costs[:-1]) < usd <= sum(costs) and any(map(players.asked_for_checkpoint, api.views))


def test_the_cost_limit_is_refused_where_dollars_are_not_known():
    limits = {"episode_usd": 1, "usd": None}
    with FakeApi(lambda _: play("ACTION5")) as api:
        assert "no known price" in run(limits=limits, model=api.model("openai-compatible", price=None), status=2).err
    assert "limits.episode_usd" in vista("mcp", "--config", write_config(limits=limits), status=2).err
    assert not Path("results").exists()
