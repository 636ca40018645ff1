"""The published traces on the real games, against the toolkit's own server."""

import json
from pathlib import Path

import pytest

from tests.support.arc_server import RESET
from tests.support.commands import replaying, run, scores, vista


def record():
    (path,) = Path("results/run").glob("scorecard-*.json")
    return json.loads(path.read_bytes())


def with_early_resets(trace, level_actions):
    """A double reset inside the first level, and a reset at the start of the game and of every level."""
    actions, start = [trace[0], RESET, RESET], 0
    for length in level_actions:
        actions += [RESET, *trace[start : start + length]]
        start += length
    return [RESET, *actions]


def test_early_resets_agree_in_competition_mode(arc_assets, shared_data, serve):
    config = {"benchmark": "arc-agi-3", "assets": str(arc_assets), "games": ["cd82"]}
    run("plain", model={"provider": "replay", "traces": str(shared_data / "arc-traces")}, **config)
    (plain,) = scores("results/plain")["episodes"]
    trace = json.loads(next((shared_data / "arc-traces").glob("cd82*")).read_bytes())["actions"]
    run(model=replaying(cd82=with_early_resets(trace, plain["level_actions"])), **config)
    (ours,) = scores()["episodes"]
    server = serve(arc_assets)

    assert "needs competition mode" in vista("submit", "results/run", status=2).err
    assert not server.seen
    vista("submit", "results/run", "--competition")

    assert ours["end"] == "won" and ours["actions"] == plain["actions"] + 10
    assert server.closed[0].find_environment("cd82").score == pytest.approx(ours["score"])
    assert record()["server_score"] == pytest.approx(ours["score"] / 25)
    assert record()["boards_differ"] == {}


def test_a_public_game_is_the_same_under_any_seed(arc_assets, shared_data, serve):
    model = {"provider": "replay", "traces": str(shared_data / "arc-traces")}
    run(benchmark="arc-agi-3", assets=str(arc_assets), games=["tr87"], seed=7, model=model)
    serve(arc_assets)

    assert "seed" not in vista("submit", "results/run").err
    assert (record()["status"], record()["boards_differ"]) == ("agrees", {})
