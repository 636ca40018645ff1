"""A simulation of what a run that was played through `vista mcp` would have cost through the API.

uv run python benchmarks/replayed_cost.py RUN

The player's tool calls are made again, one a reply, through the real Anthropic provider code. The loopback server
bills by the documented token and cache rules, at Claude Opus 5's prices. A client's output tokens are not known, so
three figures are tried.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

from tests.support.commands import events, run, scores
from tests.support.fake_api import KEY, FakeApi
from tests.support.players import asked_for_checkpoint
from tests.support.protocols import Answer

NOTE = "note " * 320  # 400 tokens, for each of the two notes


def repeater(calls, output):
    waiting = iter(calls)

    def player(view):
        checkpoint = {"tool": "save_checkpoint", "arguments": {"working": NOTE, "guide": NOTE}}
        call = checkpoint if asked_for_checkpoint(view) else next(waiting)
        text = call["arguments"] if isinstance(call["arguments"], str) else json.dumps(call["arguments"])
        return Answer([(call["tool"], text)], thinking=max(0, output - len(text) // 4))

    return player


def simulate(config, game, calls, output):
    """One episode's row of the scores."""
    os.environ["TEST_KEY"] = KEY
    limits = config.get("limits", {}) | {"usd": None}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        with FakeApi(repeater(calls, output), keeps_requests=False) as api:
            run("again", **config | {"games": [game], "model": api.model("anthropic"), "limits": limits})
        assert not api.refusals
        return scores("results")["episodes"][0]


def dollars_by_arm(folder, output):
    dollars = Counter()
    for episode in sorted(log.parent for log in folder.rglob("events.jsonl")):
        start = events(episode)[0]
        config = {key: start["config"][key] for key in ("benchmark", "assets", "seed", "agent", "limits")}
        calls = [result["call"] for result in events(episode, "result") if result["call"]["tool"] != "observe"]
        again = simulate(config, start["task"]["id"], calls, output)
        assert again["score"] == events(episode, "summary")[0]["outcome"]["score"]
        dollars[start["arm"]] += again["usd"]
    return dollars


if __name__ == "__main__":
    for tokens in (300, 1000, 3000):
        arms = dollars_by_arm(Path(sys.argv[1]), tokens)
        each = ", ".join(f"{arm} ${usd:.2f}" for arm, usd in arms.items() if arm)
        print(f"{tokens:5,} output tokens a call: ${arms.total():.2f} {each}")
