"""A simulation of what a run that was played through `vista mcp` would have cost through the API.

uv run python benchmarks/replayed_cost.py CONFIG RUN

The player's tool calls are made again, one a reply, through the real Anthropic provider code and the config's `model`
settings. The loopback server bills by the documented token and cache rules. A client's output tokens are not known, so
three figures are tried.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from common import settings

from tests.support.commands import events, scores, vista
from tests.support.fake_api import KEY, FakeApi
from tests.support.protocols import Answer


def repeater(episode, output):
    calls = [result["call"] for result in events(episode, "result") if result["call"]["tool"] != "observe"]

    def player(_):
        call = calls.pop(0)
        return Answer([(call["tool"], call["arguments"])], thinking=max(0, output - len(call["arguments"]) // 4))

    return player


def simulate(config, run, output):
    """The dollars and calls of each arm."""
    figures = {}
    for episode in sorted(log.parent for log in run.glob("*/*/events.jsonl")):
        start = events(episode)[0]
        with tempfile.TemporaryDirectory() as out, FakeApi(repeater(episode, output)) as api:
            address = api.model("anthropic")["base_url"]
            keys = settings(name="again", seed=start["config"]["seed"], games=episode.name, arms="null")
            agent = settings(agent__frames=start["config"]["agent"]["frames"])
            vista(
                "run",
                "--config",
                config,
                "--out",
                out,
                *keys,
                *agent,
                *settings(model__base_url=address, model__api_key_env="TEST_KEY"),
            )
            (again,) = scores(out)["episodes"]
        assert again["score"] == events(episode, "summary")[0]["outcome"]["score"] and not api.refusals
        arm = figures.setdefault(start["arm"], {"usd": 0, "calls": 0})
        arm["usd"], arm["calls"] = round(arm["usd"] + again["usd"], 4), arm["calls"] + again["model_calls"]
    return figures


if __name__ == "__main__":
    os.environ["TEST_KEY"] = KEY
    for tokens in (300, 1000, 3000):
        arms = simulate(sys.argv[1], Path(sys.argv[2]), tokens)
        print(f"{tokens:5,} output tokens a call: ${sum(arm['usd'] for arm in arms.values()):.2f}", json.dumps(arms))
