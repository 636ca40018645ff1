"""No fault of a client or its server becomes a score."""

import time
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from tests.support import players
from tests.support.client_api import ClientApi, allowance_headers, usage_limit
from tests.support.client_lab import one_stand_in
from tests.support.commands import events, run, scores, vista
from tests.support.fake_api import KEY
from tests.support.protocols import Answer, Refused
from vista_cli.clock import awake

EPISODE = "results/run/flash"
PLAY = players.play("ACTION5")


def answers(*queue):
    """Each in turn, and then plays. A function is called for its answer."""
    queue = list(queue)

    def player(view):
        answer = queue.pop(0) if queue else PLAY
        return answer() if callable(answer) else answer

    return player


def play(lab, api, actions=3, status=0, **model):
    return run(games=["flash"], model=api.model(lab.provider, **model), limits={"actions": actions}, status=status)


def killing(lab):
    def kill():
        for process in lab.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return PLAY

    return kill


def test_the_servers_faults_and_the_models_slips_cost_neither_the_context_nor_a_step(lab):
    slips = [
        Refused("Overloaded", 529, "overloaded_error"),
        Answer(text="Let me", stop="broken"),
        Answer(text="I give up."),
        Answer(text="So long a thought", stop="cut"),
        Answer([("!play", {"action": "ACTION5"})]),
        Answer([PLAY.calls[0], PLAY.calls[0]]),
        players.play("FLY"),
    ]
    with ClientApi(answers(PLAY, *slips)) as api:
        play(lab, api)
    assert [context["reason"] for context in events(EPISODE, "context")] == ["start"]
    assert [view.status["turn"] for view in api.views] == [0, *[1] * 8, 2]
    assert [failure["kind"] for failure in events(EPISODE, "failure")] == ["transient"] * 2
    assert [reply["stop"] for reply in events(EPISODE, "reply")] == ["done", "done", "cut", *["done"] * 5]
    assert "You called no tool" in api.views[4].text and "once in a reply" in api.views[7].text
    vista("score", "results", "--verify")


def test_a_call_in_a_reply_that_broke_off_is_not_played(lab, monkeypatch):
    monkeypatch.setattr("vista_cli.clients.codex_stream.CodexStream.unfinished_seconds", 2)
    with ClientApi(answers(PLAY, replace(PLAY, stop="broken"))) as api:
        play(lab, api, actions=2, api_key_env="TEST_KEY")
    assert [view.status["turn"] for view in api.views] == [0, 1, 1]
    assert [failure["usd"] > 0 for failure in events(EPISODE, "failure")] == [True]


def test_a_call_that_a_client_makes_by_itself_at_the_cap_is_stopped_and_charged(stand_in):
    with ClientApi(lambda _: Answer([("!Bash", {})])) as api:
        model = api.model("claude-code", api_key_env="TEST_KEY", price={"input": 0, "output": 20_000})  # $1 a call
        run(games=["flash"], model=model, limits={"usd": 0.5}, status=3)
    (failure,) = events(EPISODE, "failure")
    assert (failure["kind"], len(events(EPISODE, "reply"))) == ("dropped", 1) and failure["usd"] >= 1
    assert not stand_in.processes()


def test_a_silent_client_is_replaced(stand_in):
    held = players.Held(turn=1)

    def player(view):
        return PLAY if view.fresh else held(view)

    with ClientApi(player) as api:
        play(stand_in, api, actions=2, timeout_seconds=2)
        held.release.set()
    assert "gave no output" in events(EPISODE, "failure")[-1]["cause"] and scores()["ends"] == {"action_limit": 1}


@one_stand_in
def test_a_crashed_client_is_started_again_from_the_notes(lab):
    with ClientApi(answers(players.call("write_guide", content="Remember this."), PLAY, killing(lab))) as api:
        play(lab, api)
    assert api.views[3].fresh and "Remember this." in api.views[3].text and api.views[3].status["turn"] == 1
    assert "1 context ended with no checkpoint" in " ".join(scores()["notes"])


def test_a_client_that_keeps_crashing_pauses_its_episode_although_it_plays_in_between(stand_in):
    with ClientApi(answers(*[PLAY, killing(stand_in)] * 4)) as api:
        play(stand_in, api, actions=6, status=3)
        (episode,) = scores()["episodes"]
        assert (episode["end"], episode["actions"], episode["score"]) == ("paused", 4, None)
        assert "the client failed 4 times" in episode["cause"]
        play(stand_in, api, actions=6)


@pytest.mark.parametrize(("fault", "cause"), [("crash", "out of memory"), ("truncate", "tool's whole answer")])
def test_a_client_that_cannot_start_or_drops_images_earns_no_score(lab, fault, cause):
    lab.quirks(fault=fault)
    with ClientApi(answers()) as api:
        play(lab, api, actions=20, status=3)
    (episode,) = scores()["episodes"]
    assert (episode["end"], episode["score"]) == ("paused", None) and cause in episode["cause"]


def test_a_stall_before_any_action_is_a_wiring_fault_and_after_one_is_a_result(stand_in):
    silence = [Answer(text="I see no tools.")] * 10
    with ClientApi(answers(*silence, PLAY, *silence)) as api:
        assert "tool calls may not be getting through" in play(stand_in, api, status=3).err
        play(stand_in, api)
    assert scores()["ends"] == {"stalled": 1}


def test_a_refused_key_pauses_the_run_and_is_not_written_down(lab):
    with ClientApi(lambda _: Refused(f"Incorrect API key: {KEY}", 401, "authentication_error")) as api:
        stopped = play(lab, api, status=3, api_key_env="TEST_KEY")
    assert "login or key was refused" in stopped.err and KEY not in stopped.err + str(events(EPISODE))


def test_an_address_that_never_answers_pauses_the_run_at_once(lab):
    with ClientApi(answers()) as api:
        pass
    assert "cannot be reached" in play(lab, api, status=3, api_key_env="TEST_KEY", retry_minutes=0.2).err


def test_a_context_that_the_server_finds_too_long_is_handed_off(lab):
    message = "prompt is too long: 300000 tokens > 200000 maximum"
    too_long = Refused(message, body={"error": {"message": message, "code": "context_length_exceeded"}})
    with ClientApi(answers(PLAY, too_long)) as api:
        play(lab, api)
    assert [failure["kind"] for failure in events(EPISODE, "failure")] == ["too_large"] and api.views[2].fresh


@pytest.fixture
def days_pass(monkeypatch):
    """Each wait takes a day of the wall clock and of the episode's, and no real time. Gives what was on show."""
    shown, now = [], time.time

    async def wait(_, seconds, why):
        shown.append(why)

    monkeypatch.setattr("vista_cli.runner.supervisor.EpisodeSupervisor.wait", wait)
    monkeypatch.setattr("time.time", lambda: now() + len(shown) * 86_400)
    monkeypatch.setattr("vista_cli.results.log.awake", lambda: awake() + len(shown) * 86_400)
    return shown


def test_a_usage_limit_of_days_is_waited_out_in_the_same_context_and_is_not_play(lab, days_pass):
    limit = usage_limit(int(2.5 * 86_400))
    with ClientApi(answers(PLAY, limit)) as api:
        play(lab, api)
    resets = time.strftime("%a %H:%M", time.localtime(limit.body["error"]["resets_at"]))
    assert len(days_pass) == 3 and resets in days_pass[0]
    (episode,) = scores()["episodes"]
    assert (episode["end"], episode["handoffs"], len(api.views)) == ("action_limit", 0, 4)
    assert episode["seconds"] < 86_400


def test_extra_usage_past_the_plans_allowance_is_not_spent(lab, days_pass):
    days = []

    def player(view):
        days.append(len(days_pass))
        if len(days) == 1:
            api.headers = allowance_headers(int(time.time()) + 3600, extra=True)
        return PLAY

    with ClientApi(player) as api:
        play(lab, api, actions=4)
    assert days[2:] == [1, 1]  # the client tells of it only as it makes its next call
    paid = [reply["usd"] for reply in events(EPISODE, "reply")][lab.provider == "codex" : 2]
    assert scores()["usd"] - scores()["usd_unbilled"] == pytest.approx(sum(paid))


@pytest.mark.parametrize("lab", ["claude-code-stand_in", "claude-code-real"], indirect=True)
def test_a_model_that_bills_credits_from_its_first_call_stops_the_run(lab):
    headers = {"status": "allowed", "reset": int(time.time()) + 3600, "overage-in-use": "true"}
    with ClientApi(answers()) as api:
        api.headers = {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in headers.items()}
        assert "extra usage" in play(lab, api, actions=9, status=3).err
    entry = scores()
    assert len(api.views) <= 2 and entry["usd"] > 0
    assert (entry["usd_basis"], entry["usd_unbilled"]) == ("billed", 0)


def test_a_short_request_sent_as_a_test_has_a_client_of_its_own(stand_in):
    with ClientApi(answers(PLAY, PLAY, Answer(text="Hmm."), Refused("Not this."), PLAY)) as api:
        play(stand_in, api)
    refused, trial, again = api.views[3:6]
    assert trial.fresh and again.blocks[: len(refused.blocks)] == refused.blocks
    assert not any("billed to a key" in note for note in scores()["notes"]) and not stand_in.processes()


def test_a_doubt_about_images_that_a_client_cannot_settle_pauses_the_run(stand_in, monkeypatch):
    monkeypatch.setattr("vista_cli.agent.usage_check.UsageCheck._weigh_images", doubt)
    with ClientApi(answers()) as api:
        assert "images add no tokens" in play(stand_in, api, actions=12, status=3, timeout_seconds=2).err
    assert [context["reason"] for context in events(EPISODE, "context")] == ["start"]


def doubt(check, *_):
    check._doubtful_images += 1
