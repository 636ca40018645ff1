"""A simulation of what `vista` and `lean` cost. It says nothing about score.

uv run python benchmarks/cost_simulation.py ENVIRONMENT_FILES TRACES

A scripted player follows winning traces through the real Anthropic provider code, against the loopback server, which
bills by the documented token and cache rules at Claude Opus 5's prices. The variations use every fourth game.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.commands import run, scores
from tests.support.fake_api import KEY, FakeApi
from tests.support.players import asked_for_checkpoint
from tests.support.protocols import Answer

NOTE = "note " * 320  # 400 tokens, for each of the two notes


def follower(trace, scale, output, inspections, plan):
    """Plays `plan` actions a call on average, and makes `inspections` calls of two views for each play."""
    plays = looks = 0

    def answer(tool, arguments):
        return Answer([(tool, arguments)], thinking=max(0, output - len(tool + json.dumps(arguments)) // 4))

    def player(view):
        nonlocal plays, looks
        turn = view.status["turn"]
        if asked_for_checkpoint(view):
            return answer("save_checkpoint", {"working": NOTE, "guide": NOTE})
        if looks < int(plays * inspections):
            looks += 1
            return answer(
                "inspect", {"views": [{"turn": turn, "region": {"x": 0, "y": 0, "width": 99, "height": 99}}] * 2}
            )
        plays += 1
        length = min(8, max(1, round(plays * plan) - turn))
        actions = [a | {k: a[k] * scale for k in "xy" if k in a} for a in trace[turn : turn + length]]
        return answer("play", {"actions": actions} if plan > 1 else actions[0])

    return player


def simulate(assets, traces, preset, output=1000, inspections=0, plan=3.9, context=None):
    total = Counter()
    agent = {"preset": preset} | ({"context_tokens": context} if context else {})
    for path in traces:
        trace = json.loads(path.read_bytes())["actions"]
        player = follower(trace, *((4, output, inspections, plan) if preset == "lean" else (8, output, inspections, 1)))
        with tempfile.TemporaryDirectory() as scratch, FakeApi(player, keeps_requests=False) as api:
            os.chdir(scratch)
            model = api.model("anthropic")
            run(
                benchmark="arc-agi-3",
                assets=str(assets),
                games=path.stem,
                model=model,
                agent=agent,
                limits={"usd": None},
            )
            entry = scores()
            os.chdir(assets)
        assert entry["ends"] == {"won": 1} and not api.refusals
        total.update(entry["tokens"] | {key: entry[key] for key in ("usd", "model_calls", "actions")})
        total["plays"] += entry["tools"]["play"]
    return total


def report(label, total):
    print(
        f"{label:34} {total['input'] / 1e6:7.1f}M input, {total['cache_read'] / total['input']:.1%} cached, "
        f"{total['model_calls']:6,} calls, {total['actions'] / total['plays']:.2f} a play, ${total['usd']:,.0f}",
        flush=True,
    )


if __name__ == "__main__":
    os.environ["TEST_KEY"] = KEY
    assets, traces = Path(sys.argv[1]).resolve(), sorted(Path(sys.argv[2]).resolve().glob("*.json"))
    for preset in ("lean", "vista"):
        report(f"all games, {preset}", simulate(assets, traces, preset))
    for change in ({}, {"output": 300}, {"output": 3000}, {"inspections": 1}):
        for preset in ("lean", "vista"):
            report(f"{preset} {change or ''}", simulate(assets, traces[::4], preset, **change))
    for change in ({"plan": 2}, {"plan": 8}, *({"context": k * 1000} for k in (15, 25, 35, 50, 70, 200))):
        report(f"lean {change}", simulate(assets, traces[::4], "lean", **change))
