"""One episode of 20,000 actions, ten times the usual limit: time, memory and log size along the way.

uv run python benchmarks/long_episode.py
"""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from common import VISTA, settings, timed

from tests.support.own_games import COUNTER

ACTIONS, EVERY = 20_000, 4000

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        game = Path(scratch, "games/own1/v1")  # its frames seldom repeat, so no cache helps
        game.mkdir(parents=True)
        (game / "own1.py").write_text(
            COUNTER.replace("{name}", "Own1").replace('print("chatter")', ""), encoding="utf-8"
        )
        (game / "metadata.json").write_text('{"game_id": "own1-v1"}', encoding="utf-8")
        actions = [{"action": name} for name in random.Random(0).choices(["ACTION2", "RESET"], [50, 1], k=ACTIONS)]
        Path(scratch, "own1.json").write_text(json.dumps({"actions": actions}), encoding="utf-8")
        keys = settings(benchmark="arc-agi-3", assets=game.parents[1], model__provider="replay", model__traces=scratch)
        run = ["run", "--out", scratch, *keys, *settings(limits__actions=ACTIONS)]
        episode = Path(scratch, "demo/own1")
        with subprocess.Popen([VISTA, *run], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            last = None
            for turn in [*range(0, ACTIONS, EVERY), ACTIONS - 100]:
                while not (episode / f"frames/{turn:06}-000.png").exists() and child.poll() is None:
                    time.sleep(0.002)
                now, memory = time.perf_counter(), psutil.Process(child.pid).memory_info().rss
                if last:
                    each, log = (now - last[0]) / (turn - last[1]), (episode / "events.jsonl").stat().st_size
                    print(
                        f"turn {turn:6,}: {each * 1e3:.2f} ms an action, {memory / 1e6:.0f} MB, log {log / 1e6:.1f} MB"
                    )
                last = now, turn
        lines = (episode / "events.jsonl").read_bytes().splitlines(keepends=True)
        (episode / "events.jsonl").write_bytes(b"".join(lines[:-3]))
        print(f"continuing from the last action: {timed(*run):.1f} s")
