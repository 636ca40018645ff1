import errno
import json
import os
import random
import shutil
import signal
from pathlib import Path

import pytest

from tests.support import players
from tests.support.browser_games import needs_browser
from tests.support.commands import cut, events, frames, replaying, run, scores, spawn, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.killing import configs_to_kill, played, survives_kills
from tests.support.players import play
from vista_cli.environments.practice.games import Maze
from vista_cli.results.pictures import Pictures

SHORT = {"games": ["flash"], "limits": {"actions": 12}}


@pytest.mark.parametrize(
    ("provider", "agent"),
    [
        ("anthropic", {"context_tokens": 4500}),
        ("openai", {"preset": "lean", "context_tokens": 3000}),
        ("openai-compatible", {"context": "window", "window_rounds": 1, "frames": "off"}),
    ],
)
def test_from_any_line_of_the_log_the_same_requests_follow(provider, agent):
    with FakeApi(players.chaotic) as api:
        config = {"games": ["flash"], "limits": {"actions": 9}, "model": api.model(provider), "agent": agent}
        run(**config)
        requests, log, expected = list(api.bodies), events("results/run/flash"), played("results/run")
        assert len(events("results/run/flash", "context")) > 1
        shutil.copytree("results", "whole")
        for lines in range(len(log)):
            shutil.copytree("whole", "results", dirs_exist_ok=True)
            cut("results/run/flash", lines, b'{"type":"reply","text":"hal' * (lines % 2))
            api.bodies.clear()
            run(**config)
            assert api.bodies == requests[sum(event["type"] == "reply" for event in log[:lines]) :], lines
            assert played("results/run") == expected, lines


@pytest.mark.parametrize(
    ("name", "provider"),
    [
        ("grid", "anthropic"),
        ("grid with plans", "openai"),
        pytest.param("ai-gamestore", "openai-compatible", marks=needs_browser),
        pytest.param("gameworld", "openai", marks=needs_browser),
    ],
)
def test_a_run_survives_kills(name, provider):
    assert survives_kills(configs_to_kill()[name], provider, random.Random(name), kills=3) >= 2


@pytest.mark.parametrize("player", ["explorer", "replay"])
def test_the_keyless_players_continue_exactly(player):
    actions = [{"action": f"ACTION{number}"} for number in random.Random(0).choices(range(1, 8), k=60)]
    model = replaying(flash=actions) if player == "replay" else {}
    config = {"games": ["flash"], "model": model, "agent": {"context_tokens": 6000}}
    run(**config)
    expected = played("results/run")
    for lines in (70, 41, 20):
        cut("results/run/flash", lines)
        run(**config)
        assert played("results/run") == expected


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("signals", [1, 2])
def test_an_interrupt_lets_the_call_in_flight_finish_and_a_second_drops_it(signals):
    player = players.Held(turn=3)
    with FakeApi(player) as api:
        with spawn("run", "--config", write_config(**SHORT, model=api.model("anthropic"))) as child:
            assert player.arrived.wait(60)
            child.send_signal(signal.SIGINT)
            assert "Stopping" in child.stderr.readline()
            player.release.set() if signals == 1 else child.send_signal(signal.SIGINT)
            assert "Traceback" not in child.communicate()[1] and child.returncode == 130
        player.release.set()
        entry = scores()
        assert (entry["ends"], entry["actions"], entry["usd_estimated"] > 0) == (
            {"interrupted": 1},
            5 - signals,
            signals == 2,
        )
        vista("run", "--config", "run.yaml")
    assert scores()["model_calls"] == 12


def test_a_full_disk_stops_the_run_and_loses_nothing(monkeypatch):
    write = Pictures.write

    def failing(self, path, png):
        write(self, path, png[:10] if "000005-001" in path else png)
        if "000005-001" in path:
            raise OSError(errno.ENOSPC, "No space left on device")

    with FakeApi(lambda _: play("ACTION5")) as api:
        config = {"games": ["flash"], "limits": {"actions": 8}, "model": api.model("openai")}
        with monkeypatch.context() as patch:
            patch.setattr(Pictures, "write", failing)
            assert "No space left" in run(**config, status=3).err
        run(**config)
    assert len(api.answered) == 8
    vista("score", "results", "--verify")


@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX file size limit")
def test_a_log_that_cannot_grow_stops_the_run_in_the_middle_of_a_line():
    import resource

    path = write_config(games=["maze"], limits={"actions": 80})
    with spawn(
        "run", "--config", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000,) * 2)
    ) as child:
        assert "cannot be written" in child.communicate()[1] and child.returncode == 3
    assert not Path("results/run/maze/events.jsonl").read_bytes().endswith(b"\n")
    vista("run", "--config", path)
    run("calm", games=["maze"], limits={"actions": 80})
    assert played("results/run") == played("results/calm")


def test_no_call_is_paid_for_that_the_disk_could_not_hold(monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with FakeApi(players.chaotic) as api:
        assert "disk is too full" in run(**SHORT, model=api.model("anthropic"), status=3).err
    assert api.views == []


def test_lost_files_are_drawn_again_or_lead_to_a_fresh_context():
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(**SHORT, model=api.model("anthropic"))
        expected = frames("results/run/flash")
        cut("results/run/flash", 19)
        Path("results/run/flash/frames/000002-001.png").write_bytes(b"")
        shutil.rmtree("results/run/flash/images")
        run(**SHORT, model=api.model("anthropic"))
    assert frames("results/run/flash") == expected and api.refusals == []
    assert [event["reason"] for event in events("results/run/flash", "context")] == ["start", "forced"]


def test_a_game_that_replays_differently_is_named_kept_and_can_be_redone(monkeypatch):
    with FakeApi(lambda _: play("ACTION4")) as api:
        config = {"games": ["maze"], "limits": {"actions": 6}, "model": api.model("anthropic")}
        run(**config)
        cut("results/run/maze", 15)
        kept, usd, calls = Path("results/run/maze/events.jsonl").read_bytes(), scores()["usd"], len(api.answered)
        monkeypatch.setattr(Maze, "MAPS", [[row.replace("#@..#", "#@.#.") for row in Maze.MAPS[0]], *Maze.MAPS[1:]])
        assert "no longer replays the same: at turn 0" in run(**config, status=3).out
        assert len(api.answered) == calls
        assert "Did you mean maze" in run("run", "--redo", "mace", **config, status=2).err
        assert "Redone: maze" in run("run", "--redo", "results/run/maze", **config).out
    assert Path("results/run/_redone/maze/001/events.jsonl").read_bytes().startswith(kept)
    assert scores()["usd"] == pytest.approx(usd + sum(event["usd"] for event in events("results/run/maze", "reply")))
    assert len(vista("score", "results", "--format", "json").json["runs"]) == 1


def test_a_damaged_log_is_kept_and_does_not_stop_the_others():
    config = {"games": ["lamps", "flash"], "limits": {"actions": 9}}
    run(**config)
    cut("results/run/lamps", 8)
    cut("results/run/flash", 8, b"garbage\n")
    damaged = Path("results/run/flash/events.jsonl").read_bytes()
    assert "line 9" in run(**config, status=3).out
    assert Path("results/run/flash/events.jsonl").read_bytes() == damaged
    assert [episode["end"] for episode in scores()["episodes"]] == ["action_limit", "error"]


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_a_lost_terminal_loses_no_paid_call():
    player = players.Held()
    with FakeApi(player) as api, spawn("run", "--config", write_config(**SHORT, model=api.model("openai"))) as child:
        assert player.arrived.wait(60)
        child.stdout.close()
        child.send_signal(signal.SIGHUP)
        assert "Stopping" in child.stderr.readline()
        child.stderr.close()
        player.release.set()
        assert child.wait() == 130
    (saved,) = json.loads(Path("results/run/scores.json").read_bytes())["runs"]
    assert (saved["ends"], saved["actions"], saved["usd_estimated"]) == ({"interrupted": 1}, 1, 0)
