"""What may and may not change between two commands on one run."""

import json
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import replaying, run, scores, spawn, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.players import play
from vista_cli.runner import folder

SHORT = {"games": ["flash"], "limits": {"actions": 12}}


def test_more_games_repeats_and_arms_leave_finished_episodes_untouched():
    def snapshot():
        return {path: path.stat().st_mtime_ns for path in Path("results/run/a/flash").rglob("*")}

    run(**SHORT, arms={"a": {}})
    before = snapshot()
    more = {"games": ["flash", "lamps"], "repeats": 2, "jobs": 1, "limits": {"actions": 12, "usd": 3}}
    run(**more, arms={"a": {}, "b": {"agent": {"frames": "off"}}})
    assert snapshot() == before
    runs = json.loads(Path("results/run/scores.json").read_text(encoding="utf-8"))["runs"]
    assert [(entry["arm"], len(entry["episodes"])) for entry in runs] == [("a", 4), ("b", 4)]


@pytest.mark.parametrize(
    "change",
    [
        "limits.actions=13",
        "limits.hours=1",
        "agent.frames=off",
        "agent.notes=off",
        "seed=1",
        "games=lamps",
        "repeats=1",
    ],
)
def test_a_change_of_meaning_is_refused_by_key(change):
    run(**SHORT, repeats=2)
    before = {path: path.read_bytes() for path in Path("results").rglob("*.json*")}
    assert change.partition("=")[0] in run("run", "--set", change, **SHORT, repeats=2, status=2).err
    assert {path: path.read_bytes() for path in Path("results").rglob("*.json*")} == before


def test_another_model_or_trace_is_refused():
    run(**SHORT, model=replaying(flash=[{"action": "ACTION5"}]))
    assert "model.provider" in run(**SHORT, status=2).err
    assert "the trace of flash" in run(**SHORT, model=replaying(flash=[{"action": "ACTION1"}]), status=2).err


def test_two_processes_cannot_write_one_run():
    player = players.Held()
    with FakeApi(player) as api, spawn("run", "--config", write_config(**SHORT, model=api.model("openai"))) as child:
        assert player.arrived.wait(60)
        try:
            assert "Another process" in vista("run", "--config", "run.yaml", status=2).err
            assert scores()["ends"] == {"running": 1}
        finally:
            player.release.set()
        child.communicate()
    assert child.returncode == 0 and scores()["model_calls"] == 12


def test_a_finished_run_keeps_what_played_it_and_a_grown_one_names_both_versions(monkeypatch):
    with FakeApi(lambda _: play("ACTION5")) as first, FakeApi(lambda _: play("ACTION5")) as second:
        run(**SHORT, model=first.model("openai"))
        before, version = Path("results/run/run.json").read_bytes(), scores()["versions"]["vista"]
        monkeypatch.setattr(folder, "__version__", "9.9")
        assert "already finished" in run(**SHORT, model=first.model("openai")).err
        refused = run(**SHORT, model=second.model("openai"), status=2)
        assert "another model.base_url" in refused.err and refused.out == ""
        assert Path("results/run/run.json").read_bytes() == before
        run(**SHORT, model=second.model("openai"), repeats=2)
    assert scores()["versions"]["vista"] == f"{version}, 9.9"
    assert "Played at more than one model.base_url." in scores()["notes"]


def test_a_folder_of_the_users_own_is_not_overwritten():
    Path("results/run").mkdir(parents=True)
    Path("results/run/config.yaml").write_text("# mine", encoding="utf-8")
    assert "has no run.json" in run(**SHORT, status=2).err
    assert Path("results/run/config.yaml").read_text(encoding="utf-8") == "# mine"


def test_arms_can_be_added_to_a_run_but_not_all_taken_away():
    run(**SHORT)
    run(**SHORT, arms={"off": {"agent": {"notes": False}}})
    assert "agent.notes" in vista("compare", "results/run", "results/run/off").out
    assert "Unlike the preset: agent.notes off." in scores("results/run/off")["notes"]
    run("armed", **SHORT, arms={"a": {}})
    assert "holds a run with arms" in run("armed", **SHORT, status=2).err
