"""ARC's recordings as `model.traces`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import events, frames, replaying, run, scores, vista
from tests.support.own_games import keys, own_game

GUID = "51cfedc8-697e-49c7-a372-7cf9181986a3"
TOOLKIT = """
from arc_agi import Arcade, OperationMode
from arcengine import GameAction

arcade = Arcade(operation_mode=OperationMode.OFFLINE, environments_dir="games", recordings_dir="recordings")
game = arcade.make("own1", save_recording=True)
game.reset()
for name in ("ACTION2", "RESET", "ACTION1", "ACTION1"):
    game.step(GameAction[name])
"""


def line(action, game="lamps-1", levels=None, **click):
    data = {"action_input": {"id": action, "data": {"game_id": game, **click}, "reasoning": None}}
    if levels is not None:
        data |= {"game_id": game, "levels_completed": levels, "frame": [[[0]]]}
    return json.dumps({"data": data}) + "\n"


def replay(text, name="lamps.jsonl", status=0, game="lamps"):
    path = Path("recordings", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return run(games=[game], model={"provider": "replay", "traces": "recordings"}, status=status)


def played(game="lamps"):
    return [step["action"] for step in events(f"results/run/{game}", "step")[1:]]


CLICK, RESET = line(6, x=32, y=30), line(0)
ACTIONS = [{"action": "ACTION6", "x": 32, "y": 30}, {"action": "RESET"}]


def test_what_the_toolkit_records_scores_as_the_same_trace_does():
    config = own_game()
    subprocess.run([sys.executable, "-c", TOOLKIT], check=True, capture_output=True)
    run(**config, model={"provider": "replay", "traces": "recordings"})
    run("trace", **config, model=replaying(own1=keys(2, 0, 1, 1)))
    assert frames("results/run/own1") == frames("results/trace/own1")
    assert scores()["score"] == pytest.approx((100 * (2 / 3) ** 2 + 2 * 115) / 3)
    assert scores()["notes"] == scores("results/trace")["notes"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (f"lamps-1-{GUID}.jsonl", RESET + CLICK + RESET),
        (f"card/lamps-{GUID}.jsonl", RESET * 2 + CLICK + RESET + '{"data": {"test": true}}'),
        (f"lamps-1.random.80.{GUID}.recording.jsonl", line("ACTION6", x=32, y=30) + line("RESET")),
        (f"{GUID}.recording.jsonl", "\ufeff" + (CLICK + "\n" + line("0")).replace("\n", "\r\n")),
        ("LAMPS.JSONL", (CLICK + '{"action_input": {"id": 0}}').encode("utf-16")),
    ],
)
def test_each_name_and_form_plays_the_same_and_the_opening_reset_is_free(name, text):
    assert "ecording" not in replay(text, name).out
    assert played() == ACTIONS


def test_what_makes_a_replay_differ_from_its_recording_is_disclosed():
    entries = [(9, 0), (4, 1), (4.0, "2"), (0, 0.0), (4, 0)]
    text = "".join(line(action, "maze-0123abcd", levels) for action, levels in entries)
    out = replay(text, "maze.jsonl", game="maze").out
    assert played("maze") == keys(4, 4) and "refused as invalid: 1 in maze" in out
    Path("recordings/maze.jsonl").unlink()
    notes = " ".join(scores()["notes"])
    for said in ("another version of the game", "maze (0 here, 2 recorded)", "maze (2 actions left out)"):
        assert said in out and said in notes


def test_an_episode_that_ends_before_its_recording_says_so():
    Path("lamps.jsonl").write_text(CLICK * 3, encoding="utf-8")
    run(games=["lamps"], model={"provider": "replay", "traces": "."}, limits={"actions": 1})
    assert "The episode ended before the recording did: lamps (2 actions left)." in scores()["notes"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("lamps.jsonl", CLICK + CLICK[:30], "line 2: not JSON"),
        ("lamps.jsonl", "[1]", "one JSON object on each line"),
        ("lamps.jsonl", '{"type": "start"}', "not an ARC recording"),
        ("lamps.jsonl", CLICK + line(None), "line 2: action_input needs an id"),
        ("lamps.jsonl", RESET * 9, "every action in it is a reset"),
        ("lamps.jsonl", line(1, "maze-1"), "a recording of maze"),
        ("lamps.jsonl", CLICK + line(1, "maze-1"), "more than one game"),
        (f"lamps-0123abcd-{GUID}.jsonl", CLICK, "another version"),
        ("lamps2.jsonl", CLICK, "no ARC recording of it"),
    ],
)
def test_a_bad_recording_is_named_before_anything_is_written(name, text, message):
    assert message in replay(text, name, status=2).err
    assert not Path("results").exists()


def test_two_recordings_of_a_game_are_not_chosen_between():
    replay(CLICK)
    assert "2 recordings of lamps" in replay(CLICK, f"lamps-1-{GUID}.jsonl", status=2).err


@pytest.mark.skipif(not os.environ.get("VISTA_TEST_RECORDINGS"), reason="set it to a folder of the 25 real recordings")
def test_the_real_recordings_replay_and_every_entry_is_accounted_for(arc_assets):
    folder = Path(os.environ["VISTA_TEST_RECORDINGS"])
    model = {"provider": "replay", "traces": str(folder)}
    out = run(benchmark="arc-agi-3", assets=str(arc_assets), model=model).out
    entry = scores()
    assert entry["ends"] == {"won": 23, "stopped": 1, "stalled": 1}
    assert entry["score"] == pytest.approx(87.68, abs=0.005)
    assert "refused as invalid: 52 in cn04, 9 in ft09, 100 in re86." in out
    for episode in entry["episodes"]:
        recorded = (folder / f"{episode['game']}.jsonl").read_text(encoding="utf-8").count('"action_input"')
        rest = recorded - episode["actions"] - episode["mistakes"]
        assert rest == 0 or f"{episode['game']} ({rest} actions left)" in out
    vista("score", "results", "--verify")
