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
from tests.support.players import call, in_order, picture, play, scripted
from tests.support.protocols import Answer, Refused
from vista_cli.agent import asking
from vista_cli.config.schema import ModelConfig
from vista_cli.models.faults import classify
from vista_cli.models.prices import pricing_for
from vista_cli.results.events import Usage
from vista_cli.runner.probe import COLOURS

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(asking, "FIRST_WAIT", 0.002)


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
    assert scores()["actions"] == 40


def test_a_rejected_episode_leaves_the_others_running_and_later_gets_a_fresh_context():
    def fault(view):
        unlucky = "ACTION5" in view.status["available"] and view.status["turn"] == 2 and not view.fresh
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


@every_provider
@pytest.mark.parametrize(
    ("flaw", "cause"), [({"drops_images": True}, "dropping them"), ({"keeps_tokens": 4096}, "old messages")]
)
def test_a_server_that_silently_drops_content_stops_the_run(provider, flaw, cause):
    with FakeApi(lambda _: play("ACTION5"), **flaw) as api:
        assert cause in run(games=["flash"], model=api.model(provider), status=3).err
    assert scores()["actions"] < 15


def colour_namer(view):
    if "Call `look`" in view.text:
        return call("look")
    names = {tuple(bytes.fromhex(code[1:])): name for name, code in COLOURS.items()}
    return Answer(text=names[picture(view.images[0]).getpixel((0, 0))] if view.images else "OK")


@every_provider
@pytest.mark.parametrize(
    ("player", "flaw", "failing"),
    [
        (colour_namer, {}, []),
        (colour_namer, {"drops_images": True}, ["images"]),
        (lambda view: Answer(text="A cat.") if view.images else colour_namer(view), {}, ["images"]),
        (colour_namer, {"keeps_tokens": 3000}, ["history"]),
        (colour_namer, {"caches": False}, ["cache"]),
    ],
)
def test_the_live_check_finds_each_flaw(provider, player, flaw, failing):
    with FakeApi(player, **flaw) as api:
        config = write_config(
            games=["maze"], model=api.model(provider, price={"input": 5, "output": 25, "cache_read": 0.5})
        )
        finished = vista("check", "--config", config, "--live", status=1 if failing else 0)
    assert [line.split()[1][:-1] for line in finished.out.splitlines() if line.startswith("FAIL")] == failing
    assert api.refusals == []


def test_a_plain_check_calls_no_model():
    with FakeApi(scripted(players.flash)) as api:
        vista("check", "--config", write_config(model=api.model("anthropic")))
    assert api.headers == []
