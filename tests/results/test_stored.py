"""Results that a release wrote must open, whole, in every later one, and its paused runs must continue.

Never edit `stored/`; add a folder for each new format.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, run, scores, vista
from tests.support.fake_api import FakeApi
from vista_cli.results.events import FORMAT
from vista_cli.results.log import read_events

STORED = Path(__file__).with_name("stored")
KINDS_OF_EVENT = {1: 12, 2: 13, 3: 13}
PAUSED = {
    "games": ["maze", "flash"],
    "agent": {"context_tokens": 5000},
    "limits": {"actions": 40},
    "arms": {"vista": {}, "lean": {"agent": {"preset": "lean"}}},
}


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_run_opens_whole(number):
    folder = STORED / f"format-{number}"
    (then,) = json.loads((folder / "scores.json").read_bytes())["runs"]
    now = scores(folder)
    assert all(now[key] == then[key] for key in ("score", "complete", "actions", "tokens", "usd", "tools", "ends"))
    assert then["episodes"][0].items() <= now["episodes"][0].items()
    assert 0 < now["usd_discarded"] < now["usd"]
    assert len({event.type for event in read_events(folder / "flash")}) == KINDS_OF_EVENT[number]
    vista("score", folder, "--verify")
    vista("view", folder, "--export", "site")
    vista("export", folder / "flash", "--trace", "trace.json")
    assert len(json.loads(Path("trace.json").read_bytes())["actions"]) == then["actions"]


@pytest.fixture
def paused():
    return Path(shutil.copytree(STORED / "format-1-paused", "results/format-1-paused"))


def test_a_paused_run_of_format_1_finishes_with_no_call_paid_twice(paused):
    logs = {log: log.read_bytes() for log in paused.glob("*/*/events.jsonl")}
    assert {log.parts[-3] for log in logs if events(log.parent)[-1]["type"] == "stop"} == {"vista", "lean"}
    paid = [reply["raw"][0]["signature"].partition(":")[0] for log in logs for reply in events(log.parent, "reply")]
    with FakeApi(players.chaotic) as api:  # it refuses a history whose prompt, tools or turns have changed
        run(paused.name, **PAUSED, model=api.model("anthropic"))
    assert api.refusals == [] and paid and not set(paid) & set(api.answered)
    assert all(log.read_bytes().startswith(before) for log, before in logs.items())
    vista("score", paused, "--verify")
    for arm in PAUSED["arms"]:
        assert any(note.startswith("Versions were mixed: vista 0.1.0, ") for note in scores(paused / arm)["notes"])


@pytest.mark.parametrize("change", [{"agent": {}}, {"agent": {"context_tokens": 5000, "notes": False}}, {"seed": 1}])
def test_what_the_user_changes_in_a_run_of_format_1_is_refused(paused, change):
    with FakeApi(players.chaotic) as api:
        assert "Changed: " in run(paused.name, **PAUSED | change, model=api.model("anthropic"), status=2).err
