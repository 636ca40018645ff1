"""Seconds a step of AI GameStore takes through `vista run`, beside two kinds of real-time stepping.

    uv run python benchmarks/browser_speed.py ASSETS [GAME...]

virtual  `vista run` as shipped, replaying seeded random keys. Start-up is left out, as in the other two.
real     the same with `clock: real`.
wall     plain Playwright on the browser's own clock: press, sleep, release, screenshot. It stores nothing.
"""

import argparse
import asyncio
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

from vista_cli.environments.base import Options
from vista_cli.environments.browser.chromium import shared_chromium
from vista_cli.environments.browser.file_proxy import ORIGIN, FileProxy
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared

HOLD_SECONDS = 0.2
STORE_KEYS = {"UP": "ArrowUp", "LEFT": "ArrowLeft", "RIGHT": "ArrowRight", "SPACE": "Space", "Z": "z", "D": "d"}


def trace(steps: int) -> list[dict]:
    rng = random.Random(0)
    return [{"segments": [[f"HOLD_{rng.choice(list(STORE_KEYS))}"] for _ in range(5)]} for _ in range(steps)]


def through_vista(assets: Path, task: str, actions: list[dict], clock: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, f"{task}.json").write_text(json.dumps({"actions": actions}), encoding="utf-8")
        config = {"benchmark": "ai-gamestore", "assets": str(assets), "games": [task], "clock": clock}
        config["model"] = {"provider": "replay", "traces": scratch}
        (path := Path(scratch, "speed.yaml")).write_text(json.dumps(config), encoding="utf-8")
        command = [sys.executable, "-m", "vista_cli", "run", "--config", str(path), "--out", scratch]
        subprocess.run(command, check=True, capture_output=True)
        events = map(json.loads, Path(scratch, "speed", task, "events.jsonl").read_bytes().splitlines())
        times = [event["t"] for event in events if event["type"] == "step"]
    return (times[-1] - times[0]) / (len(times) - 1)


async def on_the_wall_clock(site, actions: list[dict]) -> float:
    server = FileProxy(site.root)
    async with Shared() as shared:
        shared.callback(server.stop)
        browser = await (await shared_chromium(shared, None)).browser()
        page = await browser.new_page(
            viewport=dict(zip(("width", "height"), site.size, strict=True)),
            proxy={"server": server.address, "bypass": "<-loopback>"},
        )
        for address in site.libraries:
            await page.route(address, lambda route: route.fulfill(path=site.libraries[route.request.url]))
        await page.goto(f"{ORIGIN}/{site.address}")
        box = await page.locator("#defaultCanvas0").bounding_box()
        await page.keyboard.press("Enter", delay=100)
        keys = [STORE_KEYS[name.removeprefix("HOLD_")] for action in actions for (name,) in action["segments"]]
        began = time.perf_counter()
        for key in keys:
            await page.keyboard.press(key, delay=1000 * HOLD_SECONDS)
            await page.screenshot(clip=box)
        return (time.perf_counter() - began) / len(actions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("assets", type=Path)
    parser.add_argument("games", nargs="*")
    parser.add_argument("--steps", type=int, default=10, help="for each game and each kind of stepping")
    given = parser.parse_args()
    benchmark, assets = get_benchmark("ai-gamestore"), given.assets.absolute()
    print(f"{'task':8}{'virtual':>9}{'real':>9}{'wall':>9}{'real/virtual':>14}{'wall/virtual':>14}")
    rows = []
    for task in benchmark.catalog(assets, given.games or None).tasks:
        game = benchmark.game(task, Options(assets=assets), Shared())
        actions = trace(given.steps)
        row = [through_vista(assets, task.id, actions, clock) for clock in ("virtual", "real")]
        rows.append([*row, asyncio.run(on_the_wall_clock(game.files, actions))])
        show(task.id, *rows[-1])
    show("geomean", *map(geometric_mean, zip(*rows, strict=True)))


def show(name: str, virtual: float, real: float, wall: float) -> None:
    print(f"{name:8}{virtual:9.3f}{real:9.3f}{wall:9.3f}{real / virtual:14.1f}{wall / virtual:14.1f}", flush=True)


if __name__ == "__main__":
    main()
