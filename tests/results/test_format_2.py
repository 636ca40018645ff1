"""Runs that 0.2.0 left in `stored/format-2-paused/`, with the faults that it had."""

import shutil
from pathlib import Path

import pytest

from tests.support.commands import events, replaying, run, scores, vista
from tests.support.fake_api import FakeApi
from tests.support.own_games import LIVES, keys, own_game
from tests.support.players import chaotic
from vista_cli import api as library

STORED = Path(__file__).with_name("stored") / "format-2-paused"
OWN_RESET = "    def handle_reset(self):\n        self.lives = 1\n        super().handle_reset()\n"


def branch(api, usd=50):
    arms = {"on": {}, "off": {"agent": {"frames": "off"}}}
    config = {"games": ["maze"], "jobs": 1, "limits": {"actions": 6, "usd": usd}, "branch": {"from": "pilot"}}
    return run("branch", **config, arms=arms, model=api.model("anthropic"), status=None)


def own_code(api, usd=50):
    Path("lib").mkdir(exist_ok=True)
    Path("lib/words.py").write_text("WORD = 'one'\n", encoding="utf-8")
    tool = "def word(frames):\n 'A word.'\n from lib.words import WORD\n return WORD\n"
    Path("tool.py").write_text(tool, encoding="utf-8")
    model = api.model("openai-compatible", price={"input": 5, "output": 25})
    config = {"games": ["maze"], "limits": {"actions": 6, "usd": usd}, "agent": {"tools": ["tool.py:word"]}}
    return run("own", "--set", "model.extra_body.temperature=.6", **config, model=model, status=None)


def lean(api, usd=50):
    config = {"games": ["maze", "flash"], "jobs": 1, "limits": {"actions": 20, "usd": usd}, "agent": {"preset": "lean"}}
    return run("lean", **config, model=api.model("anthropic"), status=None)


def lives():
    trace = replaying(own1=keys(1, 2, 0, 0, 1))
    return run("lives", **own_game(source=LIVES + OWN_RESET), model=trace, status=None)


@pytest.fixture
def api():
    shutil.copytree(STORED, "results")
    with FakeApi(chaotic) as api:
        yield api


def goes_on(name, play):
    logs = {log: log.read_bytes() for log in Path("results", name).rglob("events.jsonl")}
    assert logs and vista("score", f"results/{name}", status=3)
    assert play().status == 0 == play().status
    assert all(log.read_bytes().startswith(before) for log, before in logs.items())
    vista("score", f"results/{name}", "--verify")


def test_an_unfair_branch_goes_on_and_its_comparison_says_so(api):
    goes_on("branch", lambda: branch(api))
    assert api.refusals == []
    for format in ("table", "markdown", "latex", "json"):
        compared = vista("compare", "results/branch/off", "results/branch/on", "--format", format)
        assert "Not a fair comparison: one kept the source's conversation" in compared.out
    assert "Not a fair comparison" in branch(api).out


def test_a_run_with_own_code_goes_on_as_it_began(api):
    goes_on("own", lambda: own_code(api))
    assert api.refusals == [] and {body["temperature"] for body in api.bodies} == {".6"}
    assert '"const"' not in str(api.bodies) and "Requests were changed" not in str(scores("results/own")["notes"])
    assert list(scores("results/own")["files"]) == ["agent.tools file tool.py", "agent.tools file lib/words.py"]


def test_a_game_whose_reset_was_skipped_goes_on_with_it(api):
    goes_on("lives", lives)
    states = [step["state"] for step in events("results/lives/own1", "step")]
    assert states[2:] == ["GAME_OVER", "GAME_OVER", "NOT_FINISHED", "WIN"]


def test_a_lean_run_goes_on_with_the_tools_and_wording_that_it_began_with(api):
    assert not Path("results/lean/flash").exists()
    goes_on("lean", lambda: lean(api))
    began, later = (events(f"results/lean/{game}")[0] for game in ("maze", "flash"))
    assert (later["instructions"], later["tools"]) == (began["instructions"], began["tools"])
    assert len({(view.system, str(view.tools)) for view in api.views}) == 1 and api.refusals == []
    assert "the others are free" in api.views[-1].system and len(api.views[-1].tools) == 12
    results = [result for game in ("maze", "flash") for result in events(f"results/lean/{game}", "result")]
    plays = str([result["parts"] for result in results if result["call"]["tool"] == "play"])
    assert ", ACTION1: changed " in plays and "enlarged" not in plays and "first change" not in plays


def test_a_model_that_had_no_price_cost_an_unknown_amount(api):
    results = library.load("results/unpriced")
    assert {row["usd"] for row in (*results.runs, *results.episodes, *results.calls)} == {None}
