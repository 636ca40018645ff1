"""The records of `events.jsonl`. Everything that an episode knows is derived from them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from vista_cli.data import Json
from vista_cli.environments.base import Outcome, Status, Task
from vista_cli.results.looks import Look, Place
from vista_cli.results.totals import NO_USAGE, Charge, Inherited, Totals, Usage
from vista_cli.stops import FinalEnd, OpenEnd, StopReason

FORMAT = 3

Measure = Literal["tokens", "images", "bytes"]
# `too_large` and `stuck` end the context. `dropped` was given up in flight, and `test` only tested the server.
FailureKind = Literal["transient", "too_large", "rejected", "stuck", "fatal", "dropped", "test"]
ContextReason = Literal["start", "checkpoint", "forced", "window", "strategy"]
SayReason = Literal["nudge", "turn", "checkpoint", "question", "resume", "strategy"]
NoteName = Literal["guide", "working"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    """An image that the player was shown."""

    path: str  # within the episode's folder
    digest: str
    width: int
    height: int
    bytes: int


Part = str | Picture


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    tool: str
    arguments: str  # as the model wrote them, so perhaps not JSON


@dataclass(frozen=True, slots=True, kw_only=True)
class Header:
    """The part of a log's first event that says whose episode it is."""

    type: Literal["start"] = "start"
    format: int = FORMAT
    run: str = ""
    arm: str | None = None
    benchmark: str
    task: Task
    repeat: int = 0
    game_repeat: int | None = None  # the repeat that seeds its game, where a branch plays one point several times
    games: int = 1  # in the whole benchmark
    config: Json = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)  # digests of the user's files that it depends on
    date: str = ""
    t: float = 0  # seconds of play so far, in every event

    @property
    def seeded_by(self) -> int:
        """The repeat that seeds its game."""
        return self.repeat if self.game_repeat is None else self.game_repeat


@dataclass(frozen=True, slots=True, kw_only=True)
class Start(Header):
    instructions: list[str] = field(default_factory=list)  # the system prompt of each role
    tools: list[list[Json]] = field(default_factory=list)  # and its tools


@dataclass(frozen=True, slots=True, kw_only=True)
class Upgrade:
    """Play goes on under other versions than before."""

    type: Literal["upgrade"] = "upgrade"
    versions: dict[str, str]
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Branch:
    """Everything before this was played and paid for in another run."""

    type: Literal["branch"] = "branch"
    inherited: Inherited
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Step(Status):
    """A turn of the game. Turn 0 is the opening and has no action; a forfeited turn has none either."""

    type: Literal["step"] = "step"
    turn: int
    role: int = 0
    call: str = ""
    action: Json | None = None  # as a trace has it
    asked: Json | None = None  # as the player gave it, where the coordinates differ
    refusal: str | None = None  # why the turn was forfeited
    frames: tuple[str, ...]  # the digest of each frame's file
    t: float = 0

    @property
    def last_frame(self) -> Place:
        return self.turn, len(self.frames) - 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    type: Literal["note"] = "note"
    role: int
    name: NoteName
    content: str
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Legend:
    """Colours that `read_pixels` met for the first time, in the order of their symbols."""

    type: Literal["legend"] = "legend"
    colours: tuple[int, ...]
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """A fresh conversation: `parts`, then the last `keep` turns of the old one without their reasoning."""

    type: Literal["context"] = "context"
    role: int
    reason: ContextReason
    parts: tuple[Part, ...]
    keep: int = 0
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Say:
    """A message to the player that answers no call."""

    type: Literal["say"] = "say"
    role: int
    reason: SayReason
    parts: tuple[Part, ...]
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Sent:
    """A paid request is about to leave. If a crash loses its answer, `usd` stands as its estimated cost."""

    type: Literal["sent"] = "sent"
    usd: float
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    type: Literal["reply"] = "reply"
    role: int = 0
    stop: Literal["done", "cut", "refused", "empty"] = "done"  # any but the first is discarded
    text: str = ""
    thinking: str = ""
    calls: tuple[Call, ...] = ()
    raw: list[Any] | None = None  # the provider's own blocks, replayed exactly
    served: Json = field(default_factory=dict)  # what the server said of itself, such as the model's full name
    usage: Usage = NO_USAGE
    usd: float = 0
    estimated: bool = False  # the server gave no usage
    billed: bool = True  # else a subscription covers it, and `usd` is what the API would have charged
    priced: bool = True  # else what it cost is not known
    t: float = 0

    @property
    def charge(self) -> Charge:
        return Charge(self.usd, 0 if self.billed else self.usd, self.priced)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExtraUsage:
    """A subscription did not cover this much of the replies so far, as its client reports only afterwards."""

    type: Literal["extra_usage"] = "extra_usage"
    usd: float
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """A request that gave no reply to play."""

    type: Literal["failure"] = "failure"
    role: int
    kind: FailureKind
    cause: str
    measure: Measure | None = None  # in which it was too large
    usd: float = 0  # estimated
    restart: bool = False  # a client was lost with its context, and a fresh one carries on from the notes
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    type: Literal["result"] = "result"
    role: int
    call: Call
    parts: tuple[Part, ...]
    error: bool = False
    withheld: bool = False  # some of it did not fit in the context
    failed: bool = False  # the user's tool raised an exception
    look: Look | None = None  # None if it viewed no frame
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Stop:
    """Play broke off. Events after this one come from a later command."""

    type: Literal["stop"] = "stop"
    end: OpenEnd
    cause: str
    reason: StopReason
    t: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """The last line of a finished log."""

    type: Literal["summary"] = "summary"
    format: int = FORMAT
    task: str
    repeat: int
    end: FinalEnd
    outcome: Outcome
    totals: Totals
    t: float = 0


Event = (
    Start
    | Upgrade
    | Branch
    | Step
    | Note
    | Legend
    | Context
    | Say
    | Sent
    | Reply
    | ExtraUsage
    | Failure
    | Result
    | Stop
    | Summary
)
