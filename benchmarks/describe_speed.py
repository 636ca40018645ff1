"""Milliseconds that describing one action takes: over the stored episodes of some runs, or on made-up large frames.

uv run python benchmarks/describe_speed.py [RUN...]
"""

import statistics
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np

from tests.support.commands import events
from tests.support.harnesses import Seat
from vista_cli.environments.frame import Frame
from vista_cli.harness.accounts.narration import Narration
from vista_cli.harness.changes.watcher import Watcher
from vista_cli.results.pictures import frame_path


def milliseconds(frames, scale):
    """Processor time for each turn, told by itself. The frames are decoded beforehand."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        seat = Seat(slides=[[frame] for frame in frames], played=False, preset="lean", animations="off", scale=scale)
        store = seat.harness.store
        narration = Narration(store, Watcher(store))
        for _ in frames[1:]:
            seat.call("play")
            began = time.process_time()
            narration.account(store.turns[-1:])
            yield 1000 * (time.process_time() - began)


def stored(run):
    for episode in sorted(log.parent for log in Path(run).resolve().rglob("events.jsonl")):
        paths = [frame_path(step["turn"], len(step["frames"]) - 1) for step in events(episode, "step")]
        frames = [Frame.from_png((episode / path).read_bytes()) for path in paths]
        yield from milliseconds(frames, events(episode)[0]["config"]["agent"]["scale"])


def made_up():
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (720, 1600, 3), np.uint8)
    tiles = noise[:18, :40].repeat(40, 0).repeat(40, 1)
    walking = [tiles[:, :1280].copy() for _ in range(20)]
    for step, pixels in enumerate(walking):
        pixels[300:350, 30 * step : 30 * step + 50] = 255
    yield "a piece over tiles", walking
    yield "scrolling tiles", [tiles[:, x : x + 1280] for x in range(0, 300, 15)]
    yield "scrolling noise", [noise[:, x : x + 1280] for x in range(0, 300, 15)]
    yield "all new", [rng.permutation(noise[:, :1280]) for _ in range(20)]


def show(name, times):
    times = sorted(times)
    print(
        f"{name}: {len(times):,} actions; median {statistics.median(times):.1f}, "
        f"99% {times[len(times) * 99 // 100]:.1f}, longest {times[-1]:.1f}"
    )


if __name__ == "__main__":
    for run in sys.argv[1:]:
        show(run, stored(run))
    for name, pictures in () if sys.argv[1:] else made_up():
        show(f"1280x720, {name}", milliseconds([Frame.from_rgb(np.ascontiguousarray(each)) for each in pictures], 1))
