"""What a run shows while it goes."""

import io
import re
from pathlib import Path

import pytest
from rich.console import Console

from tests.support import players
from tests.support.commands import replaying, run, write_config
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from vista_cli.cli import display
from vista_cli.cli.common import load_plan
from vista_cli.cli.progress_view import ProgressView
from vista_cli.cli.scoreboard import Scoreboard
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.results.totals import Charge, Usage
from vista_cli.runner.budget import Budget
from vista_cli.runner.control import Control, Progress

ARM = "an-arm-whose-name-is-far-too-long-for-any-table"


def drawn(view, height=24):
    console = Console(file=io.StringIO(), width=80, soft_wrap=True)
    lines = console.render_lines(view.table(80, height), pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines]


def test_the_table_has_the_time_the_score_so_far_and_the_call_in_flight(monkeypatch):
    views, seen = [], []

    def keep(*arguments):
        views.append(ProgressView(*arguments))
        return views[0]

    def player(view):
        if view.status["turn"] == 6:  # the run is waiting for this answer
            seen.extend(drawn(views[0]))
        return players.play(f"ACTION{(4, 4, 2, 4, 4, 2, 2)[view.status['turn']]}")

    monkeypatch.setattr(display, "ProgressView", keep)
    with FakeApi(player) as api:
        run(games=["maze"], repeats=3, jobs=1, model=api.model("anthropic"), limits={"actions": 7})
    assert re.fullmatch(r"maze +running +1/3 +6 +16.7 +[\d.]+K +0.\d\d +\d+ s", seen[1])
    assert seen[2:4] == ["2 waiting: maze.r1, maze.r2", "par_efficiency so far: 5.56"]
    assert re.fullmatch(r"0:0\d:\d\d elapsed, 0 of 3 episodes done, 6 actions, 1 call in flight", seen[4])
    assert "par_efficiency so far: 16.67" in drawn(views[0]) and "flight" not in "".join(drawn(views[0]))


@pytest.fixture
def crowded():
    """A finished run of 60 episodes, shown as if 30 were in play and 30 waiting."""
    config = {"games": ["maze"], "repeats": 30, "model": replaying(maze=keys(4, 4, 2, 4, 4, 2))}
    config["arms"] = {ARM: {}, "b": {"limits": {"actions": 1}}}
    run(**config)
    plan, control = load_plan(write_config(**config), None, Path("results")), Control(Budget(600))
    for index, spec in enumerate(plan.episodes):
        figures = {
            "actions": 1999,
            "levels": 10,
            "usage": Usage(input=123_456_789),
            "charge": Charge(12.5),
            "note": "retry " * 30,
        }
        control.report(Progress(name=spec.name, state="running", **figures) if index < 30 else Progress(name=spec.name))
    return control, Scoreboard(plan, StoredEpisodes())


def test_a_crowded_table_fits_80_by_24_and_says_what_it_leaves_out(crowded):
    view = ProgressView(*crowded)
    lines = drawn(view)
    rows = [line for line in lines if " running " in line]
    assert len(lines) < 24 and re.fullmatch(r"….*table/maze +running +0/10 +1,999 +16.7 +123.5M +12.50", rows[0])
    assert f"and {30 - len(rows)} more: {30 - len(rows)} running" in lines and "and 28 more held up" in lines
    (waiting,) = (line for line in lines if "waiting" in line)
    assert waiting.startswith("30 waiting: ") and waiting.endswith(" and 29 more")
    assert f"so far: {ARM} 16.67, b 0.00" in " ".join(lines)
    assert "and 5 more running" in view.lines()


def test_dollars_that_are_equivalent_or_unknown_are_never_shown_as_billed(crowded):
    control, board = crowded
    board.bases = {name: "unknown" if name.startswith("b/") else "api_equivalent" for name in board.bases}
    view = ProgressView(control, board)
    assert [line.split()[-1] for line in drawn(view)[1:3]] == ["12.50*", "unknown"]
    board.usd_to_come = lambda _: 212.5
    assert view.overall().endswith("$187.50* API-equivalent, projected $400.00*, other costs unknown")
    assert "$" not in view.line(control.progress["b/maze"])
