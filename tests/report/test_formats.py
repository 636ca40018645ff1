"""Scores and comparisons as people read them: at 80 columns, and in a paper."""

import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import replaying, run, vista
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from vista_cli.environments.base import Published
from vista_cli.environments.practice.benchmark import Practice
from vista_cli.report.episode_result import episode_result
from vista_cli.report.formats.blocks import Heading, Table
from vista_cli.report.formats.latex import as_latex, escaped
from vista_cli.report.run_result import RunResult
from vista_cli.results.totals import UNKNOWN
from vista_cli.terminal import listed

HOSTILE = r"[1] \input{x} ^^5c $a_b$ 100% #1 & ~ <|> --min"


@pytest.fixture
def arms():
    model = replaying(maze=keys(4, 4, 2, 4, 4, 2), flash=[], lamps=[])
    return run(model=model, arms={"on": {}, "off": {"agent": {"notes": False}, "limits": {"actions": 5}}})


def test_arms_stand_side_by_side_and_each_thing_is_said_once(arms):
    lines = [line for line in arms.out.splitlines() if re.search("[a-z]", line)]
    assert len(lines) == len(set(lines)) and len(arms.out.splitlines()) < 50
    assert lines[1].split() == ["on", "off"] and lines[3].split()[:6] == ["maze", "16.67", "1/3", "6", "0.00", "0.00"]
    assert "A replay of recorded actions, not a model's play." in lines
    assert "off: Unlike the preset: agent.notes off." in lines
    assert arms.out.startswith(vista("score", "results").out)


def test_nothing_is_wider_than_80_columns_on_a_terminal(monkeypatch):
    names = [f"a-rather-long-name-for-arm-{number}" for number in range(7)]
    run("a-long-name-for-a-run", limits={"actions": 1}, arms={name: {} for name in names})
    shutil.rmtree(f"results/a-long-name-for-a-run/{names[0]}/maze")

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(io, "StringIO", Terminal)
    monkeypatch.setenv("COLUMNS", "80")
    pair = [f"results/a-long-name-for-a-run/{name}" for name in names[:2]]
    for arguments in (["score", pair[0]], ["compare", *pair], ["score", "results"]):
        out = vista(*arguments, status=3).out
        assert max(map(len, out.splitlines())) <= 80
    assert all(name in out.partition("Overall")[0] for name in names)


def test_a_list_that_is_cut_says_how_many_more_there_are():
    assert (listed("abc", 3), listed("abcde", 3)) == ("a, b, c", "a, b, c and 2 more")


def test_published_figures_stand_only_beside_a_whole_run_by_a_model(monkeypatch):
    monkeypatch.setattr(Practice, "published", lambda *_: [Published("someone else", 42.0)])
    monkeypatch.setattr(Practice, "actions", 2)
    with FakeApi(lambda _: players.play("ACTION5")) as api:
        model = api.model("anthropic")
        arms = {"a": {"model": model}, "b": {"model": model}, "cut": {"model": model, "limits": {"actions": 1}}}
        out = run(games=["flash"], arms=arms | {"script": {}}).out
    assert out.count("someone else") == 1 and "can be compared with run/a, run/b, and not the rest" in out
    shutil.rmtree("results/run/b/flash")
    for arm in ("b", "cut", "script"):
        assert "someone else" not in vista("score", f"results/run/{arm}", status=None).out
    assert vista("score", "results/run/cut", "--format", "json").json["runs"][0]["published"] == []


def test_dollars_are_marked_or_unknown_in_every_format(arms, monkeypatch):
    def result_of(stored, record, *arguments, real=episode_result, **options):
        result = real(stored, record, *arguments, **options)
        return replace(result, own_charge=UNKNOWN) if record.arm == "on" else result

    monkeypatch.setattr("vista_cli.report.run_result.episode_result", result_of)
    monkeypatch.setattr(RunResult, "usd_basis", property(lambda run: run.charge.basis(on_a_subscription=True)))
    pair = ["results/run/on", "results/run/off"]
    lines = vista("score", "results").out.splitlines()
    assert [line.split()[-1] for line in lines if line.startswith(("on ", "off "))] == ["unknown", "0.00*"]
    assert lines[-1].startswith("* What the calls would cost")
    assert re.search(r"dollars an episode +unknown +0.00\* +unknown +-", vista("compare", *pair).out)
    for format in ("markdown", "latex"):
        assert "unknown" in vista("score", pair[0], "--format", format).out
    found = vista("compare", *pair, "--format", "json").json
    assert found["usd"] == {"a": None, "b": 0, "difference": None, "interval": None}
    rows = list(csv.DictReader(io.StringIO(vista("score", *pair, "--format", "csv").out)))
    assert {(row["usd"], row["usd_basis"]) for row in rows} == {("", "unknown"), ("0.0", "api_equivalent")}


def test_latex_has_the_figures_and_the_notes(arms):
    table = vista("score", "results", "--format", "latex").out
    assert r"on & 5.56 & 6 & 6 & 0 & 0.00 \\" in table and r"par\_efficiency" in table and "A replay of" in table
    comparison = vista("compare", "results/run/on", "results/run/off", "--format", "latex").out
    assert r"maze & 16.67 & 0.00 & $-$16.67 & turn 6 (B had ended) \\" in comparison


def test_text_stays_text_in_latex():
    assert escaped(HOSTILE) == (
        r"{[}1{]} \textbackslash{}input\{x\} \textasciicircum{}\textasciicircum{}5c \$a\_b\$ 100\% \#1 \& "
        r"\textasciitilde{} \textless{}\textbar{}\textgreater{} -{}-min"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["", r"\usepackage{booktabs}"])
def test_latex_compiles_within_the_page(arms, packages):
    parts = [
        vista("score", "results", "--format", "latex").out,
        vista("compare", "results/run/on", "results/run/off", "--format", "latex").out,
        as_latex([Heading(HOSTILE), HOSTILE, Table.of(("é", "b"), [(HOSTILE, ">= 1.00")] * 99)]),
    ]
    source = rf"\documentclass{{article}}{packages}\begin{{document}}{''.join(parts)}\end{{document}}"
    Path("paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
