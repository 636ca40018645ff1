"""Scoring and comparing some of a run's games, and games that have no baselines."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.commands import replaying, run, scores, vista
from tests.support.own_games import keys, own_game
from vista_cli import api
from vista_cli.report.run_result import in_config_order, read_runs

GAMES = [f"own{number}" for number in range(6)]
SHARE = "share_of_levels_completed"
LEVEL_1 = keys(4, 4, 2, 4, 4, 2)


def compared(a, b, *options, status=0):
    return vista("compare", f"results/{a}", f"results/{b}", "--format", "json", *options, status=status).json


@pytest.fixture
def pilot():
    run("full", model=replaying("full", maze=keys(4, 3) + LEVEL_1, lamps=[], flash=[]))
    run("pilot", games=["maze"], model=replaying("pilot", maze=LEVEL_1))


def test_a_pilot_is_compared_on_the_games_that_it_shares(pilot):
    assert "--shared" in vista("compare", "results/full", "results/pilot", status=2).err
    shutil.rmtree("results/full/lamps")  # which the pilot does not have, so the comparison is still whole
    found = compared("full", "pilot", "--shared")
    assert (found["games"], found["left_out"], found["complete"]) == (1, ["flash", "lamps"], True)
    assert (found["score"]["a"], found["score"]["b"]) == pytest.approx((100 * (6 / 8) ** 2 / 6, 100 / 6))
    assert "full: Chosen after the run: 1 of the 3 tasks that it planned, without lamps, flash." in found["notes"]
    run("other", games=["flash"], model=replaying("full"))
    assert "no game in common" in vista("compare", "results/other", "results/pilot", "--shared", status=2).err


def test_some_games_are_scored_as_a_subset_and_a_run_without_them_is_not(pilot):
    (entry,) = vista("score", "results/full", "--games", "MAZE, flash", "--format", "json").json["runs"]
    assert (entry["score"], entry["games"]) == (pytest.approx(9.375 / 2), 2)
    assert "A subset: 2 of 3 games." in entry["notes"]
    vista("score", "results", "--games", "maze", "--min", 9.3)
    vista("score", "results", "--games", "maze", "--min", 9.4, status=1)
    assert "there is no flash" in vista("score", "results", "--games", "maze", "--games", "flash", status=3).out
    assert "Did you mean maze" in vista("score", "results/full", "--games", "mase", status=2).err
    assert "at least one" in vista("score", "results/full", "--games", ",", status=2).err


def test_the_first_turn_that_differs_is_printed(pilot):
    parting = compared("full", "pilot", "--shared")["by_game"]["maze"]["parting"]
    assert (parting["turn"], parting["a"], parting["b"]) == (2, *keys(3, 4))
    run("short", games=["maze"], model=replaying("pilot"), limits={"actions": 3})
    for a, b, said in (
        ("full", "pilot", "turn 2"),
        ("pilot", "short", "turn 4 (B had ended)"),
        ("full", "full", "never"),
    ):
        lines = vista("compare", f"results/{a}", f"results/{b}", "--shared").out.splitlines()
        assert next(line for line in lines if line.startswith("maze")).endswith(said)


def test_games_without_baselines_are_scored_compared_and_gated_by_their_levels():
    for game in GAMES:
        config = own_game(game, baselines=(2, 2) if game == "own0" else None)
    half = replaying("half", **{game: keys(2, 2, 2, 1) for game in GAMES})
    whole = replaying("whole", **{game: keys(1, 1) for game in GAMES})
    out = run(**config, arms={"half": {"model": half}, "whole": {"model": whole}}).out
    assert f"Scores on arc-agi-3: {SHARE}" in out and out.count("No rhae") == 1
    entry = scores("results/run/half")
    assert (entry["metric"], entry["score"], entry["interval"]) == (SHARE, 50, [50, 50])
    assert [(e["score"], e["rhae"]) for e in entry["episodes"][:2]] == [(50, pytest.approx(25 / 3)), (50, None)]
    assert json.loads(Path("results/run/half/scores.json").read_bytes())["runs"] == [entry]
    assert [row["score"] for row in api.load("results").runs] == [50, 100]
    vista("score", "results", "--min", 50, "--verify")
    assert SHARE in vista("score", "results", "--min", 51, status=1).err
    found = compared("run/half", "run/whole", "--min-gain", 49.9)
    assert (found["metric"], found["score"]["difference"], found["won"]) == (SHARE, 50, GAMES)
    compared("run/half", "run/whole", "--min-gain", 50.1, status=1)

    (entry,) = vista("score", "results/run/half", "--games", "own0", "--format", "json").json["runs"]
    assert (entry["metric"], entry["score"]) == ("rhae", pytest.approx(25 / 3))
    shutil.rmtree("results/run/whole/own1")
    entry = scores("results/run/whole")
    assert (entry["score"], entry["lower_bound"]) == (None, pytest.approx(500 / 6))


def test_arms_keep_the_configs_order_and_go_by_name_in_records_without_it():
    def order():
        return [each.record.arm for each in in_config_order(read_runs([Path("results")])[0])]

    config = {"games": ["lamps"], "limits": {"actions": 1}}
    run(**config, arms={"z": {}, "a": {}})
    run(**config, arms={"m": {}, "z": {}, "a": {}})
    assert order() == ["m", "z", "a"]
    for path in Path("results").glob("*/*/run.json"):
        record = json.loads(path.read_bytes())
        del record["arms"], record["recordings"]
        path.write_text(json.dumps(record), encoding="utf-8")
    assert order() == ["a", "m", "z"]
