"""What to do about a call that got no reply: try again, start a fresh context, or stop."""

import random
from dataclasses import dataclass

from vista_cli.errors import Halt
from vista_cli.models.base import CallError
from vista_cli.results.events import FailureKind

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TRIES_TO_CONNECT = 6
TRIES_TO_BELIEVE_SIZE = 5
TRIES_OF_UNUSABLE = 6
TRIES_AT_THE_SERVERS_PACE = 3


@dataclass(frozen=True, kw_only=True)
class Trouble:
    """A failed try, and what is known around it."""

    fault: CallError
    tries: int  # of this request, this one included
    seconds: float  # since the first of them failed
    opening: bool  # the context is fresh, so another would be no smaller or cleaner
    rejected_before: bool  # this very request was, by an earlier command
    others_answered: bool  # some call has worked since the command began


def kind_of(trouble: Trouble) -> FailureKind:
    """How the failure is logged. `too_large` and `stuck` end the context."""
    fault = trouble.fault
    if trouble.opening:
        return fault.kind
    if fault.measure and trouble.tries >= TRIES_TO_BELIEVE_SIZE:
        return "too_large"
    # Rejected in two commands, so it will not pass: reasoning signed for another account, say. But a context is
    # given up only on evidence that a fresh one would do better.
    fresh_would_do = fault.about_history or trouble.others_answered
    if fault.kind == "rejected" and trouble.rejected_before and fresh_would_do:
        return "stuck"
    return fault.kind


def pause_after(trouble: Trouble, retry_minutes: float) -> float:
    """The seconds to wait before the next try. Raises `Halt` if there should be none."""
    fault = trouble.fault
    if fault.kind == "too_large":
        advice = "See model.max_output_tokens, and the server's context size."
        raise Halt("paused", f"even a fresh context is too large ({fault.cause}). {advice}", whole_run=True)
    if fault.kind == "fatal":
        raise Halt("paused", fault.cause, whole_run=True, traceback=fault.traceback)
    if fault.kind == "rejected":
        if trouble.opening and not trouble.others_answered and not fault.about_history:  # so it is the settings
            raise Halt("paused", fault.cause, whole_run=True)
        raise Halt("error", f"the request was rejected ({fault.cause})", unanswered=True)
    if fault.unreachable and trouble.tries >= TRIES_TO_CONNECT and not trouble.others_answered:
        raise Halt("paused", f"the model's address cannot be reached ({fault.cause})", whole_run=True)
    if fault.unusable and trouble.tries >= TRIES_OF_UNUSABLE:
        raise Halt("paused", f"no usable reply in {trouble.tries} tries: {fault.cause}", unanswered=True)
    pause = wait_before(trouble.tries, fault.retry_after)
    if trouble.seconds + pause > retry_minutes * 60:
        cause = f"no answer within model.retry_minutes ({retry_minutes:g}): {fault.cause}"
        raise Halt("paused", cause, unanswered=True)
    return pause


def wait_before(tries: int, asked: float) -> float:
    """The server knows best at first. Later, a short wait that it keeps asking for must not become a hammer."""
    if asked and tries <= TRIES_AT_THE_SERVERS_PACE:
        return asked
    backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(tries - 1, 20))
    return max(asked, backoff * random.uniform(0.5, 1))
