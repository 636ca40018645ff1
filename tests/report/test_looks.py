"""Whether frame memory was used, and the tables of tool calls and turns."""

import asyncio
import csv
import json
from pathlib import Path

import pytest

from tests.clients.test_mcp import stdio, win
from tests.results.test_stored import STORED
from tests.support import players
from tests.support.commands import ROOT, replaying, run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from tests.support.viewing import edit_log
from vista_cli import api as library

FLASH = players.play("ACTION5")  # each is an animation of three frames
SPOT = {"x": 0, "y": 0, "width": 64, "height": 64}
LOOKS = [
    (players.look({}), "present"),
    (players.look({"turn": 2, "frame": 2}), "present"),
    (players.look({"turn": 2}, {"frame": 0}), "animation"),
    (players.look({}, {"turn": 1}), "earlier"),
    (players.look({"turn": 9}), None),
    (players.call("read_pixels", views=[{"frame": 1, "rows": 1, "columns": 1}]), "animation"),
    (players.call("sheet", turn=2), "animation"),
    (players.call("sheet", turn=1, end_turn=2), "earlier"),
    (players.call("diff", from_turn=2), "present"),
    (players.call("diff", from_turn=2, to_turn=0), "earlier"),
    (players.call("track", region=SPOT), "earlier"),
    (players.call("find", region=SPOT), "present"),
    (players.call("find", region=SPOT, everywhere=True), "earlier"),
    (players.call("read_guide"), None),
]
OWN_TOOLS = '''
def ghost(frames, turn: int):
    """An earlier frame."""
    frames.count(0)
    return frames.get(turn) if turn else 1 / 0
'''


def play(*script, name="run", status=0, **agent):
    actions = sum(answer is FLASH for answer in script) + 1
    with FakeApi(players.in_order(*script, FLASH)) as api:
        run(
            name, games=["flash"], model=api.model("anthropic"), agent=agent, limits={"actions": actions}, status=status
        )
    return library.load(f"results/{name}")


def test_a_call_counts_by_the_oldest_frame_that_it_viewed_whether_or_not_its_log_says_which():
    rows = play(FLASH, FLASH, *(call for call, _ in LOOKS), search=True).tool_calls[2:-1]
    assert [row["look"] for row in rows] == [kind for _, kind in LOOKS]
    assert {row["turn"] for row in rows} == {2} and [row["tool"] for row in rows if row["error"]] == ["inspect"]
    entry = scores()
    assert (entry["looks"], entry["tool_errors"]) == ({"present": 4, "animation": 3, "earlier": 5}, {"inspect": 1})
    assert entry["episodes"][0]["looks"] == entry["looks"] and entry["looks_beyond_context"] == 0

    def as_an_older_release_wrote_it(log):
        for event in log:
            event.pop("look", None)
        for key in ("looks", "tool_errors", "looks_beyond_context"):
            del log[-1]["totals"][key]

    edit_log("results/run/flash", as_an_older_release_wrote_it)
    assert scores() == entry and library.load("results").tool_calls[2:-1] == rows
    vista("score", "results", "--verify")


@pytest.mark.parametrize(("rounds", "beyond"), [(0, [True, True, False]), (2, [True, False, False])])
def test_a_look_is_beyond_the_context_once_its_turn_has_been_dropped(rounds, beyond):
    looks = players.Answer([players.look({"turn": turn}).calls[0] for turn in (1, 2, 4)])
    rows = play(*[FLASH] * 4, looks, context="window", window_rounds=rounds).tool_calls
    assert [row["beyond_context"] for row in rows if row["look"]] == beyond
    assert scores()["looks_beyond_context"] == sum(beyond)
    assert f"Of the last, {sum(beyond)} reached a turn" in " ".join(vista("score", "results").out.split())


def test_a_users_tool_has_its_looks_and_its_errors():
    Path("own.py").write_text(OWN_TOOLS, encoding="utf-8")
    script = [FLASH, FLASH, *(players.call("ghost", turn=turn) for turn in (2, 1, 0, 0))]
    with FakeApi(players.in_order(*script, FLASH)) as api:
        config = {"games": ["flash"], "model": api.model("anthropic"), "limits": {"actions": 3}}
        for status in (3, 0):
            run(**config, agent={"tools": ["own.py:ghost"]}, status=status)
    assert scores()["looks"] == {"present": 1, "animation": 0, "earlier": 1}
    assert "ghost 4 (2 errors)" in vista("score", "results").out


def test_every_format_of_a_comparison_and_of_the_scores_has_the_looks():
    play(FLASH, players.look({"turn": 0}), players.look({"turn": 7}), name="a")
    play(FLASH, players.look({}), name="b")
    both = ("compare", "results/a", "results/b", "--format")
    compared = vista(*both, "json").json
    assert [compared["looks"][side]["earlier"] for side in "ab"] == [1, 0]
    assert compared["tool_errors"] == {"a": {"inspect": 1}, "b": {}}
    for format in ("table", "markdown", "latex"):
        assert all(words in vista(*both, format).out for words in ("looks at earlier turns", "errors of inspect"))
        assert "Looks: 1 at the present frame" in vista("score", "results", "--format", format).out
    assert next(csv.DictReader(vista(*both, "csv").out.splitlines()))["looks_present_b"] == "1"
    assert next(csv.DictReader(vista("score", "results/a", "--format", "csv").out.splitlines()))["looks_earlier"] == "1"


@pytest.mark.parametrize(("number", "earlier"), [(1, 0), (2, 1), (3, 0)])
def test_a_stored_run_has_its_looks(number, earlier):
    entry = scores(STORED / f"format-{number}")
    rows = library.load(STORED / f"format-{number}").tool_calls
    assert entry["looks"]["present"] == 1 and entry["looks"]["earlier"] == entry["looks_beyond_context"] == earlier
    assert sum(entry["looks"].values()) == sum(row["look"] is not None for row in rows)


def test_an_outside_clients_looks_are_counted():
    asyncio.run(win(stdio("--config", write_config(games=["flash"]))))
    assert scores()["looks"] == {"present": 0, "animation": 3, "earlier": 0} and scores()["looks_beyond_context"] == 0
    assert {(row["usd"], row["model_calls"]) for row in library.load("results").turns} == {(None, None)}
    edit_log("results/run/flash", lambda log: log[-1]["totals"]["looks"].update(earlier=1))
    assert scores()["looks_beyond_context"] is None and "is not known" in vista("score", "results").out


def test_the_turns_have_deaths_resets_idle_actions_and_levels():
    run(games=["maze"], model=replaying(maze=keys(1, 4, 4, 2, 2, 0, 4, 4, 2, 4, 4, 2, 4)))
    turns = library.load("results").turns

    def where(column):
        return [row["turn"] for row in turns if row[column]]

    assert [where(name) for name in ("no_effect", "death", "reset", "level_completed")] == [[1], [5], [6], [12]]
    assert [row["level"] for row in turns] == [1] * 13 + [2]
    assert [row["action"] for row in turns[:2]] == [None, "ACTION1"]


def test_the_tables_add_up_to_the_scores_and_a_branch_leaves_out_its_sources_calls():
    config = {
        "games": ["maze"],
        "agent": {"preset": "lean", "context_tokens": 6000},
        "seed": 6,
    }
    with FakeApi(players.chaotic) as api:
        run("pilot", **config, model=api.model("anthropic"), limits={"actions": 15})
        run(**config, model=api.model("anthropic"), limits={"actions": 40}, branch={"from": "pilot"})
    for name, inherited in (("pilot", 0), ("run", 15)):
        entry, results = scores(f"results/{name}"), library.load(f"results/{name}")
        last = results.turns[-1]
        assert (last["actions"], last["model_calls"]) == (entry["actions"], entry["model_calls"])
        assert last["usd"] == pytest.approx(entry["usd"]) and results.turns[inherited]["usd"] == 0
        assert len(results.tool_calls) == sum(entry["tools"].values())
    assert sum(row["turns_played"] for row in library.load("results/pilot").tool_calls) == 15


def test_the_model_played_run_mostly_looked_at_the_present_frame(arc_assets):
    folder = ROOT / "benchmarks/model_played/arc-agi-3"
    for path in sorted(folder.glob("*.json")):
        calls = json.loads(path.read_bytes())["calls"]
        with FakeApi(players.in_order(*(players.call(each["tool"], **each["arguments"]) for each in calls))) as api:
            model = [f"model.{key}={value}" for key, value in api.model("openai-compatible").items()]
            settings = [*model, f"assets={arc_assets}", f"games={path.stem}", f"name={path.stem}"]
            vista("run", "--config", folder / "config.yaml", *(word for each in settings for word in ("--set", each)))
    runs = library.load("results").runs
    assert [sum(row[f"looks_{kind}"] for row in runs) for kind in ("present", "animation", "earlier")] == [176, 4, 13]
