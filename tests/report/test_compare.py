import shutil

import numpy as np
import pytest

from tests.support.commands import replaying, run, vista
from tests.support.own_games import keys, own_game
from vista_cli.report.statistics import aggregate, interval, student_975

GAMES = [f"own{number}" for number in range(6)]


@pytest.fixture
def arms():
    """Arm a wins both levels of every game, in n wasted actions. Arm b wastes none, but stops early in one game."""
    for game in GAMES:
        config = own_game(game)
    slow = replaying("slow", **{game: keys(*[2] * (3 + n), 1, 2, 1) for n, game in enumerate(GAMES)})
    quick = replaying("quick", **{game: keys(1, 1) for game in GAMES} | {"own0": keys(1)})
    return run(**config, arms={"a": {"model": slow}, "b": {"model": quick, "agent": {"frames": "off"}}})


def test_a_run_with_arms_ends_with_the_comparison(arms):
    table = vista("compare", "results/run/a", "results/run/b").out
    assert table.partition("B won")[0] in arms.out and "agent.frames" in table
    assert "B lost 1 game: own0 (from turn 1)." in arms.out
    found = vista("compare", "results/run/a", "results/run/b", "--format", "json").json
    slow = [(100 * (2 / (4 + n)) ** 2 + 200) / 3 for n in range(6)]
    assert found["score"]["difference"] == pytest.approx((500 + 100 / 3 - sum(slow)) / 6)
    assert (found["won"], found["lost"], found["actions"]["a"]) == (GAMES[1:], ["own0"], 8.5)
    low, high = found["score"]["interval"]
    assert low < 0 < found["score"]["difference"] < high
    assert "measure" in vista("compare", "results/run/a", "results/run/b", "--format", "csv").out
    vista("compare", "results/run/a", "results/run/b", "--min-gain", low - 0.01)
    vista("compare", "results/run/a", "results/run/b", "--min-gain", low + 0.01, status=1)


def test_an_incomplete_run_is_paired_as_far_as_it_goes_and_passes_no_gate(arms):
    shutil.rmtree("results/run/b/own0")
    found = vista("compare", "results/run/a", "results/run/b", "--format", "json", status=3).json
    assert (found["games"], found["lost"], found["complete"]) == (5, [], False)
    vista("compare", "results/run/a", "results/run/b", "--min-gain", -100, status=1)


def test_runs_that_are_not_comparable_are_refused(arms):
    quick = replaying("quick")
    run("practice", limits={"actions": 1})
    run("fewer", **own_game("own0", baselines=(5, 5)), games=GAMES[:5], model=quick)
    run("edited", **own_game("own0", baselines=(5, 5)), model=quick)
    for other, reason in (
        ("practice", "different benchmarks"),
        ("fewer", "own5"),
        ("edited", "versions of own0"),
        ("run", "several"),
    ):
        assert reason in vista("compare", "results/run/a", f"results/{other}", status=2).err


def test_a_comparison_carries_each_runs_cautions():
    config = {"games": ["lamps"], "limits": {"actions": 2}, "arms": {"a": {}, "b": {}}}
    assert "same settings" in run(**config).err
    run("run", "--redo", "b/lamps", **config)
    assert "run/b: Redone: lamps" in vista("compare", "results/run/a", "results/run/b").out


def test_too_few_games_give_no_interval_and_a_keyless_ablation_is_labelled():
    played = run(limits={"actions": 5}, arms={"on": {}, "off": {"agent": {"frames": "off"}}}).out
    for out in (played, vista("compare", "results/run/on", "results/run/off").out):
        assert out.count("Too few games") == out.count("no evidence about frames") == 1
    vista("compare", "results/run/on", "results/run/off", "--min-gain", -100, status=1)


@pytest.mark.parametrize(
    ("games", "tasks", "mean"), [(25, 1, "arithmetic"), (34, 5, "arithmetic"), (10, 1, "geometric")]
)
def test_the_interval_covers_the_true_difference_about_95_times_in_100(games, tasks, mean):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(600):
        a = rng.normal(50, 15, (games, 1)) + rng.normal(0, 5, (games, tasks))
        b = a + rng.normal(8, 12, (games, 1)) + rng.normal(0, 5, (games, tasks))
        truth = 8
        if mean == "geometric":
            a, b, truth = np.exp(a / 25), np.exp(b / 25), np.exp(58 / 25) - np.exp(2)
        low, high = interval(b.tolist(), mean, minus=a.tolist())
        covered += low <= truth <= high
    assert 0.925 <= covered / 600 <= 0.975


def test_the_aggregate_weighs_tasks_and_the_t_point_is_right():
    assert aggregate([[100, 100, 100], [0]], "arithmetic") == 75
    assert aggregate([[1], [100]], "geometric") == pytest.approx(10)
    assert [student_975(n) for n in (4, 9, 24)] == pytest.approx([2.776, 2.262, 2.064], abs=0.01)


def test_an_end_of_the_interval_that_is_zero_is_exactly_zero():
    assert interval([[0.3]] * 6, "arithmetic", minus=[[0.1 + 0.2]] * 6) == (0, 0)
