"""Results that a release wrote must open, whole, in every later one. Never edit `stored/`; add a folder a format."""

import json
from pathlib import Path

import pytest

from tests.support.commands import scores, vista
from vista_cli.results.events import FORMAT
from vista_cli.results.log import read_events

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_run_opens_whole(number):
    folder = STORED / f"format-{number}"
    (then,) = json.loads((folder / "scores.json").read_bytes())["runs"]
    now = scores(folder)
    assert all(now[key] == then[key] for key in ("score", "complete", "actions", "tokens", "usd", "tools", "ends"))
    assert then["episodes"][0].items() <= now["episodes"][0].items()
    assert len({event.type for event in read_events(folder / "flash")}) == 12
    vista("score", folder, "--verify")
    vista("view", folder, "--export", "site")
    vista("export", folder / "flash", "--trace", "trace.json")
    assert len(json.loads(Path("trace.json").read_bytes())["actions"]) == then["actions"]
