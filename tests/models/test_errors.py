"""Errors in the words of public bug reports, and errors in words that nobody has seen."""

import json

import pytest

from tests.support import players
from tests.support.commands import events, run, scores
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import call, play
from tests.support.protocols import Refused
from vista_cli.models.providers.server_errors import classify
from vista_cli.runner.control import Control

pytestmark = pytest.mark.usefixtures("short_waits")
every_provider = pytest.mark.parametrize("provider", PROVIDERS)
PAID = {"price": {"input": 5, "output": 25}}
QUOTA = "You exceeded your current quota, please check your plan and billing details."
VLLM = "The decoder prompt (length 9000) is longer than the maximum model length of 8192."
DASHSCOPE = "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"
ALLOWANCE = "Request too large for gpt-5.6-sol on tokens per min (TPM): Limit 30000, Requested 45000."


def mover(view):
    return call("save_checkpoint", working="") if players.asked_for_checkpoint(view) else play("ACTION5")


def replies_in(view):
    return sum(block.kind == "call" for block in view.blocks)


def in_turn(*faults):
    waiting = list(faults)
    return lambda _: waiting.pop(0) if waiting else None


def play_flash(api, provider="openai-compatible", actions=4, status=0, **keys):
    return run(games=["flash"], limits={"actions": actions}, model=api.model(provider, **PAID, **keys), status=status)


def failures():
    return events("results/run/flash", "failure")


def contexts():
    return [event["reason"] for event in events("results/run/flash", "context")]


def failed_response(code, message):
    error = {"code": code, "message": message}
    usage = {"input_tokens": 2000, "output_tokens": 0}
    ending = {"type": "response.failed", "response": {"status": "failed", "error": error, "usage": usage}}
    return lambda sent: [sent[0], {"type": "error", "error": error}, ending]


@pytest.fixture
def waits(monkeypatch):
    seconds = []

    async def sleep(self, wait):
        seconds.append(wait)

    monkeypatch.setattr(Control, "sleep", sleep)
    return seconds


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, "Input length 131393 exceeds the maximum allowed input length of 131040 tokens.", "too_large"),
        (400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", "too_large"),
        (400, "input length and max_tokens exceed context limit", "too_large"),
        (400, "Exceeded maximum number of images (50) allowed in the request.", "too_large"),
        (400, "request contains 52 images, exceeding the maximum of 50 allowed per request", "too_large"),
        (413, {"code": "rate_limit_exceeded", "message": ALLOWANCE}, "too_large"),
        (400, {"message": "Provider returned error", "metadata": {"raw": VLLM}}, "too_large"),
        (400, "max_tokens: integer above maximum value, expected a value <= 32768", "rejected"),
        (401, "Insufficient balance. Manage your billing here", "fatal"),
        (400, {"type": "budget_exceeded", "message": "Budget has been exceeded! Current cost: 10"}, "fatal"),
        (400, {"code": "Arrearage", "message": "Access denied"}, "fatal"),
        (429, "Your team has used all available credits or reached its monthly spending limit.", "fatal"),
        (429, {"code": "1113", "message": "余额不足或无可用资源包"}, "fatal"),
        (
            429,
            {"error": "INSUFFICIENT QUOTA", "message": "You exceeded your limit of concurrent requests."},
            "transient",
        ),
        (429, {"code": "insufficient_quota", "message": "Allocated quota exceeded."}, "transient"),
        (429, {"status": "RESOURCE_EXHAUSTED", "message": f"{QUOTA} Please retry in 34.07s."}, "transient"),
        (429, "Resource has been exhausted (e.g. check quota).", "transient"),
        (429, "Rate limit reached on requests per min. Add a payment method to raise your usage limits.", "transient"),
        (400, {"code": "Throttling.RateQuota", "message": "Requests throttling triggered."}, "transient"),
        (498, "Flex tier capacity exceeded", "transient"),
    ],
)
def test_what_other_servers_errors_mean(status, error, kind):
    assert classify(status, [{"error": error}]).kind == kind


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("Please try again in 1m2.5s.", 62.5),
        ("Please try again in 120ms.", 0.12),
        ("Please retry after 6 seconds.", 6),
        ({"details": [{"retryDelay": "34s"}]}, 34),
        ("Try again with 5 messages.", 0),
    ],
)
def test_a_wait_is_read_from_the_words(words, seconds):
    assert classify(429, {"error": words}).retry_after == pytest.approx(seconds)


def test_throttling_text_with_a_strange_ending_is_retried_for_nothing():
    def dressed(_):
        return [{"choices": [{"delta": {"content": "Too many requests."}, "finish_reason": "error_finish"}]}]

    with FakeApi(mover, in_turn(None, dressed, dressed)) as api:
        play_flash(api)
    assert [failure["usd"] for failure in failures()] == [0, 0] and scores()["model_calls"] == 4


@every_provider
@pytest.mark.parametrize(
    "body", ['{"error":"Unexpected endpoint or method. Returning 200 anyway"}', "<html>\nReturning 200 anyway</html>"]
)
def test_a_body_that_is_no_stream_stops_the_run_and_is_quoted(provider, body):
    with FakeApi(mover, lambda _: lambda _: [body]) as api:
        assert "Returning 200 anyway" in play_flash(api, provider, status=3).err
    assert (len(api.views), scores()["usd"]) == (1, 0)


def test_a_rate_limit_inside_the_stream_is_waited_for_and_not_charged(waits):
    limit = failed_response("rate_limit_exceeded", "Rate limit reached. Please try again in 2.512s.")
    with FakeApi(mover, in_turn(limit)) as api:
        play_flash(api, "openai")
    assert waits == [2.512] and failures()[0]["usd"] == 0


@pytest.mark.parametrize("code", ["invalid_prompt", "cyber_policy"])
def test_a_policy_flag_is_a_refusal(code):
    flag = failed_response(code, "This content was flagged.")
    with FakeApi(mover, in_turn(None, flag, lambda sent: flag(sent)[:-1])) as api:
        play_flash(api, "openai")
    replies = events("results/run/flash", "reply")
    assert [reply["stop"] for reply in replies[:4]] == ["done", "refused", "refused", "done"]
    assert replies[2]["usd"] == 0 and failures() == []


@pytest.mark.parametrize(
    ("provider", "fault"),
    [
        ("openai-compatible", Refused(VLLM)),
        ("openai-compatible", Refused(DASHSCOPE)),
        ("openai", failed_response("rate_limit_exceeded", ALLOWANCE)),
        *((provider, Refused("E4711: nope")) for provider in PROVIDERS),
        ("openai-compatible", Refused("E4711: nope", 500)),
        ("openai-compatible", lambda _: [{"error": "E4711: nope"}]),
        ("openai-compatible", lambda _: [{"choices": [{"delta": {}, "finish_reason": "stop"}]}]),
        ("openai-compatible", lambda _: [{"choices": [{"delta": {}, "finish_reason": "length"}]}]),
    ],
)
def test_a_long_history_that_fails_is_handed_off_whatever_the_wording(provider, fault):
    with FakeApi(mover, lambda view: fault if replies_in(view) > 7 else None) as api:
        play_flash(api, provider, actions=24)
    assert contexts()[:4] == ["start", "forced", "forced", "checkpoint"]
    assert any("2 requests too large" in note for note in scores()["notes"])


def test_the_short_request_is_paid_for_and_never_played():
    rejection, busy = Refused("E4711"), Refused("Busy.", 429)
    with FakeApi(mover, in_turn(None, None, rejection, busy, rejection)) as api:
        play_flash(api, "anthropic")
    assert contexts() == ["start"], "the rejection passed, so it costs no context"
    trial = api.bodies[5]
    assert (len(trial["messages"]), trial["max_tokens"], scores()["model_calls"]) == (1, 2048, 4)
    assert scores()["usd_discarded"] == failures()[-1]["usd"] > 0


def test_a_server_that_turns_to_rejecting_everything_pauses_the_run_and_costs_no_context():
    with FakeApi(mover, lambda _: Refused("E4711: nope") if len(api.views) > 3 else None) as api:
        config = {"games": ["flash"], "repeats": 3, "jobs": 1, "limits": {"actions": 5}, "model": api.model("openai")}
        assert "E4711: nope" in run(**config, status=3).err
        assert (scores()["ends"], len(api.refusals)) == ({"paused": 1, "pending": 2}, 2)
        api.fault = lambda _: None
        run(**config)
    assert contexts() == ["start"]


def test_a_rejection_that_every_episode_meets_pauses_each_and_keeps_its_paid_reply():
    with FakeApi(mover, lambda view: None if view.fresh else Refused(f"E4711, req_{len(api.views)}x")) as api:
        shown = run(games=["flash"], repeats=9, jobs=1, model=api.model("openai"), status=3)
    assert "E4711" in shown.err and scores()["ends"] == {"paused": 9}
    assert scores()["actions"] == len(api.answered) == 9


def test_a_rejection_that_other_episodes_got_past_strands_none():
    def fault(view):
        return Refused("E4711") if "ACTION5" in view.status["available"] and not view.fresh else None

    with FakeApi(lambda _: play("ACTION1"), fault) as api:
        run(games=["maze", "flash"], repeats=3, jobs=1, limits={"actions": 3}, model=api.model("openai"), status=3)
    assert scores()["ends"] == {"action_limit": 3, "paused": 3}


@every_provider
@pytest.mark.parametrize(
    "event",
    [{"type": "error", "error": {"novel": "E4711"}}, {"base_resp": {"status_msg": "E4711"}}, "data: {E4711\n\n"],
)
def test_an_unknown_event_is_quoted_and_neither_charged_nor_retried_for_long(provider, event):
    with FakeApi(mover, lambda _: lambda _: [event]) as api:
        assert "E4711" in play_flash(api, provider, status=3).out
    assert (len(api.views), scores()["usd"], scores()["score"]) == (6, 0, None)


def test_a_call_that_is_announced_and_missing_is_not_the_models_mistake():
    with FakeApi(mover, in_turn(None, lambda sent: [*sent[:3], *sent[-2:]])) as api:
        play_flash(api)
    assert scores()["model_calls"] == 4 and failures()[0]["usd"] > 0


def test_an_empty_balance_pauses_at_once():
    empty = Refused("", 429, body={"error": {"code": "1113", "message": "Insufficient balance. Please recharge."}})
    with FakeApi(mover, in_turn(None, empty)) as api:
        assert "run out" in play_flash(api, status=3).err
    assert len(api.views) == 2


@pytest.mark.parametrize(("times", "status"), [(8, 0), (9, 3)])
def test_a_quota_is_waited_for_as_long_as_one_by_the_minute_could_last(times, status, waits, monkeypatch):
    monkeypatch.setattr("vista_cli.models.faults.FIRST_WAIT", 0.5)
    with FakeApi(mover, in_turn(None, *[Refused(QUOTA, 429, "insufficient_quota")] * times)) as api:
        shown = play_flash(api, status=status)
    assert 60 < sum(waits) < 200 and ("1 of 1 episode" in shown.err) == (status == 0)


def test_a_cause_that_a_router_hides_is_shown():
    raw = json.dumps({"error": {"message": "Function calling is not enabled"}})
    hidden = Refused("", body={"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}})
    with FakeApi(mover, lambda _: hidden) as api:
        assert "Function calling is not enabled" in play_flash(api, status=3).err
