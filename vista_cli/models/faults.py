"""The ways in which a model call can fail, and the one policy for what is done about each.

`decide` is a pure function of the faults so far. The loop, with any player, and `vista check` all follow it.
"""

import random
from dataclasses import dataclass, replace
from typing import Literal

from vista_cli.errors import suggest
from vista_cli.redaction import redact
from vista_cli.results.events import FailureKind, Measure
from vista_cli.stops import Halt, StopReason

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TRIES_AT_THE_SERVERS_PACE = 3
MAX_LOST_CLIENTS = 3  # between two orderly hand-offs; with more, the score would be the fault's and not the model's

type FaultKind = Literal[
    "transient",  # a rate limit, an overload, a timeout or a dropped connection
    "unreachable",  # no connection could be made
    "quota",  # "quota exceeded", which some servers say of an empty account and some of a limit by the minute
    "usage_limit",  # a subscription has nothing left until it resets
    "unexplained",  # an internal error, whose cause may be the request
    "broken",  # the model began a reply, and it did not arrive whole
    "no_output",  # the server answered, and the model produced nothing
    "crowded",  # a 5xx status that blames the size, as a busy local server's can for a moment
    "too_large",
    "rejected",  # any other refusal of the request
    "objection",  # a refusal that names the conversation's content or signatures
    "client_lost",  # Claude Code or Codex ended, or no longer holds the context that the log has
    "no_client",  # the client that held the context ended with an earlier command
    "fatal",  # a refused key, an unknown model or an empty balance
]


@dataclass(frozen=True, slots=True)
class FaultRule:
    """What is done about one kind of fault. Each number counts the faults of that kind in one request."""

    logged_as: FailureKind = "transient"
    test_after: int | None = None  # send the context's first message alone, to see if the history is the cause
    fresh_after: int | None = None  # start a fresh context; with a test, this counts from when the test was answered
    fresh_as: Literal["too_large", "stuck"] | None = (
        None  # how that is logged; by default, the request's length decides
    )
    stop_after: int | None = None  # by default, it is tried until `model.retry_minutes` have passed
    stop_after_at_first: int | None = None  # while no call of the run has worked, stop the whole run after this many
    reason: StopReason = StopReason.NO_ANSWER
    message: str = "{cause}"


NO_USABLE_REPLY = "no usable reply in {tries} tries: {cause}"
REJECTED = "the request was rejected ({cause})"
TOO_LARGE = "even a fresh context is too large ({cause}). See model.max_output_tokens, and the server's context size."
RULES: dict[FaultKind, FaultRule] = {
    "transient": FaultRule(),
    "unreachable": FaultRule(stop_after_at_first=6, message="the model's address cannot be reached ({cause})"),
    # The waits between nine tries add up to more than a minute, so they outlast a limit by the minute.
    "quota": FaultRule(stop_after=9, stop_after_at_first=1, reason=StopReason.SERVER_UNUSABLE),
    "usage_limit": FaultRule(),
    "unexplained": FaultRule(test_after=4, fresh_after=2),
    "broken": FaultRule(stop_after=6, message=NO_USABLE_REPLY),
    "no_output": FaultRule(test_after=4, fresh_after=2, stop_after=6, message=NO_USABLE_REPLY),
    "crowded": FaultRule(fresh_after=5, fresh_as="too_large"),
    "too_large": FaultRule(
        "too_large",
        fresh_after=1,
        fresh_as="too_large",
        stop_after=1,
        reason=StopReason.SERVER_UNUSABLE,
        message=TOO_LARGE,
    ),
    "rejected": FaultRule("rejected", test_after=1, fresh_after=1, stop_after=1, message=REJECTED),
    "objection": FaultRule(
        "rejected",
        test_after=1,
        fresh_after=1,
        fresh_as="stuck",
        stop_after=1,
        reason=StopReason.OBJECTED_TO,
        message=REJECTED,
    ),
    "client_lost": FaultRule(fresh_after=1, fresh_as="stuck"),
    "no_client": FaultRule(fresh_after=1, fresh_as="stuck"),
    "fatal": FaultRule("fatal", stop_after=1, reason=StopReason.SERVER_UNUSABLE),
}


class CallError(Exception):
    """A request got no whole reply. `retry_after` is the wait, in seconds, that the server asked for."""

    def __init__(self, kind: FaultKind, cause: str, *, retry_after: float = 0, measure: Measure | None = None) -> None:
        if kind not in RULES:
            raise ValueError(f"{kind!r} is not a kind of CallError. {suggest(str(kind), RULES)}")
        self.kind, self.cause, self.retry_after, self.measure = kind, redact(str(cause)), retry_after, measure
        self.usd = 0.0  # what the failed call is likely to have cost
        self.traceback = ""

    def __str__(self) -> str:
        return self.cause

    @property
    def waits_for_a_reset(self) -> bool:
        """Such a wait may last for days, and does not count toward `model.retry_minutes`."""
        return self.kind == "usage_limit" and self.retry_after > 0

    @property
    def request_may_be_the_cause(self) -> bool:
        """Whether another request could succeed where this one fails."""
        return RULES[self.kind].test_after is not None

    @property
    def loses_the_client(self) -> bool:
        return self.kind in ("client_lost", "no_client")


@dataclass(frozen=True, slots=True, kw_only=True)
class Tries:
    """One request's failed tries, and what else is known of the request and the server."""

    faults: tuple[CallError, ...] = ()
    first_at: float = 0  # when the first of them came, in seconds
    latest_at: float = 0
    retry_minutes: float
    tested_after: int | None = None  # how many faults had come when the test was sent
    test_fault: CallError | None = None
    replies: int = 0  # in the request's history
    history_accepted: bool = False  # the server has answered some request of this episode that had a history
    longest_yet: bool = True  # the server has answered no request that was clearly longer, so size may be the cause
    rejected_before: bool = False  # an earlier command had this very request rejected
    calls_work: bool = False  # some call of the run has been answered since the command began
    lost_clients: int = 0  # since the last orderly hand-off

    def after_fault(self, fault: CallError, now: float) -> "Tries":
        """Once a subscription has reset, the count and the clock begin again."""
        if not self.faults or self.faults[-1].waits_for_a_reset:
            return replace(self, faults=(fault,), first_at=now, latest_at=now, tested_after=None, test_fault=None)
        return replace(self, faults=(*self.faults, fault), latest_at=now)

    def after_test(self, fault: CallError | None) -> "Tries":
        """A rate limit or an outage during the test says nothing about a rejection, so the test is made again later."""
        if fault and RULES[fault.kind].logged_as == "transient" and RULES[self.faults[-1].kind].logged_as == "rejected":
            waited_out = CallError("transient", fault.cause, retry_after=fault.retry_after)
            return replace(self, faults=(*self.faults, waited_out))
        return replace(self, tested_after=len(self.faults), test_fault=fault)

    def times(self, since: int = 0) -> int:
        """How often the latest kind of fault has come."""
        return sum(fault.kind == self.faults[-1].kind for fault in self.faults[since:])


@dataclass(frozen=True, slots=True)
class Retry:
    """Send the same request again, after a wait between these two, so that episodes do not all retry at once."""

    shortest: float
    longest: float

    def random_wait(self) -> float:
        return random.uniform(self.shortest, self.longest)


@dataclass(frozen=True, slots=True)
class SendTest:
    """Send the context's first message alone. The reply is paid for, and never played."""


@dataclass(frozen=True, slots=True)
class FreshContext:
    logged_as: Literal["too_large", "stuck"]


type NextStep = Retry | SendTest | FreshContext | Halt


def decide(tries: Tries) -> NextStep:
    """What to do after the latest fault, or after the test that followed it."""
    fault = tries.faults[-1]
    rule = RULES[fault.kind]
    if tries.lost_clients > MAX_LOST_CLIENTS:
        reason = StopReason.NO_ANSWER if tries.calls_work else StopReason.SERVER_UNUSABLE
        return Halt(reason, f"the client failed {tries.lost_clients} times: {fault.cause}")
    if tries.tested_after == len(tries.faults) and tries.test_fault is None:
        return Retry(0, 0)
    if history_is_the_cause(tries, rule):
        return FreshContext(rule.fresh_as or ("too_large" if tries.longest_yet else "stuck"))
    if test_is_due(tries, rule):
        return SendTest()
    if reason_to_stop := stop_reason(tries, rule):
        return Halt(reason_to_stop, rule.message.format(cause=fault.cause, tries=len(tries.faults)), fault.traceback)
    retry = backoff(len(tries.faults), fault.retry_after)
    if fault.waits_for_a_reset or tries.latest_at - tries.first_at + retry.shortest <= tries.retry_minutes * 60:
        return retry
    asked = f", and the server asks for a wait of {fault.retry_after:,.0f} s" if fault.retry_after >= 1 else ""
    return Halt(rule.reason, f"no answer within model.retry_minutes ({tries.retry_minutes:g}){asked}: {fault.cause}")


def history_is_the_cause(tries: Tries, rule: FaultRule) -> bool:
    if rule.fresh_after is None or not tries.replies:
        return False
    if rule.test_after is None:
        return tries.times() >= rule.fresh_after
    if not tries.history_accepted:  # no test can be made, as when the reasoning was signed for another account
        return tries.faults[-1].kind == "objection" and tries.rejected_before
    test_answered = tries.tested_after is not None and tries.test_fault is None
    return test_answered and tries.times(since=tries.tested_after or 0) >= rule.fresh_after


def test_is_due(tries: Tries, rule: FaultRule) -> bool:
    """A server that takes no history at all would get a fresh context for every action, and the score would be wrong.

    So a test needs a context with two replies, which shows that the server has accepted its history. If the user has
    run the command again after a rejection, a history that was accepted in an earlier context is enough.
    """
    if rule.test_after is None or tries.tested_after is not None or not tries.history_accepted:
        return False
    return tries.times() >= rule.test_after and tries.replies >= (1 if tries.rejected_before else 2)


def stop_reason(tries: Tries, rule: FaultRule) -> StopReason | None:
    fault = tries.faults[-1]
    at_first = not (tries.calls_work or fault.retry_after)  # a server that says how long to wait is a working one
    if at_first and rule.stop_after_at_first and tries.times() >= rule.stop_after_at_first:
        return StopReason.SERVER_UNUSABLE
    # Kinds with the same limit share it, or two that came by turns would each be paid for that often.
    alike = sum(RULES[each.kind].stop_after == rule.stop_after for each in tries.faults)
    if rule.stop_after is None or alike < rule.stop_after:
        return None
    settings_are_wrong = at_first and not tries.replies
    server_has_changed = tries.test_fault is not None and not tries.rejected_before  # it rejects what it accepted
    if fault.kind == "rejected" and (settings_are_wrong or server_has_changed):
        return StopReason.SERVER_UNUSABLE
    return rule.reason


def backoff(failed_tries: int, asked: float) -> Retry:
    """The server's own figure is used at first. Later the wait also grows, in case that figure is too short."""
    if asked and failed_tries <= TRIES_AT_THE_SERVERS_PACE:
        return Retry(asked, asked)
    longest = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(failed_tries - 1, 20))
    return Retry(max(asked, longest / 2), max(asked, longest))
