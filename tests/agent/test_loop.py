import json
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, frames, run, scores
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import call, in_order, play, scripted
from tests.support.protocols import Answer


def reasons(episode="results/run/flash"):
    return [event["reason"] for event in events(episode, "context")]


def test_several_plays_in_one_reply_play_nothing_and_every_call_is_answered():
    both = Answer([("play", {"action": "ACTION5"}), ("read_guide", {}), ("play", {"action": "ACTION1"})])
    with FakeApi(in_order(both, Answer(text="Hmm."), play("ACTION2"))) as api:
        run(games=["flash"], model=api.model("anthropic"), limits={"actions": 1})
    assert api.views[1].text.count("once in a reply") == 2 and "(empty)" in api.views[1].text
    assert "called no tool" in api.views[2].text
    assert [step["action"] for step in events("results/run/flash", "step")] == [None, {"action": "ACTION2"}]


@pytest.mark.parametrize(("answer", "calls"), [(Answer(text="I wonder."), 10), (call("read_guide"), 100)])
def test_a_model_that_stops_acting_stalls_and_the_scores_name_it(answer, calls):
    with FakeApi(lambda view: play("ACTION5") if view.fresh else answer) as api:
        run(games=["flash"], model=api.model("openai"))
    assert [(e["end"], e["model_calls"], e["score"]) for e in scores()["episodes"]] == [("stalled", calls + 1, 0)]
    assert any(note.startswith("Stalled") and note.endswith(": flash.") for note in scores()["notes"])


def test_the_time_limit_ends_an_episode():
    with FakeApi(lambda _: play("ACTION5"), latency=0.05) as api:
        run(games=["flash"], model=api.model("openai"), limits={"hours": 0.0001})
    assert scores()["ends"] == {"time_limit": 1}


@pytest.mark.parametrize("stubborn", [play("ACTION5"), Answer(text="No.")])
def test_the_hand_off_happens_even_if_the_model_will_not_save(stubborn):
    def player(view):
        return stubborn if players.asked_for_checkpoint(view) else play("ACTION5")

    with FakeApi(player) as api:
        run(games=["flash"], model=api.model("anthropic"), agent={"context_tokens": 5000}, limits={"actions": 20})
    assert set(reasons()[1:]) == {"forced"}
    assert scores()["model_calls"] == 20 + 2 * len(reasons()[1:])


def test_images_that_do_not_fit_come_after_the_hand_off_however_small_the_context():
    with FakeApi(scripted(players.flash)) as api:
        run(games=["flash"], model=api.model("anthropic"), agent={"context_tokens": 3000})
    assert any(result["withheld"] for result in events("results/run/flash", "result"))
    assert scores()["score"] == 100


def test_with_notes_off_a_hand_off_opens_with_the_attempts_the_last_result_and_the_frame():
    with FakeApi(lambda _: play("ACTION5")) as api:
        agent = {"context_tokens": 4000, "notes": False}
        run(games=["flash"], model=api.model("anthropic"), agent=agent, limits={"actions": 20})
    opening = [view for view in api.views if view.fresh][1]
    assert "attempt 1" in opening.text and "The last action" in opening.text and len(opening.images) == 1
    assert not any("checkpoint" in view.text or "GUIDE" in view.text for view in api.views)


def test_lean_hands_off_between_levels_only_when_the_context_is_large():
    route = [play(f"ACTION{number}") for number in (4, 4, 2, 4, 4, 2, 1, 1)]
    with FakeApi(in_order(*route)) as small:
        run("small", games=["maze"], model=small.model("openai"), agent={"preset": "lean"}, limits={"actions": 8})
    with FakeApi(in_order(Answer([("read_guide", {})], thinking=30_000), *route)) as large:
        run("large", games=["maze"], model=large.model("openai"), agent={"preset": "lean"}, limits={"actions": 8})
    assert reasons("results/small/maze") == ["start"]
    assert [view.status["turn"] for view in large.views if view.fresh] == [0, 6]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_native_keeps_no_reasoning_and_drops_old_turns_in_blocks(provider):
    with FakeApi(lambda _: play("ACTION1")) as api:
        run(games=["maze"], model=api.model(provider), agent={"preset": "native", "context_tokens": 60_000})
    entry = scores()
    assert (entry["ends"], entry["actions"]) == ({"action_limit": 1}, 30)  # five times the level's par
    assert not any(block.kind in ("thinking", "image") for view in api.views for block in view.blocks)
    assert api.refusals == [] and entry["cache_rate"] > 0.8
    assert max(bill["input"] for bill in api.bills) < 60_000
    (dropped,) = events("results/run/maze", "context")[1:]
    assert dropped["keep"] >= 20


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_sliding_window_holds_its_rounds_and_pays_for_no_cache(provider):
    with FakeApi(lambda _: play("ACTION5")) as api:
        agent = {"context": "window", "window_rounds": 2}
        run(games=["flash"], model=api.model(provider), agent=agent, limits={"actions": 6})
    assert [sum(block.kind == "image" for block in view.blocks) for view in api.views] == [1, 2, 3, 3, 3, 3]
    assert all(view.blocks[1].data.endswith("512 wide and 512 high.") for view in api.views)
    assert api.refusals == [] and sum(bill["write"] for bill in api.bills[1:]) == 0


def test_a_scratchpad_is_all_that_crosses_a_window_of_no_rounds():
    with FakeApi(in_order(play("ACTION5", scratchpad="seen once"), play("JUMP"), play("ACTION5"))) as api:
        agent = {"preset": "native", "window_rounds": 0, "scratchpad": True}
        run(games=["flash"], model=api.model("openai"), agent=agent, limits={"actions": 2})
    assert api.views[1].fresh and "seen once" in api.views[1].text
    assert "Invalid arguments" in api.views[2].text


def test_guides_carry_over_and_the_scores_say_so():
    with FakeApi(scripted(players.flash)) as first:
        run("first", games=["flash"], model=first.model("anthropic"))
    with FakeApi(scripted(players.flash)) as second:
        run(games=["flash"], model=second.model("anthropic"), agent={"guides": "results/first"})
    assert "ACTION5 flashes" in second.views[0].text and "ACTION5 flashes" not in first.views[0].text
    assert (scores("results/first")["first_encounter"], scores()["first_encounter"]) == (True, False)
    assert any("Not a first encounter" in note for note in scores()["notes"])
    assert "no episode of maze" in run("third", agent={"guides": "first"}, status=2).err


def test_the_model_is_told_no_baseline_and_no_name():
    with FakeApi(players.chaotic) as api:
        run(games=["maze"], model=api.model("anthropic"), limits={"actions": 10})
    sent = json.dumps([[block.data for block in api.views[-1].blocks if block.kind == "text"], api.views[-1].tools])
    assert "turn" in sent and not any(word in sent.lower() for word in ("maze", "baseline", "practice", "64x64"))


def test_the_explorer_is_seeded_and_does_not_depend_on_the_other_episodes():
    config = {"games": ["lamps", "flash"], "repeats": 2}
    run("one", **config, jobs=1)
    run("four", **config, jobs=4)
    for episode in ("lamps", "flash", "flash.r1"):
        assert frames(Path("results/one", episode)) == frames(Path("results/four", episode))
    assert frames("results/one/flash") != frames("results/one/flash.r1")
    assert all(episode["levels_completed"] >= 2 for episode in scores("results/one")["episodes"])
