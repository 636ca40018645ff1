"""What the benchmark scripts share: a timed `vista` command, and a made-up game with frames of a chosen weight."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from vista_cli import api
from vista_cli.environments import registry

VISTA = Path(sys.executable).with_name("vista")


def timed(*arguments, repeats=1):
    """The median seconds that a `vista` command takes."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        done = subprocess.run([VISTA, *map(str, arguments)], capture_output=True, text=True, check=False)
        seconds.append(time.perf_counter() - began)
        if done.returncode:
            sys.exit(done.stderr[-2000:])
    return statistics.median(seconds)


def children_cpu():
    """The processor seconds of every command that has ended. Other work on the machine changes this least."""
    times = os.times()
    return times.children_user + times.children_system


def settings(**keys):
    """`--set` options, with `__` for the dot."""
    return [f"--set={key.replace('__', '.')}={value}" for key, value in keys.items()]


def replay_of(assets, traces):
    return settings(benchmark="arc-agi-3", assets=assets, model__provider="replay", model__traces=traces)


def noise(kilobytes, seed):
    """A 512x512 frame whose PNG has about that size."""
    pixels = np.zeros((512 * 512, 3), np.uint8)
    count = kilobytes * 1000 // 3 - 1100
    pixels[:count] = np.random.default_rng(seed).integers(0, 256, (count, 3), np.uint8)
    return api.Frame.from_png(api.Frame.from_rgb(pixels.reshape(512, 512, 3)).png)


class Weights(api.Game):
    """Its first actions return many frames, which fills a context quickly; later ones return one."""

    roles = (api.Role(briefing="Play.", action=api.Arguments, controls="Move."),)

    def __init__(self, frames):
        self.frames, self.turn = frames, 0

    async def start(self):
        return api.Observation(frames=self.frames[:1])

    async def step(self, action):
        self.turn += 1
        return api.Observation(frames=self.frames if self.turn <= Heavy.fills else self.frames[:1])


class Heavy(api.Benchmark):
    name = "heavy"
    shown_frames = 25
    fills = 0  # actions that return 25 frames
    frames = ()

    def catalog(self, assets, games):
        return api.Catalog([api.Task(id="heavy", game="heavy", version="1")], 1)

    def game(self, task, options, shared):
        return Weights(self.frames)

    def outcome(self, task, turns):
        return api.Outcome(0.0)


def use_heavy(images, kilobytes):
    Heavy.fills, Heavy.frames = images // 25, [noise(kilobytes, seed) for seed in range(25)]
    registry.BUILT_IN["heavy"] = f"{__name__}:Heavy"
