"""The policy for faults, as a table of cases. Whole runs meet the same faults in `test_errors.py`."""

from dataclasses import replace
from typing import get_args

import pytest

from tests.support.commands import events, run, scores
from tests.support.fake_api import FakeApi
from tests.support.players import asked_for_checkpoint, call, play
from tests.support.protocols import Refused
from vista_cli.models.faults import RULES, CallError, FaultKind, FreshContext, Retry, SendTest, Tries, decide
from vista_cli.stops import StopReason

UNDER_WAY = Tries(retry_minutes=60, replies=5, history_accepted=True, calls_work=True)
AT_FIRST = Tries(retry_minutes=60)


def until_decided(tries, kind, test_fault=None):
    """The number of failed tries, and what ends them, when every try meets the same fault."""
    for number in range(1, 30):
        tries = replace(tries, faults=(*tries.faults, CallError(kind, "cause")))
        step = decide(tries)
        if isinstance(step, SendTest):
            tries = tries.after_test(test_fault)
            step = decide(tries)
        if not isinstance(step, Retry):
            return number, step.logged_as if isinstance(step, FreshContext) else step.reason
    return None


@pytest.mark.parametrize(
    ("kind", "under_way", "at_first"),
    [
        ("transient", None, None),
        ("usage_limit", None, None),
        ("unreachable", None, (6, StopReason.SERVER_UNUSABLE)),
        ("quota", (9, StopReason.SERVER_UNUSABLE), (1, StopReason.SERVER_UNUSABLE)),
        ("unexplained", (6, "too_large"), None),
        ("broken", (6, StopReason.NO_ANSWER), (6, StopReason.NO_ANSWER)),
        ("no_output", (6, "too_large"), (6, StopReason.NO_ANSWER)),
        ("crowded", (5, "too_large"), None),
        ("too_large", (1, "too_large"), (1, StopReason.SERVER_UNUSABLE)),
        ("rejected", (2, "too_large"), (1, StopReason.SERVER_UNUSABLE)),
        ("objection", (2, "stuck"), (1, StopReason.OBJECTED_TO)),
        ("client_lost", (1, "stuck"), None),
        ("fatal", (1, StopReason.SERVER_UNUSABLE), (1, StopReason.SERVER_UNUSABLE)),
    ],
)
def test_what_ends_the_tries_of_each_kind(kind, under_way, at_first):
    assert (until_decided(UNDER_WAY, kind), until_decided(AT_FIRST, kind)) == (under_way, at_first)


def test_every_kind_has_a_rule_and_no_other_kind_can_be_raised():
    assert set(RULES) == set(get_args(FaultKind.__value__))
    with pytest.raises(ValueError, match="Did you mean transient"):
        CallError("transent", "cause")


def test_unusable_replies_of_two_kinds_share_one_limit():
    faults = tuple(CallError(kind, "cause") for kind in ["broken", "no_output"] * 3)
    assert isinstance(decide(replace(AT_FIRST, faults=faults[:5])), Retry)
    assert decide(replace(AT_FIRST, faults=faults)).reason is StopReason.NO_ANSWER


def test_a_context_is_kept_when_the_test_is_rejected_too():
    assert until_decided(UNDER_WAY, "rejected", CallError("rejected", "cause")) == (1, StopReason.SERVER_UNUSABLE)


def test_the_wait_is_the_servers_and_only_a_usage_limit_may_outlast_retry_minutes():
    def after(kind, wait):
        return decide(replace(UNDER_WAY, faults=(CallError(kind, "cause", retry_after=wait),)))

    assert (after("transient", 7), after("usage_limit", 18_000)) == (Retry(7, 7), Retry(18_000, 18_000))
    stop = after("transient", 18_000)
    assert stop.reason is StopReason.NO_ANSWER and "asks for a wait of 18,000 s" in stop.cause


def test_a_rejection_of_a_request_shorter_than_one_that_was_answered_is_not_put_down_to_its_size():
    contexts = []

    def fault(view):
        if view.fresh:
            contexts.append(view.digest)
        replies = sum(block.kind == "call" for block in view.blocks)
        return Refused("E4711") if len(contexts) in (2, 3) and replies == 2 else None

    def player(view):
        return call("save_checkpoint", working="Go on.") if asked_for_checkpoint(view) else play("ACTION5")

    with FakeApi(player, fault) as api:
        run(games=["flash"], agent={"context_tokens": 12_000}, limits={"actions": 40}, model=api.model("anthropic"))
    assert [event["kind"] for event in events("results/run/flash", "failure")] == ["rejected", "test", "stuck"]
    notes = " ".join(scores()["notes"])
    assert "would not take the history" in notes and "too large" not in notes
