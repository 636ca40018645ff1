"""The benchmark as a player and a reader of scores meet it."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import ROOT, events, frames, replaying, run, scores, vista
from vista_cli.environments.visual_memory.catalog import GAMES
from vista_cli.environments.visual_memory.game import deal
from vista_cli.harness.tools import BUILT_IN

PACKAGE = "vista_cli.environments.visual_memory"


def moves(name, wrong=()):
    """The right move at each turn, but for the turns in `wrong`."""
    played = []
    for number, turn in enumerate(deal(name, 0, 0)):
        if turn.answer is None:
            played.append({"action": "next"})
        else:
            played.append({"action": "answer", "option": turn.answer % 6 + 1 if number in wrong else turn.answer})
    return played


def play(name, traces, **config):
    run(name, benchmark="visual-memory", games=list(traces), model=replaying(f"{name}-traces", **traces), **config)
    return scores(f"results/{name}")


def test_nothing_tells_the_player_whether_an_answer_was_right():
    agent = {"changes": "on"}
    assert play("right", {name: moves(name) for name in GAMES}, agent=agent)["score"] == 100
    assert play("wrong", {name: moves(name, wrong=range(7)) for name in GAMES}, agent=agent)["score"] == 0

    def told(episode):
        """`history` and a fresh context's opening are worded from the steps."""
        hidden = ("measures", "action", "t")
        steps = [{key: step[key] for key in step if key not in hidden} for step in events(episode, "step")]
        parts = [event["parts"] for event in events(episode) if "parts" in event]
        return steps, parts, frames(episode), events(episode, "summary")[0]["end"]

    for name in GAMES:
        assert told(f"results/right/{name}") == told(f"results/wrong/{name}")


def test_scores_are_given_by_kind_and_a_question_not_reached_is_wrong():
    traces = {"speck": moves("speck", wrong=[1]), "odd-one": moves("odd-one"), "tallest": moves("tallest")[:1]}
    result = play("run", traces)
    assert [episode["correct"] for episode in result["episodes"]] == [2, 3, 1]
    assert result["score"] == pytest.approx(200 / 3)
    two_thirds = {"accuracy": pytest.approx(200 / 3)}
    assert result["breakdown"] == {"kind": {"fine detail": two_thirds, "control": two_thirds}}
    assert any("A diagnostic" in note for note in result["notes"])


def test_a_move_that_does_not_fit_is_refused_and_costs_nothing():
    right = moves("quilt")
    misfits = [{"action": "next"}, {"action": "answer"}, {"action": "answer", "option": 7}]
    (episode,) = play("run", {"quilt": [right[-1], *right[:4], *misfits, *right[4:]]})["episodes"]
    assert (episode["score"], episode["actions"], episode["mistakes"]) == (100, 7, 4)


def test_the_explorer_plays_every_game_to_its_end_and_no_game_names_a_tool_that_an_arm_may_lack():
    run(benchmark="visual-memory", agent={"preset": "native"})
    result = scores()
    assert [episode["actions"] for episode in result["episodes"]] == [entry.actions for entry in GAMES.values()]
    assert sum(episode["mistakes"] for episode in result["episodes"]) == 0
    tools = "|".join(path.partition(":")[2] for path in BUILT_IN)
    for name in GAMES:
        (start,) = events(f"results/run/{name}", "start")
        states = [step["state"] for step in events(f"results/run/{name}", "step")]
        assert not re.search(rf"\b({tools})\b", str([start["instructions"], start["tools"], states]))


def test_check_passes():
    assert (
        "ok quilt: starts, steps and repeats"
        in vista("check", "--set", "benchmark=visual-memory", "--set", "games=quilt").out
    )


def test_the_package_uses_the_plug_in_interface_alone():
    modules = set()
    for path in Path(ROOT, *PACKAGE.split(".")).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add("." * node.level + (node.module or ""))
    known = {*sys.stdlib_module_names, "numpy", "PIL", "pydantic"}
    others = {name for name in modules if name.split(".")[0] not in known and not name.startswith(PACKAGE)}
    assert others == {"vista_cli.api"}


def test_scoring_loads_neither_the_drawing_nor_the_solver():
    code = f"import sys, {PACKAGE}.benchmark; print(*sorted(m for m in sys.modules if m.startswith('{PACKAGE}.')))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == [f"{PACKAGE}.benchmark", f"{PACKAGE}.catalog"]
