"""The price that `vista check` gives, and the live projection, against what the loopback server bills."""

import itertools
import json
import re
from pathlib import Path

import pytest

from tests.support.commands import ROOT, replaying, run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.players import asked_for_checkpoint, call
from tests.support.protocols import Answer
from vista_cli.checks.habits import PLANS, REAL_TIME_PLANS
from vista_cli.cli.scoreboard import Scoreboard
from vista_cli.config.load import load_config
from vista_cli.plan.episodes import make_plan
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.results.totals import Tally
from vista_cli.runner.control import finished_progress, progress_of

MODEL = {"provider": "anthropic", "api_key_env": "TEST_KEY", "base_url": "http://127.0.0.1:9"}


def checked(**config):
    return vista("check", "--config", write_config(**{"games": ["flash"], "model": MODEL} | config), status=None).out


def dollars(out):
    """Low, high and likely, for each arm."""
    lines = [line for line in out.splitlines() if line.startswith("Estimate for")]
    return [[float(usd.replace(",", "")) for usd in re.findall(r"\$([\d,.]*\d)", line)] for line in lines]


def test_each_arm_has_a_range_with_its_assumptions():
    out = checked(repeats=10, limits={"usd": 5000}, arms={"paper": {}, "lean": {"agent": {"preset": "lean"}}})
    paper, lean = dollars(out)
    assert all(low < likely < high for low, high, likely in (paper, lean)) and lean[2] < paper[2] / 3
    assert " minutes, about " in out and "300 / 1,000 / 3,000 output tokens a call" in out and "Warning" not in out


@pytest.mark.parametrize(("name", "likely"), [("arc-agi-3", PLANS[1]), ("ai-gamestore", REAL_TIME_PLANS[1])])
def test_the_likely_habits_are_those_of_the_model_played_runs(name, likely):
    games = [json.loads(path.read_bytes()) for path in (ROOT / "benchmarks/model_played" / name).glob("*.json")]
    tools = [call["tool"] for game in games for call in game["calls"]]
    actions, plays = sum(game["expected"]["actions"] for game in games), tools.count("play")
    assert (round(actions / plays, 1), round(len(tools) / plays - 1, 2)) == (likely.plan, likely.looks)
    assert "That is the cheap end" in checked(agent={"preset": "lean"}) and "cheap end" not in checked()


def test_a_cap_below_the_estimate_is_warned_of():
    assert "the run will pause before its end" in checked(limits={"usd": 0.01})


def test_the_small_budgets_lower_the_estimate():
    ((_, whole, _),) = dollars(checked())
    assert dollars(checked(limits={"levels": 1}))[0][1] < whole / 2
    assert dollars(checked(limits={"episode_usd": 0.05}))[0][1] == 0.05


def test_a_branch_is_priced_from_where_it_starts():
    limits = {"actions": 10}
    run("pilot", games=["flash"], limits={"actions": 9}, model=replaying(flash=[{"action": "ACTION5"}] * 9))
    assert dollars(checked(limits=limits, branch={"from": "pilot"}))[0][1] < dollars(checked(limits=limits))[0][1] / 5


def test_the_tier_is_priced():
    model = MODEL | {"provider": "openai"}
    ((_, usual, _),), ((_, flex, _),) = dollars(checked(model=model)), dollars(checked(model=model | {"tier": "flex"}))
    assert flex == pytest.approx(usual / 2, rel=0.05)


def test_a_script_has_no_price_and_a_subscription_no_cap():
    assert "Estimate" not in checked(model={"provider": "explorer"})
    out = checked(model={"provider": "claude-code"}, limits={"usd": 0.01})
    assert "as an API equivalent" in out and "Warning" not in out


@pytest.mark.parametrize(("thinking", "caches"), [(100, True), (4000, False)])
def test_the_projection_follows_the_episodes_that_have_finished(thinking, caches):
    numbers = itertools.count(1000)  # identical repeats would read each other's cache

    def player(view):
        if asked_for_checkpoint(view):
            return call("save_checkpoint", working="Go on.")
        return Answer([("play", {"action": "ACTION5"})], f"Call {next(numbers)}.", thinking=thinking)

    with FakeApi(player) as api:
        api.caches = caches
        run(games=["flash"], repeats=5, jobs=1, limits={"actions": 12}, model=api.model("anthropic"))
    plan = make_plan(load_config(Path("run.yaml")), Path("results"))
    board, stored = Scoreboard(plan, StoredEpisodes()), StoredEpisodes()
    progress = {spec.name: progress_of(spec.name, "pending", Tally()) for spec in plan.episodes}
    assert board.usd_to_come(progress) is None
    first = plan.episodes[0]
    progress[first.name] = finished_progress(first.name, stored[first.folder].summary)
    assert progress[first.name].charge.usd + board.usd_to_come(progress) == pytest.approx(scores()["usd"], rel=0.25)
