"""Episodes and runs that are copied in, or moved away with a link left behind."""

import shutil
from pathlib import Path

import pytest

from tests.support.commands import cut, events, replaying, run, scores, vista
from tests.support.fake_api import FakeApi
from tests.support.players import play
from tests.support.viewing import edit_log

SHORT = {"games": ["maze", "flash"], "limits": {"actions": 5}}


def copy_in(source, episode="flash"):
    shutil.rmtree(f"results/run/{episode}", ignore_errors=True)
    shutil.copytree(source, f"results/run/{episode}")


def move(path, target="elsewhere"):
    """With a relative link, which is the harder kind to move again."""
    Path(path).rename(target)
    Path(path).symlink_to(Path(*[".."] * (len(Path(path).parts) - 1), target))


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("other", "named"),
    [
        ({"seed": 1}, "seed (0 -> 1)"),
        ({"agent": {"frames": "off"}}, "agent.frames"),
        ({"limits": {"actions": 4}}, "limits"),
    ],
)
def test_an_episode_of_other_settings_is_neither_counted_nor_continued(other, named, finished):
    run(**SHORT)
    run("other", **SHORT | other)
    copy_in("results/other/flash")
    if not finished:
        cut("results/run/flash", 6)
    log = Path("results/run/flash/events.jsonl").read_bytes()
    assert scores()["score"] is None and named in vista("score", "results/run", "--verify", status=1).err
    shown = run(**SHORT, status=3)
    assert named in shown.out and "already finished" not in shown.err
    run("run", "--redo", "flash", **SHORT)
    assert Path("results/run/_redone/flash/001/events.jsonl").read_bytes() == log


def test_an_episode_of_another_trace_game_version_or_task_is_not_counted():
    run(games=["flash"], model=replaying(flash=[{"action": "ACTION5"}]))
    run("other", games=["flash", "maze"], model=replaying("more", flash=[], maze=[]))
    edit_log("results/run/flash", lambda log: log[0]["task"].update(version="0"))
    assert "the game's version" in scores()["episodes"][0]["cause"]
    copy_in("results/other/flash")
    assert "the trace" in scores()["episodes"][0]["cause"]
    copy_in("results/other/maze")
    assert "the log of maze" in scores()["episodes"][0]["cause"]


def test_an_episode_of_the_same_settings_counts_wherever_it_was_played():
    run(**SHORT | {"games": ["maze"]})
    run("other", **SHORT, jobs=1)
    copy_in("results/other/flash")
    assert "already finished" in run(**SHORT).err
    assert [episode["folder"] for episode in scores()["episodes"]] == ["maze", "flash"]
    assert scores()["score"] == scores("results/other")["score"]
    vista("score", "results/run", "--verify")


@pytest.mark.parametrize("moved", ["results/run/flash", "results/run/flash/events.jsonl", "results/run"])
def test_a_linked_episode_counts_against_the_cap_and_is_never_deleted(moved):
    with FakeApi(lambda _: play("ACTION5")) as api:
        config = {"games": ["flash"], "model": api.model("anthropic"), "limits": {"actions": 20, "usd": 0.03}}
        run(**config, status=3)
        calls, replies = len(api.answered), events("results/run/flash", "reply")
        move(moved)
        run(**config, status=3)
        assert "seed" in run(**config, seed=1, status=2).err
        run("run", "--redo", "results/run/flash", **config, status=3)
        assert len(api.answered) == calls and events("results/run/_redone/flash/001", "reply") == replies
        assert scores()["usd"] == pytest.approx(sum(reply["usd"] for reply in replies))


def test_a_link_that_leads_nowhere_stops_the_run_and_fails_the_gate():
    run(**SHORT)
    run("other", **SHORT)
    move("results/run/flash")
    move("results/other", "archive")
    shutil.rmtree("elsewhere")
    shutil.rmtree("archive")
    assert "which is missing" in run(**SHORT, status=2).err
    failures = vista("score", "results", "--min", 0, status=1).err
    assert "run is incomplete" in failures and "other is a link to" in failures


def test_a_gate_sees_a_linked_run_once():
    run("good", games=["lamps"])
    run("bad", games=["maze"], limits={"actions": 1})
    move("results/bad")
    Path("results/latest").symlink_to("good")
    Path("results/good/up").symlink_to("..")
    assert "bad scores 0.0000" in vista("score", "results", "--min", 0.001, status=1).err
    assert [entry["name"] for entry in vista("score", "results", "--format", "json").json["runs"]] == ["good", "bad"]


def test_a_paid_reply_that_lacks_only_its_newline_is_kept():
    with FakeApi(lambda _: play("ACTION5")) as api:
        config = {"games": ["flash"], "model": api.model("anthropic"), "limits": {"actions": 1}}
        run(**config)
        cut("results/run/flash", [event["type"] for event in events("results/run/flash")].index("reply") + 1)
        log = Path("results/run/flash/events.jsonl")
        log.write_bytes(log.read_bytes().rstrip())
        run(**config)
    assert len(api.answered) == 1
