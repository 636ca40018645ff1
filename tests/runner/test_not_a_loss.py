"""Only the game, a limit or the model's own whole replies may end an episode for good."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.support import players
from tests.support.browser_games import gameworld_assets, needs_browser, press
from tests.support.commands import events, frames, run, scores, spawn, write_config
from tests.support.fake_api import PROVIDERS, FakeApi, pinging
from tests.support.players import call, in_order, play
from tests.support.protocols import Answer, Refused
from vista_cli.agent import calls
from vista_cli.harness.harness import Harness
from vista_cli.models import faults as policy
from vista_cli.models.providers.chat_completions import ChatCompletions
from vista_cli.runner.control import Control

pytestmark = pytest.mark.usefixtures("short_waits")
every_provider = pytest.mark.parametrize("provider", PROVIDERS)
FIRST_WAIT = policy.FIRST_WAIT
NOTHING = Answer(thinking=0, bare=True)
FLASH = {"games": ["flash"], "limits": {"actions": 4}}


def said(text, finish="stop", usage=None):
    """A Chat Completions stream that a gateway made up."""
    return lambda _: [{"choices": [{"delta": {"content": text}, "finish_reason": finish}], "usage": usage}]


@every_provider
def test_a_server_that_turns_to_empty_messages_pauses_the_run_and_changes_nothing(provider):
    config = {"games": ["maze"], "repeats": 8, "jobs": 1, "limits": {"actions": 5}}
    broken = True
    with FakeApi(lambda view: NOTHING if broken and len(api.views) > 3 else players.chaotic(view)) as api:
        assert "an empty message" in run(**config, model=api.model(provider), status=3).err
        assert (scores()["score"], scores()["ends"]) == (None, {"paused": 3, "pending": 5})
        broken = False
        run(**config, model=api.model(provider))
        run("calm", **config, model=api.model(provider))
    assert frames("results/run/maze") == frames("results/calm/maze")


@every_provider
def test_empty_replies_that_used_tokens_are_nudged_and_never_stall(provider):
    with FakeApi(lambda view: play("ACTION5") if view.fresh else Answer()) as api:
        assert "empty message" in run(**FLASH, model=api.model(provider), status=3).out
    assert scores()["ends"] == {"paused": 1} and "reply was empty" in api.views[-1].text


@pytest.mark.parametrize(
    "stream",
    [
        said("Slow down, please.", "throttled", {"prompt_tokens": 9, "completion_tokens": 9}),
        said("Slow down, please.", usage={"prompt_tokens": 0, "completion_tokens": 0}),
        said("Slow down, please."),
    ],
)
def test_a_fault_dressed_as_a_reply_pauses_with_the_servers_words(stream):
    with FakeApi(lambda _: play("ACTION5"), lambda view: None if view.fresh else stream) as api:
        assert "Slow down, please." in run(**FLASH, model=api.model("openai-compatible"), status=3).out
    assert (scores()["ends"], scores()["model_calls"]) == ({"paused": 1}, 1)


@pytest.mark.parametrize("answer", [Answer(text='<tool_call>{"name": "play"}</tool_call>'), call("functions.play")])
def test_a_stall_before_any_action_is_a_wiring_fault_that_can_be_put_right(answer):
    with FakeApi(lambda _: answer) as api:
        shown = run(jobs=1, limits={"actions": 3}, model=api.model("openai"), status=3)
        assert (answer.text or "functions.play") in shown.err
        assert scores()["ends"] == {"pending": 2, "paused": 1}
        usd, api.player = scores()["usd"], players.chaotic
        run(games=["maze"], limits={"actions": 3}, model=api.model("openai", effort="low"))
    assert scores()["ends"] == {"action_limit": 1} and scores()["usd"] > usd > 0
    assert len(events("results/run/_redone/maze/001", "reply")) >= 10


def test_one_game_that_the_model_never_acts_in_strands_no_other():
    def player(view):
        return play("ACTION5") if "ACTION5" in view.status["available"] else Answer(text="I cannot.")

    with FakeApi(player) as api:
        config = {"games": ["maze", "flash"], "jobs": 1, "limits": {"actions": 2}, "model": api.model("openai")}
        for status in (3, 3, 0):
            run(**config, status=status)
    assert [episode["end"] for episode in scores()["episodes"]] == ["stalled", "action_limit"]


def test_one_arms_actions_do_not_vouch_for_anothers_wiring():
    with FakeApi(lambda view: play("ACTION5") if len(view.tools) > 8 else Answer(text="play(5)")) as api:
        run(**FLASH, jobs=1, model=api.model("openai"), arms={"a": {}, "b": {"agent": {"notes": False}}}, status=3)
    assert scores("results/run/b")["ends"] == {"paused": 1}


@needs_browser
@pytest.mark.parametrize("answer", [Answer(text="press_key(ArrowRight)"), Answer(), NOTHING])
def test_a_fault_costs_no_step_in_a_game_where_a_missing_action_does(answer):
    config = {"benchmark": "gameworld", "assets": gameworld_assets(), "limits": {"actions": 12}}
    with FakeApi(lambda _: answer) as api:
        run(**config, model=api.model("openai"), status=3)
        api.player = lambda _: call("play", **press("ArrowRight"))
        run(**config, model=api.model("openai"))
    assert [step["action"] for step in events("results/run/01_01", "step")[1:]] == [press("ArrowRight")] * 12


def test_the_scores_give_the_share_of_dollars_that_bought_nothing():
    with FakeApi(in_order(Answer(stop="cut", thinking=4000), play("ACTION5"))) as api:
        run(games=["flash"], limits={"actions": 1}, model=api.model("anthropic"))
    wasted, used = (reply["usd"] for reply in events("results/run/flash", "reply"))
    assert scores()["usd_discarded"] == wasted
    assert any(note.startswith(f"{wasted / (wasted + used):.1%} of the dollars") for note in scores()["notes"])


@pytest.mark.parametrize(
    ("served", "named"),
    [("local-vlm-mini", True), ("other", True), ("lab/Local-VLM", False), ("local-vlm-2026-08-21", False)],
)
def test_the_scores_name_a_served_model_that_was_not_asked_for(served, named):
    with FakeApi(lambda _: play("ACTION5"), lambda _: lambda sent: [*sent, {"model": served}]) as api:
        run(**FLASH, model=api.model("openai-compatible"))
    assert any(f"used {served} (4 calls)" in note for note in scores()["notes"]) == named


@every_provider
def test_pings_are_not_output(provider):
    faults = [lambda sent: pinging(sent[:1])]
    with FakeApi(lambda _: play("ACTION5"), lambda _: faults.pop() if faults else None) as api:
        run(**FLASH, model=api.model(provider, timeout_seconds=1))
    assert "no output for model.timeout_seconds" in events("results/run/flash", "failure")[0]["cause"]


def test_a_slow_stream_with_output_outlasts_the_timeout():
    def slowly(sent):
        for _ in range(12):
            time.sleep(0.25)
            yield {"choices": [{"delta": {"reasoning": "hm"}}]}
        yield from sent

    with FakeApi(lambda _: play("ACTION5"), lambda _: slowly) as api:
        run(games=["flash"], limits={"actions": 1}, model=api.model("openai-compatible", timeout_seconds=2))
    assert events("results/run/flash", "failure") == []


def test_a_call_cannot_outlive_the_episodes_time_limit_or_end_it(monkeypatch):
    monkeypatch.setattr(calls, "OVERTIME_SECONDS", 0)
    with FakeApi(lambda _: play("ACTION5"), lambda _: lambda sent: pinging(sent[:1])) as api:
        shown = run(games=["flash"], limits={"hours": 0.0003}, model=api.model("anthropic"), status=3)
    assert "limits.hours" in shown.out and scores()["ends"] == {"paused": 1}


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_time_spent_suspended_is_not_play_and_times_no_call_out():
    player = players.Held(turn=1)
    with FakeApi(player) as api:
        config = write_config(**FLASH, model=api.model("openai", timeout_seconds=3))
        with spawn("run", "--config", config) as child:
            assert player.arrived.wait(60)
            child.send_signal(signal.SIGSTOP)
            time.sleep(4)
            child.send_signal(signal.SIGCONT)
            time.sleep(0.2)
            player.release.set()
            child.communicate()
    first, held, *_ = events("results/run/flash", "reply")
    assert held["t"] - first["t"] < 3 and events("results/run/flash", "failure") == []


def test_a_bug_in_our_parser_is_paid_for_once_and_leaves_its_traceback(monkeypatch):
    async def read(self, stream, received):
        async for _ in stream:
            received.output(400)
        return {}["missing"]

    monkeypatch.setattr(ChatCompletions, "read", read)
    with FakeApi(lambda _: play("ACTION5")) as api:
        shown = run(jobs=1, model=api.model("openai-compatible", price={"input": 1, "output": 1}), status=3)
    assert len(api.views) == 1 and scores()["usd"] > 0 and "maze/traceback.txt" in shown.err
    assert 'return {}["missing"]' in Path("results/run/maze/traceback.txt").read_text(encoding="utf-8")


def test_an_unexpected_exception_leaves_its_traceback(monkeypatch):
    monkeypatch.setattr(Harness, "opening", lambda *_: 1 / 0)
    assert "Traceback" not in run(**FLASH, status=3).err
    assert "1 / 0" in Path("results/run/flash/traceback.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (None, [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30], [0.5, 1, 2, 4, 8, 16, 32, 60, 60]),
        ({"retry-after": "90"}, [90] * 4, [90] * 4),
        ({"retry-after-ms": "10"}, [0.01, 0.01, 0.01, 2], [0.01, 0.01, 0.01, 4]),
    ],
)
def test_waits_double_and_obey_the_server(headers, least, most, monkeypatch):
    monkeypatch.setattr(policy, "FIRST_WAIT", FIRST_WAIT)
    waits = []

    async def sleep(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr(Control, "sleep", sleep)
    faults = [Refused("Busy.", 503, "overloaded_error", headers=headers)] * len(least)
    with FakeApi(lambda _: play("ACTION5"), lambda _: faults.pop() if faults else None) as api:
        run(**FLASH, model=api.model("anthropic"))
    assert all(low <= wait <= high for low, wait, high in zip(least, waits, most, strict=True))


def test_a_wait_is_really_waited():
    arrivals, faults = [], [Refused("Busy.", 429, "rate_limit_error", headers={"retry-after": "1"})]
    with FakeApi(
        lambda _: play("ACTION5"), lambda _: arrivals.append(time.monotonic()) or (faults or [None]).pop()
    ) as api:
        run(**FLASH, model=api.model("openai"))
    assert arrivals[1] - arrivals[0] >= 1


def test_an_empty_reply_to_the_request_for_a_checkpoint_is_asked_again_and_not_told_to_play():
    empty = [Answer(thinking=20)]

    def player(view):
        if not players.asked_for_checkpoint(view):
            return players.play("ACTION5")
        return empty.pop() if empty else players.call("save_checkpoint", working="Go on.")

    with FakeApi(player) as api:
        run(games=["flash"], agent={"context_tokens": 6000}, limits={"actions": 15}, model=api.model("anthropic"))
    reasons = {event["reason"] for event in events("results/run/flash", "context")}
    assert not empty and reasons == {"start", "checkpoint"}
