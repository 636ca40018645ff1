"""One suite for every environment, and proof that each of its checks can fail."""

import asyncio
import os
from pathlib import Path

import pytest

from tests.support.browser_games import (
    gamestore_assets,
    gameworld_assets,
    needs_browser,
    objective,
    real_assets,
    role,
    write,
)
from tests.support.commands import events, frames, run, scores, vista, write_config
from vista_cli.checks.conformance import conformance_of
from vista_cli.environments.base import Options
from vista_cli.environments.registry import BUILT_IN, get_benchmark
from vista_cli.environments.shared import Shared

SAFE = ["ArrowRight", "c", "x"]


def two_games():
    gameworld_assets(
        game_roles=[role(keys=SAFE)], tasks=[objective({"game_state.x": 9999}, game_url_suffix="reload=1")]
    )
    return gameworld_assets(game="12_pair", game_roles=[role("fire", SAFE), role("water", ["d"], allow_clicks=False)])


ASSETS = {
    "practice": lambda: None,
    "visual-memory": lambda: None,
    "arc-agi-3": lambda: str(real_assets("VISTA_TEST_ARC")),
    "ai-gamestore": gamestore_assets,
    "gameworld": two_games,
}
EVERY = [pytest.param(name, marks=[needs_browser] if get_benchmark(name).clocked else []) for name in BUILT_IN]


@pytest.mark.parametrize("name", EVERY)
def test_every_task_keeps_the_contract_without_being_prepared(name):
    benchmark, assets = get_benchmark(name), (folder := ASSETS[name]()) and Path(folder)
    tasks = benchmark.catalog(assets, None).tasks

    async def faults():
        async with Shared() as shared:
            await benchmark.game(tasks[0], Options(assets=assets), shared).close()  # never started
            return [(await conformance_of(benchmark, task, Options(assets=assets), shared)).faults for task in tasks]

    assert asyncio.run(faults()) == [[]] * len(tasks)
    assert os.getcwd() not in repr(tasks)


@pytest.mark.parametrize("name", EVERY)
def test_a_run_that_is_cut_short_continues_to_the_same_frames_and_scores(name):
    config = {"benchmark": name, "assets": ASSETS[name](), "limits": {"actions": 6}}
    run(**config)

    def results():
        episodes = scores()["episodes"]
        return [(e["folder"], e["score"], e["end"], frames(Path("results/run", e["folder"]))) for e in episodes]

    whole = results()
    for log in Path("results/run").glob("*/events.jsonl"):
        cut = [number for number, event in enumerate(events(log.parent)) if event["type"] == "step"][3]
        log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[: cut + 1]))
    assert not scores()["complete"]
    run(**config)
    assert results() == whole


@needs_browser
def test_check_reports_each_kind_of_broken_task():
    wall = "Temporal.Now.instant().epochMilliseconds"  # the one clock that the page scripts leave real
    games = {
        "01_fine": {},
        "02_blank": {"script": "document.querySelector('canvas').remove()"},
        "03_asleep": {"script": "gameAPI.init = () => {}"},
        "04_typo": {"tasks": [objective({"metrics.coin": 1})]},
        "05_noisy": {"script": f"document.body.append({wall})"},
        "06_empty": {},
        "07_drifts": {"script": f"game.frames = {wall}", "tasks": [objective({"game_state.frames": 1e15})]},
    }
    for game, settings in games.items():
        assets = gameworld_assets(game=game, game_roles=[role(keys=["c"], allow_clicks=False)], **settings)
    write(Path(assets, "benchmark/06_empty/index.html"), "<script>missing()</script>")
    lines = vista("check", "--config", write_config(benchmark="gameworld", assets=assets), status=1).out.splitlines()
    assert lines[-8:] == [
        "ok 01_01: starts, steps and repeats",
        "FAIL 02_01: stays blank: every frame is one flat colour",
        "FAIL 03_01: fails to start: the game never became ready: its status stays 'menu'",
        "FAIL 04_01: the objective path metrics.coin does not resolve in the game's state",
        "FAIL 05_01: does not repeat: at turn 0, the last frame differs",
        "FAIL 06_01: fails to start: the game never became ready: the page has no window.gameAPI; "
        "the page threw ReferenceError: missing is not defined",
        "FAIL 07_01: does not repeat: at turn 1, the score differs",
        "6 failed. See each line that begins with FAIL.",
    ]
