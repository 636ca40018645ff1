"""A simulation of what `vista` and `lean` cost. It says nothing about score.

uv run python benchmarks/cost_simulation.py ENVIRONMENT_FILES TRACES PRESET [OUTPUT_TOKENS...]

A scripted player follows winning traces through the real Anthropic provider code, against the loopback server, which
bills by the documented token and cache rules at Claude Opus 5's prices.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

from tests.support.commands import run, scores
from tests.support.fake_api import KEY, FakeApi
from tests.support.players import asked_for_checkpoint
from tests.support.protocols import Answer

NOTE = "note " * 320  # 400 tokens, for each of the two notes
# Actions for each `play`, and other calls for each `play`. Those of `lean` are from its model-played sample.
HABITS = {"vista": (1, 0), "lean": (9.2, 0.04)}
SCALES = {"vista": 8, "lean": 4}


def follower(trace, preset, output):
    (plan, looks_a_play), scale = HABITS[preset], SCALES[preset]
    plays = looks = 0

    def answer(tool, arguments):
        return Answer([(tool, arguments)], thinking=max(0, output - len(tool + json.dumps(arguments)) // 4))

    def player(view):
        nonlocal plays, looks
        turn = view.status["turn"]
        if asked_for_checkpoint(view):
            return answer("save_checkpoint", {"working": NOTE, "guide": NOTE})
        if looks < int(plays * looks_a_play):
            looks += 1
            region = {"x": 0, "y": 0, "width": 99, "height": 99}
            return answer("inspect", {"views": [{"turn": turn, "region": region}] * 2})
        plays += 1
        length = min(32, max(1, round(plays * plan) - turn))
        actions = [a | {k: a[k] * scale for k in "xy" if k in a} for a in trace[turn : turn + length]]
        return answer("play", {"actions": actions} if plan > 1 else actions[0])

    return player


def play_all(config, traces, preset, output):
    """Each game by itself, into `results/<game>`."""
    total = Counter()
    for path in traces:
        game = path.stem.partition("-")[0]
        with FakeApi(follower(json.loads(path.read_bytes())["actions"], preset, output), keeps_requests=False) as api:
            run(game, **config | {"games": game, "model": api.model("anthropic")})
        entry = scores(f"results/{game}")
        assert entry["ends"] == {"won": 1} and not api.refusals
        total.update(entry["tokens"] | {key: entry[key] for key in ("usd", "model_calls", "actions")})
        total["plays"] += entry["tools"]["play"]
    return total


if __name__ == "__main__":
    os.environ["TEST_KEY"] = KEY
    traces, preset = sorted(Path(sys.argv[2]).resolve().glob("*.json")), sys.argv[3]
    config = {"benchmark": "arc-agi-3", "assets": str(Path(sys.argv[1]).resolve()), "model": {"provider": "anthropic"}}
    config |= {"agent": {"preset": preset}, "limits": {"usd": None}}
    for output in map(int, sys.argv[4:] or (300, 1000, 3000)):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            total = play_all(config, traces, preset, output)
        print(
            f"{preset}, {output:,} output tokens: ${total['usd']:,.0f}, {total['input'] / 1e6:,.1f}M input, "
            f"{total['cache_read'] / total['input']:.1%} cached, {total['model_calls']:,} calls, "
            f"{total['actions'] / total['plays']:.2f} actions a play",
            flush=True,
        )
