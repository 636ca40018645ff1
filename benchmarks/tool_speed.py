"""Each tool's slowest answer at the end of a finished episode, beside decoding its frames as a plain search would.

Each episode is timed with the search tools, which keep every frame decoded, and without. CPU time is in brackets.

uv run python benchmarks/tool_speed.py EPISODE...
"""

import asyncio
import json
import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from vista_cli.config.limits import Limits
from vista_cli.config.schema import AgentConfig
from vista_cli.environments.base import Arguments, Game, Role
from vista_cli.harness.harness import Harness
from vista_cli.results.events import Call
from vista_cli.results.log import EventLog, read_start
from vista_cli.results.totals import Tally


class Finished(Game):
    roles = (Role(briefing="", action=Arguments, controls=""),)
    start = step = None


def queries(rng, turns, width, height):
    side = rng.choice([width // 64, width // 16, width // 4, min(width, height) - 1])
    region = {"x": rng.randrange(width - side), "y": rng.randrange(height - side), "width": side, "height": side}
    turn, busiest = rng.randrange(len(turns)), max(turns, key=lambda step: len(step.frames)).turn
    yield "diff", {"from_turn": turn, "image": True}
    yield "track", {"region": region}
    yield "find", {"region": region, "turn": turn, "everywhere": True}
    yield "sheet", {"turn": 0, "end_turn": len(turns) - 1, "region": region}
    yield "sheet", {"turn": busiest}
    yield "inspect", {"views": [{"turn": rng.randrange(len(turns)), "region": region} for _ in range(16)]}
    yield "read_pixels", {"views": [{"turn": rng.randrange(len(turns)), "rows": 8, "columns": 8} for _ in range(64)]}
    yield "history", {"view": rng.choice(["events", "attempts"]), "level": "all"}


async def measure(folder, search):
    scale = read_start(folder).config["agent"]["scale"]
    log, tally = EventLog(folder), Tally()
    log.follow(tally.apply)
    harness = Harness(
        Finished(), log, tally, AgentConfig(search=search, scale=scale), Limits.model_construct(actions=0)
    )
    log.open()
    await harness.open()
    began = time.perf_counter()
    for path in (folder / "frames").iterdir():
        width, height = Image.open(path).convert("RGB").size
    print(f"{tally.totals.frames:,} frames of {width}x{height}; decoding all: {time.perf_counter() - began:.2f} s")
    offered = {tool["name"] for tool in harness.tools(0)}
    times, rng = defaultdict(list), random.Random(0)
    for _ in range(20):
        for tool, arguments in queries(rng, tally.turns, width * scale, height * scale):
            if tool not in offered:
                continue
            began, used = time.perf_counter(), time.process_time()
            result = await harness.call(0, Call("", tool, json.dumps(arguments)))
            assert not result.error, result
            times[tool].append((time.perf_counter() - began, time.process_time() - used))
    slowest = {tool: 1e3 * np.max(found, axis=0) for tool, found in times.items()}
    print("  " + ", ".join(f"{tool} {wall:.0f} ({cpu:.0f}) ms" for tool, (wall, cpu) in slowest.items()))
    log.close()
    await harness.close()


if __name__ == "__main__":
    for episode in sys.argv[1:]:
        for search in (True, False):
            with tempfile.TemporaryDirectory() as scratch:
                asyncio.run(measure(shutil.copytree(episode, Path(scratch, "episode")), search))
