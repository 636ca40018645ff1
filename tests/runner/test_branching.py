"""A run that starts from where another stood pays for nothing twice, and says what it inherited."""

import shutil
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, frames, replaying, run, scores, vista, write_config
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import chaotic, play, scripted
from tests.support.protocols import Answer
from vista_cli import api as library

pytestmark = pytest.mark.usefixtures("short_waits")
FLASH = {"games": ["flash"]}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def actions(episode):
    return [step["action"] for step in events(episode, "step")]


def pilot():
    """Two levels of a game, played by inspecting it and taking notes."""
    with FakeApi(scripted(players.flash)) as api:
        run("pilot", **FLASH, limits={"levels": 2}, model=api.model("anthropic"))
    return scores("results/pilot")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_pilot_and_its_extension_make_the_calls_of_one_whole_run(provider):
    config = {"games": ["maze"], "agent": {"context_tokens": 9000}}
    with FakeApi(chaotic) as api:
        config["model"] = api.model(provider)
        run("whole", **config, limits={"actions": 14})
        calls = len(api.answered)
        run("pilot", **config, limits={"actions": 6})
        before = contents("results/pilot")
        run("more", **config, limits={"actions": 14}, branch={"from": "pilot"})
        assert len(api.answered) == 2 * calls
    whole, first, more = (scores(f"results/{name}") for name in ("whole", "pilot", "more"))
    assert actions("results/more/maze") == actions("results/whole/maze")
    assert frames("results/more/maze") == frames("results/whole/maze")
    assert (more["score"], more["actions"], more["inherited_actions"]) == (whole["score"], 14, 6)
    assert more["model_calls"] == calls - first["model_calls"] == len(library.load("results/more").calls)
    assert more["usd_inherited"] == pytest.approx(first["usd"])
    assert more["usd"] == pytest.approx(sum(call["usd"] for call in library.load("results/more").calls))
    assert any(note.startswith("Branched from pilot: 1 of 1 episode inherited 6 actions") for note in more["notes"])
    assert "more: Branched from pilot" in vista("compare", "results/whole", "results/more").out
    assert contents("results/pilot") == before
    vista("score", "results", "--verify")


def test_another_agent_opens_on_the_notes_as_they_were_at_that_level():
    pilot()
    seen = []
    with FakeApi(lambda view: seen.append(view) or play("ACTION5")) as api:
        began = next(step["turn"] for step in events("results/pilot/flash", "step") if step["levels_completed"])
        branch = {"from": "results/pilot", "level": 2}
        arms = {"same": {}, "off": {"agent": {"frames": "off"}}}
        run(**FLASH, limits={"actions": began + 1}, branch=branch, arms=arms, jobs=1, model=api.model("anthropic"))
    same, off = seen
    assert same.status["turn"] == off.status["turn"] == began
    assert all(view.fresh and "ACTION5 flashes the pads" in view.text for view in seen)
    assert "inspect" not in [tool["name"] for tool in off.tools]
    assert all("fresh context" in str(scores(f"results/run/{arm}")["notes"]) for arm in arms)


def test_the_first_request_of_a_branch_is_shown():
    pilot()
    shown = vista("prompt", "--config", write_config(**FLASH, branch={"from": "pilot", "level": 2})).out
    assert "The game is under way" in shown and "ACTION5 flashes the pads" in shown


def test_a_replay_goes_on_from_the_same_entry_of_its_trace():
    first = pilot()
    model = replaying(flash=actions("results/pilot/flash")[1:])
    run(**FLASH, branch={"from": "pilot", "turn": 2}, model=model)
    assert actions("results/run/flash") == actions("results/pilot/flash")
    assert (scores()["score"], scores()["usd"]) == (first["score"], 0)


def test_a_branch_of_a_branch_keeps_every_earlier_dollar_apart():
    with FakeApi(lambda _: play("ACTION5")) as api:
        for number, name in enumerate("abc"):
            branch = {"branch": {"from": "ab"[number - 1]}} if number else {}
            run(name, **FLASH, **branch, limits={"actions": 2 + 2 * number}, model=api.model("anthropic"))
    a, b, c = (scores(f"results/{name}") for name in "abc")
    assert (c["model_calls"], c["inherited_actions"], len(library.load("results/c").calls)) == (2, 4, 2)
    assert c["usd_inherited"] == pytest.approx(a["usd"] + b["usd"])


def test_the_cap_counts_only_new_calls_and_a_paused_branch_needs_no_source():
    first = pilot()
    with FakeApi(lambda _: play("ACTION5")) as api:
        limits = {"actions": first["actions"] + 6, "usd": 0.001}
        run(**FLASH, branch={"from": "pilot"}, limits=limits, model=api.model("anthropic"), status=3)
        assert first["usd"] > 0.001 and len(api.answered) == 1
        shutil.rmtree("results/pilot")
        vista("run", "run.yaml", "--set", "limits.usd=5")
    assert len(api.answered) == scores()["model_calls"] == 6


def test_inherited_actions_do_not_turn_a_miswired_server_into_a_score():
    first = pilot()
    with FakeApi(lambda _: Answer(text="<tool_call>play</tool_call>")) as api:
        run(**FLASH, branch={"from": "pilot"}, model=api.model("openai-compatible"), status=3)
    assert scores()["score"] is None
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(**FLASH, branch={"from": "pilot"}, limits={"actions": first["actions"] + 1}, model=api.model("openai"))
    assert (scores()["inherited_actions"], scores()["model_calls"]) == (first["actions"], 1)


def test_a_game_that_the_source_lacks_starts_from_its_opening():
    run("pilot", **FLASH, limits={"actions": 3})
    run(games=["flash", "maze"], limits={"actions": 5}, branch={"from": "pilot"})
    assert {each["game"]: each["inherited_actions"] for each in scores()["episodes"]} == {"flash": 3, "maze": 0}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"branch": {"from": "nowhere"}}, "is not a run"),
        ({"branch": {"from": "pilot", "level": 2}}, "never reached level 2"),
        ({"branch": {"from": "pilot", "turn": 4}}, "never reached turn 4"),
        ({"branch": {"from": "pilot"}, "agent": {"guides": "pilot"}}, "agent.guides must be set as it was"),
        ({"branch": {"from": "pilot"}, "seed": 1}, "another game"),
        ({"branch": {"from": "pilot"}, "limits": {"actions": 2}}, "limits.actions counts those too"),
    ],
)
def test_a_place_that_cannot_be_reached_is_refused_before_anything_is_played(config, words):
    run("pilot", **FLASH, limits={"actions": 3}, model=replaying(flash=[{"action": "ACTION5"}] * 3))
    assert words in run(**FLASH, **config, status=2).err
    assert not list(Path("results/run").glob("*/*"))
    assert words in vista("check", "--config", write_config(**FLASH, **config), status=1).out
