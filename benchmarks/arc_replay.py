"""The traces through `vista run` with the default jobs and with one, beside the bare engine and enlarged RGB frames.

uv run python benchmarks/arc_replay.py ENVIRONMENT_FILES TRACES
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from arcengine import ActionInput, GameAction
from common import replay_of, timed
from PIL import Image

from vista_cli import api
from vista_cli.environments.arc.game import PALETTE
from vista_cli.environments.arc.loading import load_game

SAMPLE = 50  # one frame in this many is saved the slow way, and the time is scaled up


def bare(assets, traces, scratch):
    engine = saving = actions = frames = 0
    for path in sorted(traces.glob("*.json")):
        began = time.perf_counter()
        game = load_game(assets.joinpath(*path.stem.split("-")), 0)
        game.perform_action(ActionInput(id=GameAction.RESET), raw=True)
        drawn = []
        for action in json.loads(path.read_bytes())["actions"]:
            name = action.pop("action")
            drawn += game.perform_action(ActionInput(id=GameAction[name], data=action), raw=True).frame
            actions += 1
        engine += time.perf_counter() - began
        began = time.perf_counter()
        for cells in drawn[::SAMPLE]:
            image = Image.frombytes("P", (64, 64), cells.astype("uint8").tobytes())
            image.putpalette(PALETTE)
            image.convert("RGB").resize((512, 512), Image.Resampling.NEAREST).save(Path(scratch, "frame.png"))
        saving += (time.perf_counter() - began) * len(drawn) / len(drawn[::SAMPLE])
        frames += len(drawn)
    return engine, saving, actions, frames


def load_tables(folder):
    began, results = time.perf_counter(), api.load(folder)
    assert all(getattr(results, table) for table in ("runs", "episodes", "levels", "calls", "tool_calls", "turns"))
    return time.perf_counter() - began


if __name__ == "__main__":
    assets, traces = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        engine, saving, actions, frames = bare(assets, traces, scratch)
        with tempfile.TemporaryDirectory() as other:
            single = timed("run", "--out", other, "--set=jobs=1", *replay_of(assets, traces))
        run = ["run", "--out", scratch, *replay_of(assets, traces)]
        ours = timed(*run)
        added = (single - engine) / actions * 1e3
        print(f"{actions:,} actions, {frames:,} frames")
        print(f"bare engine           {engine:7.1f} s")
        print(f"vista run             {ours:7.1f} s  {ours / engine:5.2f}x")
        print(f"vista run, one job    {single:7.1f} s  {single / engine:5.2f}x, {added:.2f} ms an action")
        print(f"enlarged RGB frames   {engine + saving:7.1f} s  {(engine + saving) / engine:5.2f}x (sampled)")
        print(f"vista score           {timed('score', scratch, repeats=5):7.2f} s")
        print(f"vista score --verify  {timed('score', scratch, '--verify'):7.2f} s")
        print(f"vista score --replay  {timed('score', scratch, '--replay', '--assets', assets):7.2f} s")
        print(f"vista score --at      {timed('score', scratch, '--at', 'actions=300'):7.2f} s")
        print(f"--trajectories        {timed('export', scratch, '--trajectories', Path(scratch, '.data')):7.2f} s")
        print(f"all six tables        {load_tables(scratch):7.2f} s")
        for log in Path(scratch).glob("*/*/events.jsonl"):  # back to before the last action
            lines = log.read_bytes().splitlines(keepends=True)
            log.write_bytes(b"".join(lines[:-3]))
        print(f"continuing all 25 from their last action {timed(*run):.1f} s")
