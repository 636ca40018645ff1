import os
from pathlib import Path

import pytest

from tests.support.browser_games import gameworld_assets, objective, role, write
from tests.support.commands import run
from vista_cli.environments.base import Outcome, Status, Task
from vista_cli.environments.gameworld.benchmark import GameWorld
from vista_cli.environments.gameworld.public import TASKS
from vista_cli.environments.gameworld.specs import address
from vista_cli.errors import UserError

WORLD = GameWorld()
GAME = Path("assets/catalog/games/01_walker.yaml")
TASK = Path("assets/catalog/tasks/01_walker/01_01.yaml")


def tasks(games=None):
    return WORLD.catalog(Path("assets"), games).tasks


def april(**config):
    return {"task_prompt": "Go.", "task_target_score_field": 2, "evaluator_config": {"score_field": "a", **config}}


def beside_objective(**config):
    return {"task_prompt": "Go.", "evaluator_config": {"objective": {"reach": {"a": 1}}, **config}}


def test_games_and_tasks_are_picked_by_either_id_and_game_files_may_be_nested():
    for game in ("01_walker", "12_pair"):
        gameworld_assets(game=game, tasks=[objective({"a": 1}), objective({"a": 2}, max_steps=7)])
    (GAME.parent / "puzzle").mkdir()
    GAME.rename(GAME.parent / "puzzle" / GAME.name)
    assert [(task.id, task.game, task.actions) for task in tasks(["12_PAIR", "01_02"])] == [
        ("01_02", "01_walker", 7),
        ("12_01", "12_pair", 100),
        ("12_02", "12_pair", 7),
    ]


def test_files_saved_on_windows_load_the_same():
    gameworld_assets(game_rules="Café.\nTwo lines.")
    before = tasks()
    for path in (GAME, TASK):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert tasks() == before


def test_the_version_follows_the_task_the_game_file_and_the_pages_but_not_their_dates():
    changes = [{}, {"tasks": [objective({"a": 2})]}, {"width": 200}, {"script": "changed"}]
    versions = [gameworld_assets(**change) and tasks()[0].version for change in changes]
    assert len(set(versions)) == 4
    os.utime("assets/benchmark/01_walker/index.html", (0, 0))
    write(Path("assets/benchmark/01_walker/.DS_Store"), "")
    assert tasks()[0].version == versions[-1]
    write(Path("assets/benchmark/01_walker/level.png"), "")
    assert tasks()[0].version != versions[-1]


@pytest.mark.parametrize(
    ("settings", "file", "key"),
    [
        ({"game_rules": None}, GAME, "game_rules"),
        ({"game_roles": [role(hold_duration="long")]}, GAME, "game_roles.0.computer_use_controls.hold_duration"),
        ({"game_roles": []}, GAME, "game_roles"),
        ({"url": "https://example.invalid/"}, GAME, "url"),
        ({"url": "other.html"}, GAME, "other.html is missing"),
        ({"tasks": [objective({"a": {"start": 5, "target": 5}})]}, TASK, "objective.reach.a: the target must exceed"),
        ({"tasks": [objective({"a": True})]}, TASK, "objective.reach.a"),
        ({"tasks": [objective({})]}, TASK, "objective.reach"),
        ({"tasks": [objective({"a": 1}, task_prompt=" ")]}, TASK, "task_prompt"),
        ({"tasks": [{"task_prompt": "Go.", "evaluator_config": {}}]}, TASK, "evaluator_config"),
        ({"tasks": [{"task_prompt": "Go.", "evaluator_config": {"score_field": "a"}}]}, TASK, "task_target_score"),
        ({"tasks": [april(score_scale=2)]}, TASK, "evaluator_config.score_scale: unknown key"),
        ({"tasks": [april(score_scale=None)]}, TASK, "evaluator_config.score_scale: unknown key"),
        ({"tasks": [beside_objective(objective={"reach": {"a": 1}, "avoid": {}})]}, TASK, "objective.avoid: unknown"),
        ({"tasks": [objective({"a": {"target": 5, "weight": 2}})]}, TASK, "objective.reach.a.weight: unknown key"),
        ({"tasks": [april(score_accumulation="sum")]}, TASK, "evaluator_config.score_accumulation"),
        ({"tasks": [beside_objective(no_progress_patience=5)]}, TASK, "no_progress_patience cannot be used"),
        ({"tasks": [april(score_fallback_fields=["b"], aggregate_score_fields=["c"])]}, TASK, "score_fallback_fields"),
        (
            {"tasks": [april(score_field=None, end_field="a", no_progress_patience=5)]},
            TASK,
            "no_progress_patience needs",
        ),
    ],
)
def test_a_broken_file_is_named_with_its_key(settings, file, key):
    message = run(benchmark="gameworld", assets=gameworld_assets(**settings), status=2).err
    assert str(file) in message
    assert key in message


@pytest.mark.parametrize("content", [b"a: [", b"", b"- a", b"\xff\x00\x01", b"a: 2026-99-99"])
def test_a_file_that_is_no_task_is_named_and_spoils_no_other_game(content):
    gameworld_assets(game="02_other")
    assets = gameworld_assets()
    TASK.write_bytes(content)
    assert str(TASK) in run(benchmark="gameworld", assets=assets, status=2).err
    assert [task.id for task in tasks(["02_other"])] == ["02_01"]


def test_an_unknown_key_or_a_doubled_id_blocks_only_its_own_task():
    gameworld_assets(tasks=[april(score_scale=2), april(), april()])
    write(TASK.parent.with_name("02_other") / "01_03.yaml", "")
    assert [task.id for task in tasks(["01_02"])] == ["01_02"]
    with pytest.raises(UserError, match="score_scale"):
        tasks(["01_01"])
    with pytest.raises(UserError, match="have the same id"):
        tasks(["01_03"])


def test_real_tasks_keys_load_and_leave_the_versions_that_stored_runs_hold():
    keys = {
        "metrics_fields": ["a"],
        "score_fallback_fields": ["b"],
        "score_accumulation": "cumulative_gain",
        "no_progress_patience": 100,
        "no_progress_min_delta": 0.001,
    }
    gameworld_assets(tasks=[april(**keys), beside_objective(metrics_fields=["a"])])
    write(Path("assets/benchmark/01_walker/index.html"), "A page.")
    assert [task.version for task in tasks()] == ["43bd30d3", "99026647"]


@pytest.mark.parametrize(
    ("page", "suffix", "joined"),
    [
        ("a.html", "", "a.html"),
        ("a.html", "#level=2", "a.html#level=2"),
        ("a.html", "?level=2", "a.html?level=2"),
        ("a.html", "&level=2", "a.html?level=2"),
        ("a.html?b=1", "level=2", "a.html?b=1&level=2"),
        ("a.html?level=", "?2", "a.html?level=2"),
    ],
)
def test_url_suffixes(page, suffix, joined):
    assert address(page, suffix) == joined


def test_scores_overall_and_by_genre():
    def played(game, end, progress):
        task = Task(id=game, game=game, version="1")
        return task, WORLD.outcome(task, [Status(end=end, measures={"progress": progress})])

    episodes = [played("01_a", "won", 100), played("03_b", "lost", 100), played("12_c", None, 10)]
    assert WORLD.breakdown(episodes) == {
        "progress": 70,
        "genres": {"Puzzle": {"success": 50, "progress": 100}, "Simulation": {"success": 0, "progress": 10}},
    }
    assert WORLD.outcome(episodes[0][0], []) == Outcome(0, {"progress": 0})


def test_published_figures_are_shown_only_for_all_170_tasks():
    everything = [Task(id=name, game=name[:2], version="1", actions=100, info={"protocol": "paper"}) for name in TASKS]
    assert len(everything) == 170
    assert [figure.score for figure in WORLD.published(everything)] == [63.3, 55.3, 40.0]
    assert not WORLD.published(everything[1:])
