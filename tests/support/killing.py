"""Killing a run at seeded random points, and comparing it with one left alone."""

import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from tests.support import players
from tests.support.browser_games import gamestore_assets, gameworld_assets, role
from tests.support.commands import events, frames, run, scores, spawn, vista, write_config
from tests.support.fake_api import FakeApi


def played(run_folder):
    """Each episode's turns, frames, notes and score."""
    return {
        episode["folder"]: (
            [step | {"t": 0} for step in events(folder, "step")],
            frames(folder),
            [path.read_bytes() for path in sorted(folder.rglob("*.md"))],
            episode["score"],
            episode["model_calls"],
        )
        for episode in scores(run_folder)["episodes"]
        if (folder := Path(run_folder, episode["folder"]))
    }


def logged_bytes(run_folder):
    return sum(path.stat().st_size for path in Path(run_folder).glob("*/events.jsonl"))


def survives_kills(config, provider, rng, kills):
    """Gives the number of kills that landed on a live run. Fails if the result differs in any way."""
    shutil.rmtree("results", ignore_errors=True)
    with FakeApi(players.chaotic, latency=0.004) as api:
        model = api.model(provider, price={"input": 1, "output": 1})
        run("calm", **config, model=model)
        needed, landed = Counter(api.answered), 0
        api.answered.clear()
        path, total = write_config("killed", **config, model=model), logged_bytes("results/calm")
        for point in sorted(rng.uniform(0.05, 0.95) * total for _ in range(kills)):
            point = max(point, logged_bytes("results/killed") + 1)
            with spawn("run", "--config", path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
                while child.poll() is None and logged_bytes("results/killed") < point:
                    time.sleep(0.001)
                time.sleep(rng.uniform(0, 0.01))
                landed += child.poll() is None
                child.kill()
        vista("run", "--config", path)
    assert played("results/killed") == played("results/calm")
    vista("score", "results/killed", "--verify")
    # Only a call that was in flight at a kill is made again, and each of those is charged.
    repeated = (Counter(api.answered) - needed).total()
    charged = sum(len(events(folder, "failure")) for folder in Path("results/killed").glob("*/"))
    assert set(api.answered) == set(needed) and repeated <= charged <= landed * config["jobs"]
    return landed


def configs_to_kill():
    """Runs of each kind of game. The browser games' files are made in the working folder."""
    small = {"context_tokens": 6000}
    grid = {"games": ["maze", "flash"], "jobs": 2, "limits": {"actions": 60}}
    roles = [role(name, keys=["ArrowRight", "c", "x"]) for name in ("first", "second")]
    world = gameworld_assets("world", game_roles=roles)
    return {
        "grid": grid | {"agent": small},
        "grid with plans": grid | {"agent": small | {"preset": "lean"}},
        "ai-gamestore": {
            "benchmark": "ai-gamestore",
            "assets": gamestore_assets("store"),
            "games": "game1",
            "jobs": 1,
            "limits": {"actions": 25},
            "agent": {"context_tokens": 12_000},
        },
        "gameworld": {
            "benchmark": "gameworld",
            "assets": world,
            "jobs": 1,
            "limits": {"actions": 15},
            "agent": {"context_tokens": 4000},
        },
    }
