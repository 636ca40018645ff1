"""Outages, refusals by the server, and the spending cap."""

import random
import socket
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, frames, run, scores, vista, write_config
from tests.support.fake_api import FAULTS, KEY, PROVIDERS, FakeApi
from tests.support.players import call, in_order, play
from tests.support.protocols import Chat, Refused
from vista_cli.config.model_section import ModelConfig
from vista_cli.models.prices import pricing_for
from vista_cli.models.providers.server_errors import classify
from vista_cli.results.totals import Usage

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


pytestmark = pytest.mark.usefixtures("short_waits")


def report_usage(monkeypatch, usage):
    def stream(*arguments, real=Chat.stream):
        *events, last = real(*arguments)
        return [*events, last | {"usage": last["usage"] | usage}]

    monkeypatch.setattr(Chat, "stream", stream)


def everything_written():
    return b"".join(path.read_bytes() for path in Path("results").rglob("*") if path.is_file())


@every_provider
def test_a_third_of_requests_failing_changes_nothing(provider):
    rng, used = random.Random(1), []

    def fault(_):
        if rng.random() < 1 / 3:
            used.append(FAULTS[len(used) % len(FAULTS)])
            return used[-1]
        return None

    config = {"games": ["maze"], "limits": {"actions": 20}, "agent": {"context_tokens": 8000}}
    with FakeApi(players.chaotic) as calm, FakeApi(players.chaotic, fault) as stormy:
        run("calm", model=calm.model(provider), **config)
        shown = run("stormy", model=stormy.model(provider, timeout_seconds=1), **config)
    assert set(used) == set(FAULTS)
    assert list(dict.fromkeys(stormy.answered)) == calm.answered
    assert frames("results/stormy/maze") == frames("results/calm/maze")
    assert scores("results/stormy")["score"] == scores("results/calm")["score"]
    assert "retry 1 in" in shown.err


def test_a_stream_that_breaks_is_charged_and_a_refused_request_is_not():
    faults = ["429", "early_end", None]
    with FakeApi(in_order(play("ACTION5")), lambda _: faults.pop(0)) as api:
        run(games=["flash"], model=api.model("anthropic"), limits={"actions": 1})
    refused, broken = events("results/run/flash", "failure")
    assert refused["usd"] == 0 < broken["usd"] == scores()["usd_estimated"]


def test_an_outage_pauses_is_not_a_loss_and_takes_no_time_from_the_episode():
    down = True
    with FakeApi(players.chaotic, lambda view: "500" if down and not view.fresh else None) as api:
        config = {"games": ["maze"], "model": api.model("openai", retry_minutes=0.02), "limits": {"actions": 4}}
        began = time.monotonic()
        assert "retry_minutes" in run(**config, status=3).out
        waited, entry = time.monotonic() - began, scores()
        assert (entry["score"], entry["complete"], entry["ends"]) == (None, False, {"paused": 1})
        log = events("results/run/maze")
        assert log[-1]["t"] - next(event["t"] for event in log if event["type"] == "failure") < waited / 2
        down = False
        run(**config)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": "7"}, 7), ({"retry-after-ms": "250", "retry-after": "1"}, 0.25), ({"retry-after": "soon"}, 0)],
)
def test_the_servers_wait_is_read(headers, seconds):
    assert classify(429, {"error": {"message": "slow down"}}, headers).retry_after == seconds
    assert classify(503, "", {"retry-after": formatdate(time.time() + 600, usegmt=True)}).retry_after > 500


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "fatal"),
        (400, {"message": "Your credit balance is too low"}, "fatal"),
        (400, {"message": "You have reached your specified API usage limits"}, "fatal"),
        (429, {"message": "Rate limit reached for tokens per min"}, "transient"),
        (429, {"message": "Too many tokens, please wait before trying again."}, "transient"),
        (400, {"code": "context_length_exceeded"}, "too_large"),
        (400, {"message": "At most 4 image(s) may be provided in one request."}, "too_large"),
        (400, {"message": "the request exceeds the available context size"}, "too_large"),
        (400, {"details": {"error_code": "organization_on_hold"}}, "fatal"),
        (None, {"code": 402, "message": "Add funds"}, "fatal"),
        (None, {"code": 400, "message": "Bad parameter"}, "rejected"),
        (None, {"code": 429, "message": "Too many tokens, please wait"}, "transient"),
        (403, {"message": "Your input was flagged by moderation"}, "objection"),
        (500, {"message": "Context size has been exceeded."}, "crowded"),
        (504, {"message": "The request took too long"}, "transient"),
        (200, {"type": "overloaded_error"}, "transient"),
        (None, {"code": "invalid_image"}, "rejected"),
        (400, {"message": "unknown parameter"}, "rejected"),
    ],
)
def test_what_an_error_means(status, error, kind):
    assert classify(status, {"error": error}).kind == kind


@every_provider
@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (Refused("no such model", 404, "not_found_error"), "not known"),
        (Refused("You exceeded your current quota", 429, "insufficient_quota"), "run out"),
        (Refused("effort is not supported"), "effort is not supported"),
    ],
)
def test_a_fault_that_every_episode_would_meet_stops_the_run_at_once(provider, refusal, cause):
    with FakeApi(players.chaotic, lambda _: refusal) as api:
        finished = run(jobs=1, model=api.model(provider), status=3)
    assert len(api.refusals) == 1
    assert cause in finished.err
    assert scores()["ends"] == {"pending": 2, "paused": 1}


@every_provider
def test_a_wrong_key_is_named_and_never_shown_or_saved(provider, monkeypatch):
    monkeypatch.setenv("WRONG_KEY", "sk-wrong-9876543210")
    with FakeApi(players.chaotic) as api:
        config = {"games": ["maze"], "limits": {"actions": 3}}
        finished = run(**config, model=api.model(provider, api_key_env="WRONG_KEY"), status=3)
        assert "the key was refused" in finished.err
        run(**config, model=api.model(provider))
    for key in ("sk-wrong-9876543210", KEY):
        assert key not in finished.err + finished.out
        assert key.encode() not in everything_written()


def test_a_mistyped_model_can_be_put_right_under_the_same_name():
    typo = True
    with FakeApi(players.chaotic, lambda _: Refused("no such model", 404) if typo else None) as api:
        run(games=["maze"], model=api.model("openai-compatible", name="tpyo"), status=3)
        typo = False
        run(games=["maze"], model=api.model("openai-compatible"), limits={"actions": 2})
    assert events("results/run/maze")[0]["config"]["model"]["name"] == "local-vlm"


def test_an_address_that_never_answers_stops_the_run():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        model = {
            "provider": "openai-compatible",
            "name": "x",
            "price": "free",
            "base_url": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        assert "cannot be reached" in run(model=model, status=3).err


@every_provider
@pytest.mark.parametrize("limit", [{"max_tokens": 6000}, {"max_bytes": 40_000}, {"max_images": 6}])
def test_too_large_from_the_server_forces_a_hand_off_and_is_learned(provider, limit):
    with FakeApi(
        lambda v: call("save_checkpoint", working="") if players.asked_for_checkpoint(v) else play("ACTION5"), **limit
    ) as api:
        run(games=["flash"], model=api.model(provider), limits={"actions": 40})
    reasons = [event["reason"] for event in events("results/run/flash", "context")]
    assert reasons[1] == "forced" and reasons[-1] == "checkpoint"
    assert scores()["actions"] == 40 and any("too large" in note for note in scores()["notes"])


@pytest.mark.parametrize(("status", "times", "handoffs"), [(500, 1, 0), (500, 5, 1), (400, 1, 1)])
def test_a_passing_shortage_of_context_leaves_no_lasting_limit(status, times, handoffs):
    faults = [None, None, *[Refused("Context size has been exceeded.", status)] * times]
    with FakeApi(lambda _: play("ACTION5"), lambda _: faults.pop(0) if faults else None) as api:
        run(games=["flash"], model=api.model("openai-compatible"), limits={"actions": 20})
    assert scores()["episodes"][0]["handoffs"] == handoffs


@every_provider
def test_a_whole_reply_is_kept_if_the_connection_breaks_after_it(provider):
    with FakeApi(lambda _: play("ACTION5"), lambda _: "broken_tail") as api:
        run(games=["flash"], model=api.model(provider, retry_minutes=0), limits={"actions": 2})
    assert len(api.views) == 2


def test_a_rejection_of_everything_costs_no_conversation():
    closed = True
    with FakeApi(lambda _: play("ACTION5"), lambda v: Refused("Not today.") if closed and not v.fresh else None) as api:
        config = {"games": ["flash"], "model": api.model("anthropic"), "limits": {"actions": 3}}
        for _ in range(3):
            run(**config, status=3)
        closed = False
        run(**config)
    assert len(events("results/run/flash", "context")) == 1


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        ({"cost": 3.0}, 3),
        ({"cost": 0.5, "is_byok": True, "cost_details": {"upstream_inference_cost": 10}}, 10.5),
    ],
)
def test_a_routers_bill_counts_against_the_cap_without_a_price(usage, usd, monkeypatch):
    report_usage(monkeypatch, usage)
    with FakeApi(lambda _: play("ACTION5")) as api:
        for _ in range(2):
            run(games=["flash"], model=api.model("openai-compatible"), limits={"usd": 1}, status=3)
    assert (scores()["usd"], len(api.answered)) == (usd, 1)


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        ({"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 21_000}, 0.005 + 0.5),
        ({"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 10_000}}, 0.01),
    ],
)
def test_a_proxys_odd_usage_is_priced_at_the_vendors_rate(usage, usd, monkeypatch):
    report_usage(monkeypatch, usage)
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(
            games=["flash"],
            model=api.model("openai-compatible", name="anthropic/claude-opus-5", price=None),
            limits={"actions": 1},
        )
    assert scores()["usd"] == pytest.approx(usd)


def test_a_rejected_episode_leaves_the_others_running_and_later_gets_a_fresh_context():
    def fault(view):
        unlucky = "ACTION5" in view.status["available"] and view.status["turn"] == 1 and not view.fresh
        return Refused("invalid signature") if unlucky else None

    with FakeApi(lambda _: play("ACTION1"), fault) as api:
        config = {"games": ["maze", "flash"], "model": api.model("anthropic"), "limits": {"actions": 5}}
        run(**config, status=3)
        assert [episode["end"] for episode in scores()["episodes"]] == ["action_limit", "error"]
        run(**config)


def test_the_cap_pauses_counts_across_restarts_and_can_be_raised():
    with FakeApi(players.chaotic) as api:
        config = {"games": ["maze", "flash"], "jobs": 2, "model": api.model("anthropic")}
        assert "limits.usd" in run(**config, limits={"actions": 25, "usd": 0.1}, status=3).err
        costs = [e["usd"] for game in ("maze", "flash") for e in events(f"results/run/{game}", "reply")]
        assert 0.1 <= sum(costs) <= 0.1 + 2 * max(costs)
        calls = len(api.answered)
        run(**config, limits={"actions": 25, "usd": 0.1}, status=3)
        assert len(api.answered) == calls
        run(**config, limits={"actions": 25, "usd": 20})
    assert len(set(api.answered)) == len(api.answered) == scores()["model_calls"]


def test_the_cap_covers_all_arms_and_earlier_attempts():
    with FakeApi(players.chaotic) as api:
        config = {
            "games": ["maze"],
            "model": api.model("anthropic"),
            "arms": {"a": {}, "b": {"agent": {"notes": False}}},
        }
        run(**config, limits={"actions": 5})
        total, calls = scores("results/run/a")["usd"] + scores("results/run/b")["usd"], len(api.answered)
        run("run", "--redo", "a/maze", **config, limits={"actions": 5, "usd": total * 0.999}, status=3)
    assert len(api.answered) == calls


def test_an_unpriced_remote_model_needs_a_price_or_no_cap():
    model = {"provider": "openai-compatible", "name": "mystery", "base_url": "https://models.example/v1"}
    assert "model.price" in run(model=model, status=2).err
    assert not Path("results").exists()
    vista("check", "--config", write_config(model=model, limits={"usd": None}))
    vista("check", "--config", write_config(model=model | {"price": {"input": 1, "output": 2}}))


def test_the_long_context_tier_is_priced():
    cost = pricing_for(ModelConfig(provider="openai", name="gpt-5.6-sol"))
    assert cost(Usage(input=200_000, cache_read=100_000, output=1000)) == pytest.approx(0.5 + 0.05 + 0.03)
    assert cost(Usage(input=300_000, cache_read=100_000, output=1000)) == pytest.approx(2 + 0.1 + 0.045)
