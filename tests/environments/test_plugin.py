"""The worked example of the docs, found through its entry point."""

import tomllib
from pathlib import Path

import pytest

from tests.support.commands import ROOT, replaying, run, scores, vista, write_config
from vista_cli import api

EXAMPLE = ROOT / "docs" / "plugin"


@pytest.fixture
def lake(monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    installed = Path("site", "vista_lake-0.1.0.dist-info").absolute()
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: vista-lake\nVersion: 0.1.0\n", encoding="utf-8")
    points = [
        f"[{group}]\n{n} = {target}" for group, named in project["entry-points"].items() for n, target in named.items()
    ]
    (installed / "entry_points.txt").write_text("\n".join(points), encoding="utf-8")
    monkeypatch.syspath_prepend(installed.parent)
    monkeypatch.syspath_prepend(EXAMPLE)
    return __import__("vista_lake")


def test_the_example_is_short_and_conforms(lake):
    assert len(Path(lake.__file__).read_text(encoding="utf-8").splitlines()) < 60
    assert api.conformance_faults(lake.Lakes()) == []
    vista("check", "--config", write_config(benchmark="lake"))


def test_the_example_plays_and_scores(lake):
    route = [{"action": move} for move in ("down", "down", "right", "right", "down", "right")]
    run(benchmark="lake", model=replaying(**{"4x4": route, "8x8": [*route[:4], {"action": "right"}]}))
    assert [(episode["end"], episode["score"]) for episode in scores()["episodes"]] == [("won", 100), ("lost", 0)]
    run("explored", benchmark="lake", agent={"preset": "lean"})
    assert scores("results/explored")["complete"]


def test_a_game_that_does_not_repeat_fails_the_checks(lake, monkeypatch):
    starts, start = iter(range(4)), lake.Lake.start

    async def elsewhere(self):
        await start(self)
        return self.observe(next(starts))

    monkeypatch.setattr(lake.Lake, "start", elsewhere)
    faults = api.conformance_faults(lake.Lakes())
    assert len(faults) == 2 and all("does not repeat" in fault for fault in faults)
