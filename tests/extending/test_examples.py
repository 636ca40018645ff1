"""The examples of docs/extending.md, as written there."""

import re
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import ROOT, cut, events, run, scores, vista
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.killing import played
from tests.support.players import call, in_order, play
from tests.support.protocols import Answer

PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
SUMMARISE = {"context": "summarise.py:Summarise", "context_tokens": 4500}


def summariser(view):
    return Answer(text=f"Seen {view.digest}.") if "Sum up all" in view.text else play("ACTION5")


def test_the_page_shows_each_file_whole_and_each_is_short():
    files = [path for path in (ROOT / "docs" / "examples").iterdir() if path.is_file()]
    assert len(files) == 5
    for text in (path.read_text(encoding="utf-8") for path in files):
        assert text in PAGE and len(text.splitlines()) < 40


def test_the_prompt_and_the_tool_run_as_arms_and_show_in_the_comparison():
    shown = vista("run", "--config", "ideas.yaml", "--set", "limits.actions=5").out
    assert "agent.prompt file curious.md" in shown and "components.py:components" in shown
    assert str(Path.cwd()) not in shown


def test_the_prompt_replaces_the_method_and_keeps_the_briefing():
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(games=["flash"], limits={"actions": 1}, model=api.model("openai"), agent={"prompt": "curious.md"})
    briefing, _, method = api.views[0].system.partition("\n\n")
    assert briefing.startswith("You are playing a game")
    assert method == Path("curious.md").read_text(encoding="utf-8").strip()


def test_the_tool_finds_the_pads():
    with FakeApi(in_order(call("components", limit=3), play("ACTION5"))) as api:
        agent = {"tools": ["components.py:components"]}
        run(games=["flash"], limits={"actions": 1}, model=api.model("anthropic"), agent=agent)
    assert api.views[0].tools[-1]["parameters"] == {
        "properties": {"turn": {"type": "integer"}, "limit": {"default": 20, "type": "integer"}},
        "type": "object",
    }
    lines = ["7 patches", "#333333 at 24,24 24x24: 9", "#999999 at 224,224 64x64: 64", "#1E93FF at 208,88 96x96: 144"]
    assert api.views[1].text.splitlines() == lines


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_summary_opens_the_next_context_and_is_paid_for(provider):
    with FakeApi(summariser) as api:
        run(games=["flash"], limits={"actions": 14}, model=api.model(provider), agent=SUMMARISE)
    asked = [number for number, view in enumerate(api.views) if "Sum up all" in view.text]
    assert asked and api.refusals == []
    for number in asked:
        assert api.views[number + 1].fresh and f"Seen {api.views[number].digest}." in api.views[number + 1].text
    assert (scores()["model_calls"], scores()["episodes"][0]["handoffs"]) == (14 + len(asked), len(asked))


def test_the_summary_is_asked_for_once_wherever_a_crash_falls():
    with FakeApi(summariser) as api:
        config = {"games": ["flash"], "limits": {"actions": 8}, "model": api.model("anthropic"), "agent": SUMMARISE}
        run(**config)
        requests, log = list(api.bodies), events("results/run/flash")
        whole = Path("results/run/flash/events.jsonl").read_bytes()
        question = next(number for number, event in enumerate(log) if event.get("reason") == "question")
        for lines in range(question - 1, question + 7):
            Path("results/run/flash/events.jsonl").write_bytes(whole)
            cut("results/run/flash", lines)
            api.bodies.clear()
            run(**config)
            assert api.bodies == requests[sum(event["type"] == "reply" for event in log[:lines]) :], lines


def test_a_model_that_answers_a_question_with_tools_plays_nothing_by_it():
    with FakeApi(players.chaotic) as api:
        run(games=["flash"], limits={"actions": 20}, model=api.model("anthropic"), agent=SUMMARISE)
    kinds = " ".join(event.get("reason") or event["type"] for event in events("results/run/flash"))
    interludes = re.findall(r"question (.*?) strategy", kinds)
    assert interludes and not any("step" in each or "note" in each for each in interludes) and api.refusals == []


def test_the_player_plays_continues_and_is_named():
    config = {"games": ["maze"], "limits": {"actions": 30}, "model": {"provider": "wanderer.py:Wanderer"}}
    run(**config, agent=SUMMARISE)
    expected = played("results/run")
    cut("results/run/maze", 40)
    run(**config, agent=SUMMARISE)
    assert played("results/run") == expected and scores()["actions"] == 30
    assert scores()["provider"] == "wanderer.py:Wanderer" and "own player" in scores()["notes"][0]


def test_the_python_example(capsys):
    exec(PAGE.partition("## From Python")[2].split("```")[1].removeprefix("python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 9
