"""Plays the runs in `model_played/` again on the real games, and fails if an ending, score or action count differs.

uv run python benchmarks/replay_model_played.py [RUN[=ASSETS] ...] [--todays-lean] [--dollars]

Without a RUN it takes the two whole benchmarks. Without ASSETS the games are fetched, as by `vista run`.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from replayed_cost import simulate

from tests.support.commands import events, scores, vista

RUNS = Path(__file__).with_name("model_played")


def config_of(run, assets, todays_lean):
    config = yaml.safe_load((RUNS / run / "config.yaml").read_bytes())
    if todays_lean:
        config["agent"] = {key: value for key, value in config["agent"].items() if key in ("preset", "frames")}
    return config | ({"assets": str(Path(assets).resolve())} if assets else {})


def replay(run, config, games):
    """Gives the games that came out differently."""
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch, "config.json"), Path(scratch, "results")
        model = {"provider": "replay", "traces": str(RUNS / run)}
        path.write_text(json.dumps(config | {"name": run, "model": model}), encoding="utf-8")
        vista("run", "--config", path, "--out", out)
        entry = scores(out)
        parts = [part for game in games for result in events(out / run / game, "result") for part in result["parts"]]
    texts = [part for part in parts if isinstance(part, str)]
    print(
        f"{run}: {entry['metric']} {entry['score']:.2f}, {entry['actions']:,} actions, "
        f"{sum(len(game['calls']) for game in games.values()):,} tool calls. "
        f"`play` gave {sum(map(len, texts)):,} characters and {len(parts) - len(texts):,} images."
    )
    played = {episode["folder"]: episode for episode in entry["episodes"]}
    return [name for name, game in games.items() if not is_as_expected(played[name], game["expected"])]


def is_as_expected(episode, expected):
    return {key: episode[key] for key in expected} == pytest.approx(expected)


def print_dollars(config, games):
    for output in (1000, 3000):
        episodes = [simulate(config, name, game["calls"], output) for name, game in games.items()]
        assert all(map(is_as_expected, episodes, (game["expected"] for game in games.values())))
        usd, tokens = sum(each["usd"] for each in episodes), sum(each["tokens"]["input"] for each in episodes)
        print(f"  simulated at {output:,} output tokens a call: ${usd:.2f} and {tokens / 1e6:.1f}M input tokens")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["arc-agi-3", "ai-gamestore"])
    parser.add_argument("--todays-lean", action="store_true", help="use today's preset, and not the run's own settings")
    parser.add_argument("--dollars", action="store_true", help="also simulate the cost of the run's calls")
    options, different = parser.parse_args(), []
    for run, _, assets in (each.partition("=") for each in options.runs):
        config = config_of(run, assets, options.todays_lean)
        games = {path.stem: json.loads(path.read_bytes()) for path in sorted((RUNS / run).glob("*.json"))}
        different += [f"{run}/{game}" for game in replay(run, config, games)]
        if options.dollars:
            print_dollars(config, games)
    if different:
        sys.exit(f"Not as recorded: {', '.join(different)}")
    print("Every game came out as recorded.")
