"""Games as other people write them play as they do on the toolkit, and a broken one is named."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.commands import events, replaying, run, scores, vista, write_config
from tests.support.own_games import LIVES, keys, own_game, plain_game

FROM_REPOSITORY = """
import json, os, sys
root = os.path.join(os.path.dirname(__file__), "..", "..", "..")
sys.path.insert(0, os.path.join(root, "code"))
import rules
path = os.path.join(root, "levels.json")
LEVELS = json.load(open(path)) if os.path.exists(path) else 1
"""
FROM_WORKING_FOLDER = "import json, rules\nLEVELS = json.load(open('levels.json'))"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def states():
    return [(step["state"], step["levels_completed"]) for step in events("results/run/own1", "step")]


@pytest.mark.parametrize(
    "reset",
    [
        "def handle_reset(self):\n        self.lives = 1\n        super().handle_reset()",
        "def handle_reset(self):\n        self.lives = 1\n        self.full_reset()",
        "def level_reset(self):\n        self.full_reset()\n        self.lives = 1",
        "def handle_reset(self):\n        self.lives, self._score = 1, 0\n        self.set_level(0)",
        "def handle_reset(self):\n        self.full_reset()\n"
        "    def full_reset(self):\n        self.lives = 1\n        super().full_reset()",
    ],
)
def test_a_games_own_reset_runs_and_never_loses_a_completed_level(reset):
    run(**own_game(source=f"{LIVES}    {reset}\n"), model=replaying(own1=keys(1, 2, 0, 0, 1)))
    playing = ("NOT_FINISHED", 1)
    assert states()[1:] == [playing, ("GAME_OVER", 1), playing, playing, ("WIN", 2)]


@pytest.mark.parametrize(
    ("top", "helper"),
    [
        (FROM_REPOSITORY, "code/rules.py"),
        (FROM_WORKING_FOLDER, "rules.py"),
        (FROM_WORKING_FOLDER, "games/own1/v1/rules.py"),
    ],
)
@pytest.mark.parametrize("edited", ["helper", "data"])
def test_a_game_finds_its_modules_and_data_and_an_edit_to_either_is_noticed(top, helper, edited):
    write(helper, "KEY = 1\n")
    write("levels.json", "3")
    config = plain_game(top=top, step="if self.action.id.value == rules.KEY: self.next_level()", baselines=[1] * 3)
    run(**config, model=replaying(own1=keys(1, 1, 1)))
    assert (scores()["score"], scores()["episodes"][0]["levels"]) == (100, 3)
    write(*{"helper": (helper, "KEY = 2\n"), "data": ("levels.json", "4")}[edited])
    assert "the game version of own1" in vista("run", "run.yaml", "--set", "repeats=2", status=2).err


def test_games_that_share_a_worker_keep_their_own_helpers(monkeypatch):
    monkeypatch.setattr("vista_cli.environments.workers.pool.USUAL_WORKERS", 1)
    step = "import rules; rules.presses.append(1); len(rules.presses) % rules.EVERY or self.next_level()"
    for game, every in (("own1", 2), ("own2", 3)):
        config = plain_game(game, step=f"if self.action.id.value: {step}")
        write(f"games/{game}/v1/rules.py", f"EVERY, presses = {every}, []\n")
    run(**config, repeats=2, model=replaying(own1=keys(*[1] * 9), own2=keys(*[1] * 9)))
    assert [each["level_actions"] for each in scores()["episodes"]] == [[2, 2]] * 2 + [[3, 3]] * 2


def test_a_game_with_a_dataclass_and_postponed_annotations_loads():
    top = "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass Cell:\n    x: int"
    run(**plain_game(top=top), model=replaying(own1=keys(1, 1)))
    assert scores()["ends"] == {"won": 1}


@pytest.mark.parametrize(("top", "cause"), [("\n\nx = {}['k']", "KeyError"), ("\n\nx = (]", "SyntaxError")])
def test_a_load_error_gives_its_line(top, cause):
    failed = vista("check", "--config", write_config(**plain_game(top=top)), status=1).out
    assert cause in failed and "own1.py, line 3" in failed


@pytest.mark.parametrize("step", ["self._score += 1; 0 and self.next_level()", "self._score = self._score + 1"])
def test_a_game_that_keeps_points_in_the_engines_score_is_named_as_broken(step):
    config = plain_game(step=f"if self.action.id.value: {step}")
    assert "the game is broken" in run(**config, model=replaying(own1=keys(1, 1, 1)), status=3).out
    assert scores()["score"] is None
    assert "FAIL own1" in vista("check", "--config", "run.yaml", status=1).out


def test_a_win_without_the_levels_gets_a_note():
    run(**plain_game(step="if self.action.id.value: self.win()"), model=replaying(own1=keys(1)))
    assert scores()["score"] == 0 and "declared a win without completing its levels" in str(scores()["notes"])
    assert "note own1: declares a win with 0 of its 2 levels" in vista("check", "--config", "run.yaml").out


def test_baselines_that_do_not_fit_the_levels_are_priced_and_named_as_none():
    def checked(baselines):
        config = write_config(
            **plain_game(baselines=baselines), model={"provider": "anthropic", "api_key_env": "TEST_KEY"}
        )
        return vista("check", "--config", config).out

    def estimate(printed):
        return next(line for line in printed.splitlines() if line.startswith("Estimate"))

    unfit, none, fitting = checked([15]), checked([]), checked([15, 15])
    assert estimate(unfit) == estimate(none) != estimate(fitting)
    assert "own1: has 2 levels, but 1 baseline" in unfit and "the metric changes" not in fitting
    assert "the metric changes from rhae to share_of_levels_completed" in unfit


def test_a_class_may_be_named_in_the_metadata():
    config = plain_game()
    folder = Path("games/own1/v1")
    write(folder / "maze.py", (folder / "own1.py").read_text(encoding="utf-8").replace("Own1", "Maze"))
    (folder / "own1.py").unlink()
    write(folder / "metadata.json", json.dumps({"game_id": "own1-v1", "class_name": "Maze"}))
    run(**config, model=replaying(own1=keys(1, 1)))
    assert scores()["ends"] == {"won": 1}


def test_a_game_gets_its_data_by_any_reader_and_its_later_levels_are_covered():
    write("level1.csv", "3")
    write("level2.csv", "0")
    config = plain_game(top="import numpy\nLEVELS = int(numpy.genfromtxt('level1.csv'))", baselines=[1] * 3)
    run(**config, model=replaying(own1=keys(1, 1, 1)))
    assert scores()["episodes"][0]["levels"] == 3
    write("level2.csv", "1")
    assert "the game version of own1" in vista("run", "run.yaml", "--set", "repeats=2", status=2).err


@pytest.mark.skipif(sys.platform == "win32", reason="there a game runs in the user's own folder")
def test_a_file_that_a_game_saves_reaches_no_other_episode():
    top = "import os\nLEVELS = int(open('best.txt').read()) if os.path.exists('best.txt') else 2"
    step = "if self.action.id.value: open('best.txt', 'w').write('1'); self.next_level()"
    run(**plain_game(top=top, step=step), model=replaying(own1=keys(1, 1)))
    vista("run", "run.yaml", "--set", "repeats=2")
    assert [each["levels"] for each in scores()["episodes"]] == [2, 2] and not Path("best.txt").exists()
