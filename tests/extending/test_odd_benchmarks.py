"""Plug-in benchmarks that keep the contract in ways that the built-in ones do not."""

import json
from typing import Annotated, ClassVar, Literal

import jsonschema
import numpy as np
import pytest
from pydantic import BaseModel, Field

from tests.support.commands import cut, events, replaying, run, scores, vista
from vista_cli import api
from vista_cli.environments import registry


class Walk(BaseModel):
    kind: Literal["walk"]
    steps: tuple[int, int]


class Say(BaseModel):
    kind: Literal["say"]
    title: dict[str, "Say"] = {}


class Move(api.Arguments):
    origin: int = Field(alias="from")
    note: str | None = "none given"
    deed: Annotated[Walk | Say, Field(discriminator="kind")]


class Echo(api.Game):
    roles = (api.Role(briefing="Do.", action=Move, controls="Do it."),)

    async def start(self):
        return api.Observation(frames=[api.Frame.from_rgb(np.zeros((8, 8, 3), np.uint8))])

    async def step(self, action):
        seen = {"origin": action.origin, "note": action.note, "kind": action.deed.kind}
        return api.Observation(frames=(await self.start()).frames, measures=seen)


class Odd(api.Benchmark):
    name = "odd"
    metric = "oddness"
    mean = "geometric"
    details: ClassVar = {}

    def catalog(self, assets, games):
        return api.Catalog([api.Task(id=name, game=name, version="1") for name in ("a", "b")], 2)

    def game(self, task, options, shared):
        return Echo()

    def outcome(self, task, turns):
        return api.Outcome(1.0 + len(turns), self.details)

    def task_score(self, task, repeats):
        return 3 * max(outcome.score for outcome in repeats)

    def breakdown(self, episodes):
        return {"count": len(episodes), "table": {"x": {"one": 1}, "y": {"two": None}}, "flat": {"z": 2}}


MOVES = [
    {"from": 1, "deed": {"kind": "walk", "steps": [1, 2]}},
    {"from": 2, "note": None, "deed": {"kind": "say", "title": {"of": {"kind": "say"}}}},
]


@pytest.fixture(autouse=True)
def odd(monkeypatch):
    monkeypatch.setattr(registry, "plug_ins", lambda: {"odd": f"{__name__}:Odd"})
    yield
    registry.get_benchmark.cache_clear()


def play(**config):
    return run(benchmark="odd", model=replaying(a=MOVES, b=MOVES[:1]), **config)


@pytest.mark.parametrize("preset", ["vista", "lean"])
def test_aliases_unions_and_nulls_reach_the_game_and_replay(preset):
    play(agent={"preset": preset})
    cut("results/run/a", len(events("results/run/a")) - 1)
    play(agent={"preset": preset})
    steps = events("results/run/a", "step")[1:]
    assert [step["action"] for step in steps] == MOVES
    assert [step["measures"]["note"] for step in steps] == ["none given", None]


def test_the_schema_is_whole_and_has_no_references():
    play()
    schema = events("results/run/a")[0]["tools"][0][0]["parameters"]
    assert "$ref" not in json.dumps(schema) and "$defs" not in json.dumps(schema)
    jsonschema.validate(MOVES[0], schema)
    jsonschema.validate({"from": 2, "deed": MOVES[1]["deed"]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"from": 1, "deed": {"kind": "walk", "steps": ["a", 2]}}, schema)


@pytest.mark.parametrize(
    "details",
    [
        {"levels": 3},
        {"levels": ["a"], "levels_completed": "all"},
        {"baseline_actions": 5, "level_actions": None},
        {"progress": "half", "raw_score": {"x": 1}, "score": "mine", "tokens": 3},
    ],
)
def test_any_details_can_be_reported(details, monkeypatch):
    monkeypatch.setattr(Odd, "details", details)
    play()
    assert "already finished" in play().err
    for form in ("table", "markdown", "csv"):
        vista("score", "results", "--verify", "--format", form)
    vista("view", "results", "--export", "site")
    assert [row["score"] for row in api.load("results").episodes] == [4, 3]


def uninstall(monkeypatch):
    monkeypatch.setattr(registry, "plug_ins", dict)
    registry.get_benchmark.cache_clear()


def test_a_finished_run_is_scored_without_its_plug_in(monkeypatch):
    play(arms={"x": {}, "y": {"agent": {"notes": False}}}, repeats=2)
    uninstall(monkeypatch)
    entry = scores("results/run/x")
    assert entry["score"] == pytest.approx((12 * 9) ** 0.5) and entry["breakdown"]["count"] == 4
    assert "oddness" in vista("compare", "results/run/x", "results/run/y").out
    assert scores("results/run/x/a")["score"] == pytest.approx(12)
    vista("view", "results", "--export", "site")
    vista("score", "results", "--verify")


def test_an_unfinished_run_has_no_score_without_its_plug_in(monkeypatch):
    play()
    cut("results/run/a", 4)
    uninstall(monkeypatch)
    entry = scores()
    assert (entry["complete"], entry["score"], entry["missing"]) == (False, None, 1)
