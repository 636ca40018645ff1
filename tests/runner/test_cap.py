"""The spending cap holds, and what is charged is what was billed."""

import os
import signal
import threading
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, run, scores, spawn, vista, write_config
from tests.support.fake_api import PROVIDERS, FakeApi, pinging
from tests.support.players import call, in_order, play
from tests.support.protocols import PROTOCOLS, Answer

pytestmark = pytest.mark.usefixtures("short_waits")
PRICE = {"input": 5, "output": 25}


def test_an_unpriced_model_on_a_private_address_is_refused_under_a_cap():
    config = {"games": ["flash"], "limits": {"actions": 2, "usd": 0.01}}
    with FakeApi(lambda _: play("ACTION5")) as api:
        assert "`free`" in run(**config, model=api.model("openai-compatible", price=None), status=2).err
        assert api.headers == [] and not Path("results").exists()
        vista("run", "--config", "run.yaml", "--set", "model.price=Free")
        assert "give `free`" in vista("run", "--config", "run.yaml", "--set", "model.price=cheap", status=2).err
    assert (scores()["usd"], scores()["model_calls"]) == (0, 2)


def test_dollars_that_are_not_known_are_not_called_zero():
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(games=["flash"], limits={"actions": 1, "usd": None}, model=api.model("openai-compatible", price=None))
    assert any("no price" in note for note in scores()["notes"])


@pytest.mark.parametrize("thinking", [500, 32_000, 63_000])
def test_many_jobs_pass_the_cap_by_at_most_one_call(thinking):
    with FakeApi(lambda _: Answer([("play", {"action": "ACTION5"})], thinking=thinking), latency=0.02) as api:
        run(games=["flash"], repeats=30, jobs=30, limits={"usd": 2}, model=api.model("anthropic"), status=3)
    costs = [
        reply["usd"] for log in Path("results/run").glob("*/events.jsonl") for reply in events(log.parent, "reply")
    ]
    assert len(costs) == len(api.answered) and 2 <= sum(costs) <= 2 + max(costs)


def test_with_room_under_the_cap_calls_run_together():
    together = threading.Barrier(8, timeout=60)

    def meet(sent):
        together.wait()
        return sent

    with FakeApi(lambda _: play("ACTION5"), lambda _: meet) as api:
        shown = run(games=["flash"], repeats=8, jobs=8, limits={"actions": 1}, model=api.model("anthropic"))
    assert not together.broken and "Fewer calls" not in shown.err


@pytest.mark.parametrize("agent", [{}, {"context": "window"}])
@pytest.mark.parametrize(("calls", "fresh"), [(50, False), (50, True), (9000, False)])
def test_no_reply_can_make_a_request_larger_than_the_context(calls, fresh, agent):
    guide = call("write_guide", content="word " * 13_000)
    greedy = Answer([("read_guide", {})] * calls)
    answers = [Answer(guide.calls + greedy.calls)] if fresh else [guide, greedy]
    with FakeApi(in_order(*answers, play("ACTION5"))) as api:
        run(games=["flash"], limits={"actions": 1}, model=api.model("anthropic"), agent=agent)
    assert max(bill["input"] for bill in api.bills) <= 200_000 and api.refusals == []


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(("arrived", "charged"), [(1, False), (4, True)])
def test_an_error_inside_a_stream_is_charged_only_after_output(provider, arrived, charged):
    error = PROTOCOLS["/v1/messages" if provider == "anthropic" else "/v1/responses"].error("overloaded_error", "Busy")
    faults = [lambda sent: [*sent[:arrived], error]]
    with FakeApi(lambda _: play("ACTION5"), lambda _: faults.pop() if faults else None) as api:
        run(games=["flash"], limits={"actions": 1}, model=api.model(provider, price=PRICE))
    (failure,) = events("results/run/flash", "failure")
    assert (failure["usd"] > 0) == charged


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_a_dropped_call_is_charged_what_had_arrived():
    arrived = threading.Event()

    def long_thought(_):
        yield from [{"choices": [{"delta": {"reasoning": "word" * 1000}}]}] * 40
        for number, ping in enumerate(pinging([])):
            if number == 20:
                arrived.set()
            yield ping

    with FakeApi(players.chaotic, lambda _: long_thought) as api:
        config = write_config(games=["flash"], model=api.model("openai-compatible", price={"input": 0, "output": 25}))
        with spawn("run", "--config", config) as child:
            assert arrived.wait(60)
            child.send_signal(signal.SIGINT)
            assert "Stopping" in child.stderr.readline()
            child.send_signal(signal.SIGINT)
            child.communicate()
    assert scores()["usd"] == pytest.approx(40_000 * 25 / 1e6)
