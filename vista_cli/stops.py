"""Why play stops: for good, with a result, or for now, with a `Halt`."""

from enum import Enum, StrEnum, auto
from typing import Literal, Self, get_args

from vista_cli.redaction import redact

# The game's verdicts, the limits of `config/limits.py`, a model that takes no action, and a trace that has run out.
FinalEnd = Literal[
    "won", "lost", "finished", "action_limit", "level_limit", "cost_limit", "time_limit", "stalled", "stopped"
]
FINAL_ENDS = frozenset(get_args(FinalEnd))
VERDICTS = ("won", "lost", "finished")
OpenEnd = Literal["interrupted", "paused", "error"]  # the same command continues any of these


class Reach(Enum):
    EPISODE = auto()
    SERVER = auto()  # one episode at first; the run stops when several in a row get nothing from the server
    RUN = auto()


BLIND_ADVICE = (
    "Its score would be wrong. Fix the server, then use --redo; or set model.watch: off if the figures mislead."
)
TOOL_ADVICE = "Mend it and use another name; or run again as it is, and the player is told whenever the tool fails"


class StopReason(StrEnum):
    """Why an episode stops without a result: its name in the log, its end, how much stops with it, and the advice."""

    INTERRUPTED = "interrupted", "interrupted", Reach.RUN
    PLAYER_LEFT = "player_left", "interrupted", Reach.EPISODE
    RUN_STOPPED = "run_stopped", "paused", Reach.EPISODE
    CAP = "cap", "paused", Reach.RUN, "Raise limits.usd to continue"
    NO_PRICE = "no_price", "paused", Reach.RUN
    DISK = "disk", "paused", Reach.RUN
    CLUSTER = "cluster", "paused", Reach.RUN
    SERVER_UNUSABLE = "server_unusable", "paused", Reach.RUN
    NO_ANSWER = "no_answer", "paused", Reach.SERVER  # the tries for a usable reply ran out
    OBJECTED_TO = "objected_to", "error", Reach.SERVER  # the conversation was refused, or its replies cut off
    INPUT_DROPPED = "input_dropped", "paused", Reach.RUN, BLIND_ADVICE
    PLAYED_BLIND = "played_blind", "error", Reach.EPISODE, BLIND_ADVICE
    NO_VALID_ACTION = "no_valid_action", "paused", Reach.RUN
    NO_VALID_ACTION_AGAIN = "no_valid_action_again", "paused", Reach.EPISODE  # one game must not block the others
    TOOL_FAILED = "tool_failed", "error", Reach.RUN, TOOL_ADVICE
    TOOL_TIMED_OUT = "tool_timed_out", "error", Reach.EPISODE, TOOL_ADVICE
    OWN_CODE_FAILED = "own_code_failed", "error", Reach.RUN  # the other episodes would pay to meet the same fault
    DAMAGED_LOG = "damaged_log", "error", Reach.EPISODE, "It is kept; see --redo"
    FAILED = "failed", "error", Reach.EPISODE  # the game, or something unforeseen

    end: OpenEnd
    reach: Reach
    advice: str

    def __new__(cls, name: str, end: OpenEnd = "paused", reach: Reach = Reach.EPISODE, advice: str = "") -> Self:
        reason = str.__new__(cls, name)
        reason._value_, reason.end, reason.reach, reason.advice = name, end, reach, advice
        return reason


# What the next command makes of an episode that stopped for one of these.
STARTS_AGAIN = (StopReason.NO_VALID_ACTION, StopReason.NO_VALID_ACTION_AGAIN)
ACCEPTS_TOOL_FAILURES = (StopReason.TOOL_FAILED, StopReason.TOOL_TIMED_OUT)


class Halt(Exception):
    """An episode stops without a result. With `passed_on`, the reason is not its own: the whole run has stopped."""

    def __init__(self, reason: StopReason, detail: str, traceback: str = "", passed_on: bool = False) -> None:
        self.reason, self.detail, self.traceback, self.passed_on = reason, redact(detail), redact(traceback), passed_on
        super().__init__(reason, self.detail, self.traceback, passed_on)

    @property
    def end(self) -> OpenEnd:
        return "paused" if self.passed_on and self.reason.end == "error" else self.reason.end

    @property
    def cause(self) -> str:
        """The whole message for the user."""
        return f"{self.detail.rstrip('.')}. {self.reason.advice}" if self.reason.advice else self.detail

    def __str__(self) -> str:
        return self.cause
