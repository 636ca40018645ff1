"""What to do about a call that got no reply: try again, try a short request, start a fresh context, or stop."""

import random
from dataclasses import dataclass, field

from vista_cli.clock import awake
from vista_cli.errors import Halt
from vista_cli.models.base import CallError
from vista_cli.results.events import FailureKind

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TRIES_TO_CONNECT = 6
TRIES_TO_BELIEVE_SIZE = 5
TRIES_OF_UNUSABLE = 6
TRIES_OF_QUOTA = 9  # their waits outlast a limit by the minute
TRIES_AT_THE_SERVERS_PACE = 3
TRIES_BEFORE_A_TRIAL = 4  # of a fault that may pass by itself; it must then come twice more
REJECTED = "the request was rejected"


@dataclass(kw_only=True)
class Trouble:
    """One request's failed tries, and what is known around them."""

    replies: int  # in the request's history
    history_taken: bool  # the server has answered some request of this episode that had a history
    longest_yet: bool  # the server has taken no clearly longer one
    rejected_before: bool  # this very request was, by an earlier command
    others_answered: bool = False  # some call has worked since the command began
    faults: list[CallError] = field(default_factory=list)
    began: float = 0  # when the first of them came
    trial_after: int | None = None  # how many had come when a short request was sent in its place
    trial_fault: CallError | None = None

    def add(self, fault: CallError, others_answered: bool) -> None:
        self.began = self.began or awake()
        self.faults.append(fault)
        self.others_answered = others_answered

    def tried_short(self, fault: CallError | None) -> None:
        if fault and fault.kind != "rejected" and self.fault.kind == "rejected":
            self.faults.append(fault)  # it shows nothing, so it is waited out and the trial is made again
        else:
            self.trial_after, self.trial_fault = self.tries, fault

    @property
    def fault(self) -> CallError:
        return self.faults[-1]

    @property
    def tries(self) -> int:
        return len(self.faults)

    @property
    def opening(self) -> bool:
        """The context is fresh, so another would be no smaller or cleaner."""
        return self.replies == 0


def needs_trial(trouble: Trouble) -> bool:
    """Whether to find out if the server takes the context's opening alone.

    Not until it has taken some history: if it takes none, a hand-off after each action would give a wrong score.
    """
    if trouble.trial_after is not None or trouble.opening or not trouble.history_taken:
        return False
    if trouble.replies == 1 and not trouble.rejected_before:  # it may have stopped taking any
        return False
    if trouble.fault.kind == "rejected":
        return True
    return trouble.fault.unexplained and sum(fault.unexplained for fault in trouble.faults) >= TRIES_BEFORE_A_TRIAL


def history_is_to_blame(trouble: Trouble) -> bool:
    """The server took a short request, and then failed this one again."""
    if trouble.trial_after is None or trouble.trial_fault:
        return False
    if trouble.fault.kind == "rejected":
        return True
    since = trouble.faults[trouble.trial_after :]
    return len(since) >= 2 and all(fault.unexplained for fault in since)


def kind_of(trouble: Trouble) -> FailureKind:
    """How the failure is logged. `too_large` and `stuck` end the context."""
    fault = trouble.fault
    if quota_may_return(trouble):
        return "transient"
    if trouble.opening:
        return fault.kind
    if sum(each.measure is not None for each in trouble.faults) >= TRIES_TO_BELIEVE_SIZE:
        return "too_large"
    if history_is_to_blame(trouble):
        if trouble.longest_yet and not fault.about_history:
            return "too_large"
        return "stuck"
    # Reasoning signed for another account, say. With no history taken, there is no trial to show it.
    if fault.about_history and trouble.rejected_before and not trouble.history_taken:
        return "stuck"
    return fault.kind


def pause_after(trouble: Trouble, retry_minutes: float) -> float:
    """The seconds to wait before the next try. Raises `Halt` if there should be none."""
    fault = trouble.fault
    if fault.kind == "too_large":
        advice = "See model.max_output_tokens, and the server's context size."
        raise Halt("paused", f"even a fresh context is too large ({fault.cause}). {advice}", whole_run=True)
    if fault.kind == "rejected":
        raise after_rejection(trouble)
    if fault.kind == "fatal" and not quota_may_return(trouble):
        raise Halt("paused", fault.cause, whole_run=True, traceback=fault.traceback)
    if fault.unreachable and trouble.tries >= TRIES_TO_CONNECT and not trouble.others_answered:
        raise Halt("paused", f"the model's address cannot be reached ({fault.cause})", whole_run=True)
    if sum(each.unusable for each in trouble.faults) >= TRIES_OF_UNUSABLE:
        raise Halt("paused", f"no usable reply in {trouble.tries} tries: {fault.cause}", unanswered=True)
    pause = wait_before(trouble.tries, fault.retry_after)
    if awake() - trouble.began + pause > retry_minutes * 60:
        cause = f"no answer within model.retry_minutes ({retry_minutes:g}): {fault.cause}"
        raise Halt("paused", cause, unanswered=True, whole_run=fault.kind == "fatal")
    return pause


def after_rejection(trouble: Trouble) -> Halt:
    fault = trouble.fault
    cause = f"{REJECTED} ({fault.cause})"
    if fault.about_history:
        return Halt("error", cause, unanswered=True)
    if trouble.opening and not trouble.others_answered:  # so it is the settings
        return Halt("paused", fault.cause, whole_run=True)
    # It now rejects what it took before. In a later command this may be the only episode left that it does.
    server_changed = trouble.trial_fault is not None and trouble.trial_fault.kind == "rejected"
    return Halt("paused", cause, unanswered=True, whole_run=server_changed and not trouble.rejected_before)


def quota_may_return(trouble: Trouble) -> bool:
    """Only waiting tells an empty account from a limit by the minute, and that needs calls to have used it up."""
    if not trouble.fault.may_pass or not (trouble.others_answered or trouble.fault.retry_after):
        return False
    return sum(fault.may_pass for fault in trouble.faults) < TRIES_OF_QUOTA


def wait_before(tries: int, asked: float) -> float:
    """The server knows best at first. Later, a short wait that it keeps asking for must not become a hammer."""
    if asked and tries <= TRIES_AT_THE_SERVERS_PACE:
        return asked
    backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(tries - 1, 20))
    return max(asked, backoff * random.uniform(0.5, 1))
