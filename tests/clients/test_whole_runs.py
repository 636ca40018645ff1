"""Whole runs through Claude Code and Codex."""

import json
import signal
import threading
from pathlib import Path

import pytest

from tests.support import players
from tests.support.client_api import OUTPUT_TOKENS, ClientApi, usage_limit
from tests.support.client_lab import LOGIN, one_stand_in
from tests.support.commands import events, run, scores, spawn, vista, write_config
from tests.support.own_games import keys, own_game
from tests.support.ray_cluster import until

PRICE = {"input": 10, "output": 100}


def tracing(trace_of):
    """Plays the trace's action for the turn that it is shown, so it carries on in any context."""

    def player(view):
        if players.asked_for_checkpoint(view):
            return players.call("save_checkpoint", working=f"Saved at turn {view.status['turn']}.")
        action = dict(trace_of(view.status)[view.status["turn"]])
        return players.play(**action | {axis: action[axis] * 8 + 4 for axis in "xy" if axis in action})

    return player


@pytest.fixture
def two_games(lab, request):
    """The config's keys, and a model that wins."""
    if not lab.real:
        own_game("own1", baselines=(12, 12))
        trace = keys(*[2] * 11, 1) * 2
        return own_game("own2", baselines=(12, 12)) | {"agent": {"context_tokens": 6000}}, tracing(lambda _: trace)
    folder, traces = request.getfixturevalue("shared_data") / "arc-traces", {}
    for game in ("ft09", "lp85"):
        trace = json.loads(next(folder.glob(f"{game}-*")).read_bytes())
        traces[trace["expected"]["levels_completed"]] = trace["actions"]
    config = {"benchmark": "arc-agi-3", "assets": str(request.getfixturevalue("arc_assets")), "games": ["ft09", "lp85"]}
    return config | {"agent": {"context_tokens": 20_000}}, tracing(lambda status: traces[status["levels"]])


def test_two_games_are_won_side_by_side_across_a_hand_off_a_kill_and_a_usage_limit(lab, two_games):
    config, winner = two_games
    both_playing, killed, limits = threading.Barrier(3), threading.Event(), []

    def player(view):
        turn = view.status["turn"]
        if turn == 3 and not killed.is_set():
            both_playing.wait(60)
            killed.wait(60)
        if turn == 5 and not limits:
            limits.append(usage_limit(2))
            return limits[0]
        return winner(view)

    with ClientApi(player) as api:
        path = write_config(**config, model=api.model(lab.provider, price=PRICE), limits={"usd": 0.001})
        with spawn("run", "--config", path) as first:
            try:
                both_playing.wait(60)
                assert len({process.cwd() for process in lab.processes()}) == 2
            finally:
                first.kill()
        until(lambda: not lab.processes() and not list(lab.scratch.glob("vista-client-*")), "the clients to end")
        killed.set()
        second = vista("run", "--config", path)
    assert not lab.processes() and set(api.keys) == {LOGIN}
    assert "usage limit is reached; it resets" in second.err

    entry = scores()
    assert (entry["score"], entry["ends"], entry["usd_basis"]) == (100, {"won": 2}, "api_equivalent")
    assert "2 contexts ended with no checkpoint" in " ".join(entry["notes"])
    assert entry["versions"][lab.provider] in entry["notes"][0]
    assert entry["tokens"]["output"] == OUTPUT_TOKENS * entry["model_calls"] == OUTPUT_TOKENS * (len(api.views) - 3)
    assert entry["usd"] == pytest.approx((entry["tokens"]["input"] * 10 + entry["tokens"]["output"] * 100) / 1e6)
    assert max(api.prompts) <= config["agent"]["context_tokens"]
    assert any(view.fresh and "Saved at turn" in view.text for view in api.views)
    for episode in entry["episodes"]:
        folder = Path("results/run", episode["folder"])
        reasons = [context["reason"] for context in events(folder, "context")]
        assert reasons[:2] == ["start", "forced"] and set(reasons[2:]) == {"checkpoint"}
        order = [event["type"] for event in events(folder) if event["type"] in ("reply", "step", "result")]
        assert order[:7] == ["step", *["reply", "step", "result"] * 2]
        reply = events(folder, "reply")[0]
        assert (reply["text"][:8], reply["thinking"], reply["served"]["model"]) == (
            "I expect",
            "Thinking.",
            entry["model"],
        )
    vista("score", "results", "--verify")


@one_stand_in
def test_ctrl_c_keeps_the_reply_in_flight_and_leaves_no_client(lab):
    held = players.Held(turn=1)
    with ClientApi(held) as api:
        path = write_config(games=["flash"], model=api.model(lab.provider))
        with spawn("run", "--config", path) as command:
            try:
                assert held.arrived.wait(60)
                command.send_signal(signal.SIGINT)
                until(lambda: "Stopping" in command.stderr.readline(), "the run to notice")
                held.release.set()
                assert command.wait(60) == 130
            finally:
                command.kill()
    assert not lab.processes() and not list(lab.scratch.glob("vista-client-*"))
    assert len(api.views) == len(events("results/run/flash", "reply")) == scores()["actions"] == 2


def test_ctrl_c_ends_a_wait_for_a_usage_limit(stand_in):
    with ClientApi(lambda _: usage_limit(86_400)) as api:
        path = write_config(games=["flash"], model=api.model("claude-code"))
        with spawn("run", "--config", path) as command:
            try:
                assert any("it resets" in line for line in command.stderr)
                command.send_signal(signal.SIGINT)
                assert command.wait(60) == 130
            finally:
                command.kill()
    assert (len(api.views), scores()["ends"], stand_in.processes()) == (1, {"interrupted": 1}, [])


@one_stand_in
def test_a_game_is_won_by_looking_back_at_its_frames(lab):
    with ClientApi(players.scripted(players.flash)) as api:
        run(games=["flash"], model=api.model(lab.provider))
    entry = scores()
    assert entry["score"] == 100 and entry["usd"] > 0 and entry["tokens"]["input"] == sum(api.prompts)
