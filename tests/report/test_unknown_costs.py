"""What is not known is never shown as zero, and published figures stand only beside a run like theirs."""

import asyncio
import csv
import json
from pathlib import Path

import pytest

from tests.clients.test_mcp import stdio, win
from tests.support.commands import run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.players import play
from vista_cli import api as library
from vista_cli.environments.base import Published
from vista_cli.environments.practice.benchmark import Practice
from vista_cli.viewer.overview import Overview

FLASH = {"games": ["flash"], "limits": {"actions": 3, "usd": None}}
PRICE = {"input": 5, "output": 25}


@pytest.fixture
def api():
    with FakeApi(lambda _: play("ACTION5")) as api:
        yield api


def test_a_model_with_no_price_costs_an_unknown_amount_everywhere(api):
    arms = {"priced": {"model": {"price": PRICE}}, "unpriced": {}}
    shown = run(**FLASH, model=api.model("openai-compatible", price=None), arms=arms)
    assert "unpriced/flash: action_limit" in shown.err and "$0.00" not in shown.err
    entry = scores("results/run/unpriced")
    assert (entry["usd"], entry["usd_basis"], entry["episodes"][0]["usd"]) == (None, "unknown", None)
    assert entry["model_calls"] == 3 and entry["tokens"]["input"] > 0
    for format in ("table", "markdown", "latex"):
        assert "unknown" in vista("score", "results/run", "--format", format).out
    priced, unpriced = csv.DictReader(vista("score", "results/run", "--format", "csv").out.splitlines())
    assert float(priced["usd"]) > 0 and unpriced["usd"] == ""
    usd = vista("compare", "results/run/priced", "results/run/unpriced", "--format", "json").json["usd"]
    assert usd["a"] > 0 and (usd["b"], usd["difference"]) == (None, None)
    results = library.load("results/run/unpriced")
    assert {row["usd"] for row in (*results.runs, *results.episodes, results.levels[0], *results.calls)} == {None}
    assert Overview(Path("results").resolve()).data["runs"][1]["by_game"]["flash"]["usd"] is None
    checked = vista("check", "--config", "run.yaml", "--live", status=None).out
    assert "Estimate for unpriced: dollars unknown" in checked and "cost an unknown amount" in checked


def test_a_price_that_came_late_leaves_the_sum_unknown(api):
    run(**FLASH, model=api.model("openai-compatible", price=None))
    run(**FLASH, repeats=2, model=api.model("openai-compatible", price=PRICE))
    first, second = scores()["episodes"]
    assert (scores()["usd"], first["usd"]) == (None, None) and second["usd"] > 0
    run("run", "--redo", "flash", **FLASH, repeats=2, model=api.model("openai-compatible", price=PRICE))
    assert scores()["usd"] is None and "cost an unknown amount" in str(scores()["notes"])
    run("branch", games=["flash"], limits={"actions": 4}, branch={"from": "run"})
    assert scores("results/branch")["usd_inherited"] > 0


def test_an_outside_clients_calls_tokens_and_dollars_are_unknown():
    asyncio.run(win(stdio("--config", write_config(games=["flash"]))))
    results = library.load("results/run")
    for row in (*results.runs, *results.episodes, *results.levels):
        assert (row["usd"], row["model_calls"], row.get("tokens_input")) == (None, None, None)
    run("branch", games=["flash"], branch={"from": "run", "level": 3}, limits={"actions": 9})
    entry = scores("results/branch")
    assert (entry["usd"], entry["usd_inherited"]) == (0, None) and "$0.00" not in str(entry["notes"])


@pytest.mark.parametrize(
    ("config", "shown"),
    [
        ({}, True),
        ({"agent": {"preset": "native", "observation": "image"}}, True),
        ({"limits": {"hours": 1e-9}}, False),
        ({"limits": {"level_cutoff": 1}}, False),
        ({"limits": {"actions": 2}}, False),
        ({"limits": {"episode_usd": 40}}, False),
        ({"limits": {"levels": 3}}, False),
        ({"model": {"provider": "explorer"}}, False),
    ],
)
def test_published_figures_are_saved_only_beside_a_run_like_theirs(api, config, shown, monkeypatch):
    monkeypatch.setattr(Practice, "published", lambda *_: [Published("others", 50)])
    monkeypatch.setattr(Practice, "actions", 3)
    run(**{"games": ["flash"], "model": api.model("anthropic")} | config)
    (saved,) = json.loads(Path("results/run/scores.json").read_bytes())["runs"]
    assert bool(saved["published"]) == shown == ("published by others" in vista("score", "results").out)
