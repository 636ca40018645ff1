"""`--at`: the score had each episode stopped at an allowance."""

import asyncio
import random
import shutil
from pathlib import Path

import pytest

from tests.clients.test_mcp import stdio, win
from tests.environments.test_plugin import lake  # noqa: F401
from tests.results.test_stored import STORED
from tests.support import players
from tests.support.browser_games import (
    decision,
    gamestore_assets,
    gameworld_assets,
    needs_browser,
    objective,
    press,
    real_assets,
    role,
)
from tests.support.commands import ROOT, cut, events, replaying, run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from vista_cli.environments import registry
from vista_cli.report.allowance import Allowance
from vista_cli.report.course import Course
from vista_cli.results.events import Reply
from vista_cli.viewer.curves import Curves
from vista_cli.viewer.overview import Overview

LEVEL_1 = (4, 4, 2, 4, 4, 2)


def at(allowance, path="results/run", status=0):
    (entry,) = vista("score", path, "--at", allowance, "--format", "json", status=status).json["runs"]
    return entry


def assert_as_a_real_run(measure, amount, limit, **config):
    """Only the time differs."""
    run(name := f"real-{amount}".replace(".", "_"), **config, limits={limit: amount})
    stopped, real = at(f"{measure}={amount}"), scores(f"results/{name}")
    for entry in (stopped, real):
        entry["episodes"] = [episode | {"seconds": 0} for episode in entry["episodes"]]
    for key in ("score", "interval", "actions", "model_calls", "usd", "tools", "ends", "breakdown", "episodes"):
        assert stopped[key] == real[key], (key, amount)


def planner(view):
    """Wins the maze's first level after a detour, and its choices do not depend on its limits."""
    turn, route = view.status["turn"], keys(4, 3, 4, 3, *LEVEL_1, *[1, 2] * 9)
    if turn % 2 and "view: turn 0" not in view.text and not view.fresh:
        return players.look({"turn": 0})
    return players.Answer([("play", {"actions": route[turn : turn + 3]}), ("history", {})])


def test_it_equals_a_real_run_with_that_limit_even_inside_a_plan():
    with FakeApi(planner, caches=False) as api:
        config = {"games": ["maze"], "model": api.model("anthropic"), "agent": {"plans": True}}
        run(**config, limits={"actions": 20})
        for actions in (1, 9, 10, 11, 20):
            run(f"real-{actions}", **config, limits={"actions": actions})
            stopped, real = at(f"actions={actions}"), scores(f"results/real-{actions}")
            for key in ("score", "actions", "model_calls", "tools", "looks", "ends", "breakdown"):
                assert stopped[key] == real[key], (key, actions)
            assert stopped["usd"] == pytest.approx(real["usd"], rel=0.01)  # `actions_left` has fewer digits
        run("capped", **config, limits={"actions": 20, "episode_usd": (usd := round(scores()["usd"] / 2, 3))})
    stopped, real = at(f"usd={usd}"), scores("results/capped")
    assert [stopped[key] for key in ("usd", "actions", "ends")] == [real["usd"], real["actions"], {"cost_limit": 1}]
    assert [(at(f"calls={calls}")["actions"], at(f"calls={calls}")["model_calls"]) for calls in (1, 2, 3)] == [
        (3, 1),
        (3, 2),
        (6, 3),
    ]


@needs_browser
def test_it_equals_a_real_run_in_both_kinds_of_browser_game():
    rng = random.Random(0)
    moves = [press("ArrowRight"), press("d"), press("x"), press("d"), *[press("ArrowRight"), press("d")] * 4]
    roles = [role("fire"), role("water", ["d"])]
    world = gameworld_assets("world", tasks=[objective({"game_state.x": 48})], game_roles=roles)
    store = [decision(rng.choice(["HOLD_RIGHT", "SPACE", "NOOP"])) for _ in range(8)]
    for config in (
        {"benchmark": "gameworld", "assets": world, "model": replaying("w", **{"01_01": moves})},
        {"benchmark": "ai-gamestore", "assets": gamestore_assets(), "model": replaying("s", game1=store)},
    ):
        run(**config)
        for actions in rng.sample(range(3, 7), 2):
            assert_as_a_real_run("actions", actions, "actions", **config)
        shutil.rmtree("results")


def test_it_equals_a_real_run_on_the_published_traces(arc_assets, shared_data):
    model = {"provider": "replay", "traces": str(shared_data / "arc-traces")}
    run(**(config := {"benchmark": "arc-agi-3", "assets": str(arc_assets), "model": model}))
    for actions in random.Random(0).sample(range(1, 700), 4):
        assert_as_a_real_run("actions", actions, "actions", **config)


def test_it_equals_a_real_run_on_a_real_browser_game():
    model = {"provider": "replay", "traces": str(ROOT / "benchmarks/model_played/ai-gamestore")}
    config = {"benchmark": "ai-gamestore", "assets": str(real_assets("VISTA_TEST_GAMESTORE")), "games": ["game8"]}
    run(**config, model=model)
    for actions in random.Random(0).sample(range(1, 120), 3):
        assert_as_a_real_run("actions", actions, "actions", **config, model=model)


@pytest.fixture
def arms():
    slow, quick = (replaying(name, maze=keys(*first, *LEVEL_1, 1)) for name, first in (("slow", (4, 3)), ("quick", ())))
    run(games=["maze"], arms={"slow": {"model": slow}, "quick": {"model": quick}})


def test_a_comparison_a_gate_and_the_viewers_curve_use_it(arms):
    both = ("compare", "results/run/slow", "results/run/quick", "--at")
    early, late = (vista(*both, f"actions={actions}", "--format", "json").json for actions in (1, 6))
    assert (early["score"]["difference"], early["partings"][0]["same"]) == (0, True)
    assert (late["score"]["a"], late["at"], late["partings"][0]["turn"]) == (0, {"actions": 6}, 2) and late["won"]
    assert "at actions=6" in vista(*both, "actions=6").out
    vista("score", "results/run/quick", "--at", "actions=6", "--min", 10)
    vista("score", "results/run/quick", "--at", "actions=5", "--min", 10, status=1)
    slow = next(iter(Curves().of(Overview(Path("results").resolve()).runs)["curves"].values()))
    assert slow["usd"] == "it has used none" and len(slow["actions"]) == 9
    for measure in ("actions", "calls"):
        assert slow[measure] == [(n, at(f"{measure}={n}", "results/run/slow")["score"]) for n in range(1, 10)]


def test_an_unfinished_episode_has_a_score_only_as_far_as_it_has_come(arms):
    log = events("results/run/quick/maze")
    cut("results/run/quick/maze", next(n for n, event in enumerate(log) if event.get("turn") == 6) + 1)
    assert at("actions=6", "results/run/quick")["score"] > 0
    for allowance in ("actions=7", "calls=6"):
        assert at(allowance, "results/run/quick", status=3)["score"] is None


def test_a_paused_episode_has_a_score_at_its_last_answered_call():
    with FakeApi(planner) as api:
        run(games=["maze"], model=api.model("anthropic"), agent={"plans": True}, limits={"actions": 20})
    log = events("results/run/maze")
    last_answer = [number for number, event in enumerate(log) if event["type"] == "result"][1]
    cut("results/run/maze", last_answer + 1)
    assert at("calls=1")["actions"] == 3
    cut("results/run/maze", last_answer)
    assert at("calls=1", status=3)["score"] is None


def test_calls_that_add_up_to_the_allowance_have_used_it():
    replies = [Reply(usd=0.1)] * 10
    assert Course(replies, None, outside=False).cut_at(Allowance("usd", 0.8)).events == 8


def test_a_run_whose_own_limit_was_lower_says_so():
    run(games=["maze"], limits={"actions": 3})
    assert "A limit of the run's own ended these before that" in str(at("actions=4")["notes"])
    assert "A limit of the run's own" not in str(at("actions=3")["notes"])


def test_a_branch_counts_inherited_actions_and_only_its_own_calls():
    with FakeApi(planner) as api:
        config = {"games": ["maze"], "model": api.model("anthropic"), "agent": {"plans": True}}
        run("pilot", **config, limits={"actions": 6})
        run(**config, limits={"actions": 12}, branch={"from": "pilot"})
    figures = ("actions", "inherited_actions", "model_calls")
    assert [[at(allowance)[key] for key in figures] for allowance in ("actions=2", "calls=1")] == [[2, 2, 0], [9, 6, 1]]
    assert (at("actions=2")["usd"], at("actions=2")["usd_inherited"]) == (0, None)


def test_an_outside_client_has_tool_calls_and_no_dollars():
    asyncio.run(win(stdio("--config", write_config(games=["flash"]))))
    entry = at("calls=3")
    assert (entry["actions"], entry["usd"]) == (1, None) and "its tool calls were counted" in str(entry["notes"])
    assert at("actions=1")["tools"] == entry["tools"]
    assert "is not known" in vista("score", "results", "--at", "usd=1", status=2).err


@pytest.mark.parametrize("number", [1, 2])
def test_it_reads_a_stored_run(number):
    entry = at("actions=1", STORED / f"format-{number}")
    assert (entry["actions"], entry["score"]) == (1, 0) and 0 < entry["usd"] < scores(STORED / f"format-{number}")[
        "usd"
    ]


def test_a_plug_in_must_be_installed(lake, monkeypatch):  # noqa: F811
    route = [{"action": move} for move in ("down", "down", "right", "right", "down", "right")]
    run(benchmark="lake", games=["4x4"], model=replaying(**{"4x4": route}))
    assert [at(f"actions={actions}")["score"] for actions in (5, 6)] == [0, 100]
    registry.get_benchmark.cache_clear()
    monkeypatch.setattr(registry, "plug_ins", dict)
    assert "must be installed" in vista("score", "results", "--at", "actions=5", status=2).err


@pytest.mark.parametrize(
    "text", ["", "5", "steps=5", "actions=0", "actions=1.5", "usd=-1", "usd=nan", "usd=1,5", "usd=."]
)
def test_a_bad_allowance_is_refused(text):
    assert "--at: write actions=500" in vista("score", ".", "--at", text, status=2).err


@pytest.mark.parametrize(("text", "read"), [(" Actions = 1,000", {"actions": 1000}), ("usd=$2.50", {"usd": 2.5})])
def test_an_allowance_may_be_typed_loosely(text, read):
    assert at(text, STORED / "format-2")["at"] == read
