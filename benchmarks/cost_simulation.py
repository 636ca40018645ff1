"""A simulation of what the `vista` preset costs. It says nothing about score.

uv run python benchmarks/cost_simulation.py ENVIRONMENT_FILES TRACES [OUTPUT_TOKENS...]

A script follows winning traces, one action a call, and is billed as in `replayed_cost.py`.
"""

import json
import sys
from pathlib import Path

from replayed_cost import simulate

from vista_cli.harness.screen import to_shown

SCALE = 8


def play(assets, trace, output):
    calls = [{"tool": "play", "arguments": to_shown(each, SCALE)} for each in json.loads(trace.read_bytes())["actions"]]
    config = {"benchmark": "arc-agi-3", "assets": str(assets), "agent": {"preset": "vista"}}
    episode = simulate(config, trace.stem.partition("-")[0], calls, output)
    assert episode["end"] == "won"
    return episode


if __name__ == "__main__":
    assets, traces = Path(sys.argv[1]).resolve(), sorted(Path(sys.argv[2]).resolve().glob("*.json"))
    for output in map(int, sys.argv[3:] or (300, 1000, 3000)):
        episodes = [play(assets, trace, output) for trace in traces]
        usd, calls = (sum(each[key] for each in episodes) for key in ("usd", "model_calls"))
        sent, cached = (sum(each["tokens"][key] for each in episodes) for key in ("input", "cache_read"))
        print(
            f"{output:,} output tokens a call: ${usd:,.0f}, {sent / 1e6:,.1f}M input, {cached / sent:.1%} cached, "
            f"{calls:,} calls",
            flush=True,
        )
