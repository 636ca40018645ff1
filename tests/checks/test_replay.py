"""`vista score --replay`."""

import json
import shutil
from pathlib import Path

import pytest

from tests.results.test_format_2 import OWN_RESET
from tests.results.test_stored import STORED
from tests.support.browser_games import gameworld_assets, needs_browser, objective, press
from tests.support.commands import cut, events, replaying, run, vista
from tests.support.own_games import LIVES, keys, own_game, touch, tricky_game
from tests.support.viewing import edit_log
from vista_cli.environments.frame import Frame
from vista_cli.files import digest

MAZE = "results/run/maze"


def step(log, turn):
    return next(event for event in log if event["type"] == "step" and event["turn"] == turn)


def edit_json(path, change):
    change(data := json.loads(Path(path).read_bytes()))
    Path(path).write_text(json.dumps(data), encoding="utf-8")


def caught(*options):
    """What only the replay finds."""
    vista("score", "results", "--verify")
    failed = vista("score", "results", "--replay", "--format", "json", *options, status=1)
    assert failed.json["runs"][0]["score"] is None
    return failed.err


@pytest.fixture
def played():
    run(games=["maze", "flash"], seed=3, repeats=2, model=replaying(maze=keys(4, 4, 2, 4, 4, 2, 1), flash=keys(5, 5)))


def replace_frame(episode, turn, index, change):
    path = Path(episode, f"frames/{turn:06}-{index:03}.png")
    path.write_bytes(png := change(path.read_bytes()))
    edit_log(episode, lambda log: step(log, turn)["frames"].__setitem__(index, digest(png)))


def test_it_says_what_it_showed_and_changes_nothing(played):
    replace_frame(MAZE, 1, 0, lambda png: Frame(Frame.from_png(png).image.convert("RGB")).png)  # the same pixels
    before = {path: path.read_bytes() for path in Path("results").rglob("*.*") if path.is_file()}
    entry = vista("score", "results", "--replay", "--format", "json").json["runs"][0]
    assert "in 4 of 4 episodes, the 18 actions gave the stored 32 frames" in entry["notes"][-1]
    assert before == {path: path.read_bytes() for path in Path("results").rglob("*.*") if path.is_file()}
    vista("score", "results/run/flash.r1", "--replay", "--at", "actions=1")


def test_a_changed_action_is_caught(played):
    edit_log(MAZE, lambda log: step(log, 3).update(action={"action": "ACTION1"}))
    assert "maze: does not replay: at turn" in caught()


def test_a_changed_frame_inside_an_animation_is_caught(played):
    replace_frame("results/run/flash", 2, 1, lambda _: Path(MAZE, "frames/000000-000.png").read_bytes())
    assert "at turn 2, frame 1 differs" in caught()


def test_an_action_that_is_made_free_is_caught(played):
    edit_log(MAZE, lambda log: (step(log, 2).update(counted=False), log[-1]["totals"].update(actions=6)))
    assert "at turn 2, `counted` differs" in caught()


def test_a_changed_level_is_caught(played):
    def sooner(log):
        step(log, 5).update(levels_completed=1)
        log[-1]["outcome"]["details"]["level_actions"][:2] = [5, 2]

    edit_log(MAZE, sooner)
    assert "at turn 5, the state or level differs" in caught()


def test_baselines_that_flatter_the_score_are_caught():
    run(**own_game(baselines=(1, 1)), model=replaying(own1=keys(2, 1, 2, 1)))

    def flatter(log):
        log[0]["task"]["info"]["baseline_actions"] = [2, 2]
        log[-1]["outcome"]["details"]["baseline_actions"] = [2, 2]
        log[-1]["outcome"]["score"] = 100.0

    edit_log("results/run/own1", flatter)
    edit_json("results/run/run.json", lambda record: record["tasks"][0]["info"].update(baseline_actions=[2, 2]))
    assert "a score of 100.0, and its turns give 25.0" in caught("--assets", "games")


def test_an_unfinished_episode_is_scored_by_our_baselines_too():
    run(**own_game(baselines=(1, 1)), model=replaying(own1=keys(2, 1, 2, 1)))
    edit_log("results/run/own1", lambda log: (log.pop(), log[0]["task"]["info"].update(baseline_actions=[2, 2])))
    edit_json("results/run/run.json", lambda record: record["tasks"][0]["info"].update(baseline_actions=[2, 2]))
    (entry,) = vista("score", "results", "--replay", "--assets", "games", "--format", "json", status=3).json["runs"]
    assert entry["episodes"][0]["score_so_far"] == 25


def test_a_subset_does_not_pass_for_the_whole_benchmark(played):
    edit_json("results/run/run.json", lambda record: record.update(tasks=record["tasks"][:1], games=1))
    assert "A subset: 1 of 3 games" in vista("score", "results", "--replay").out


def test_a_task_does_not_count_twice(played):
    edit_json("results/run/run.json", lambda record: record.update(tasks=record["tasks"] * 2))
    assert "it lists a task twice" in vista("score", "results", "--replay", status=2).err


@pytest.mark.parametrize("flags", [[], ["--verify"], ["--replay"]])
def test_a_task_without_its_baselines_is_named(played, flags):
    edit_json("results/run/run.json", lambda record: record["tasks"][0].update(info={}))
    assert "lacks 'baseline_actions'" in vista("score", "results", *flags, status=2).err


def test_a_win_that_the_game_did_not_declare_is_caught(played):
    edit_log(MAZE, lambda log: log[-1].update(end="won"))
    assert "not what the turns give" in vista("score", "results", "--replay", status=1).err


def test_more_actions_than_the_limit_are_caught(played):
    for folder in Path("results/run").glob("*/"):
        edit_log(folder, lambda log: log[0]["config"]["limits"].update(actions=6))
    edit_json("results/run/run.json", lambda record: record["config"]["limits"].update(actions=6))
    assert "it has 7 actions, and its limit is 6" in caught()


def test_it_runs_only_the_games_that_it_is_given_and_none_of_the_runs_own_code(monkeypatch):
    Path("own.py").write_text(
        'import pathlib\npathlib.Path("ran").touch()\ndef tool(frames):\n    "A tool."\n', encoding="utf-8"
    )
    config = tricky_game("own1", on_load=touch("ran"))
    run(**config, model=replaying(own1=keys(2, 1, 1)), agent={"tools": ["own.py:tool"]})
    Path("ran").unlink()
    monkeypatch.setattr("vista_cli.plan.episodes.cached_assets", lambda _: Path("nothing"))
    assert "Name the run's games with --assets" in vista("score", "results", "--replay", status=2).err
    shutil.move("games", "results/games")
    own_game()
    assert "do not have that version" in caught("--assets", "games") and not Path("ran").exists()
    vista("score", "results", "--replay", "--assets", "results/games")
    assert "only for --replay" in vista("score", "results", "--assets", "games", status=2).err


def test_a_branch_an_unfinished_run_and_stored_runs_replay(played):
    run("more", games=["flash"], seed=3, repeats=3, limits={"actions": 4}, branch={"from": "run", "turn": 1})
    vista("score", "results", "--replay")
    cut(MAZE, len(events(MAZE)) - 5)
    shutil.rmtree("results/run/flash")
    assert "in 3 of 4 episodes" in vista("score", "results/run", "--replay", "--format", "json", status=3).out
    own_game(source=LIVES + OWN_RESET)  # whose handler the release that played it skipped
    assert "does not replay" not in vista("score", STORED, "--replay", "--assets", "games", status=3).out


@needs_browser
def test_a_browser_game_replays_without_the_runs_browser_and_its_measures_are_checked():
    assets = gameworld_assets(tasks=[objective({"game_state.x": 48})])
    moves = [press("ArrowRight"), press("z"), press("x"), press("ArrowRight")]
    run(benchmark="gameworld", assets=assets, model=replaying(**{"01_01": moves}))
    edit_json("results/run/run.json", lambda record: record["config"].update(browser="results/a-program"))
    vista("score", "results", "--replay", "--assets", assets)
    edit_log("results/run/01_01", lambda log: step(log, 1)["measures"].update(progress=20))
    assert "at turn 1, the score differs" in caught("--assets", assets)
