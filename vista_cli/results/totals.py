"""What an episode has used and cost, counted from its events."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Literal

from vista_cli.results.looks import HeldTurns
from vista_cli.stops import ACCEPTS_TOOL_FAILURES, StopReason

if TYPE_CHECKING:
    from vista_cli.results.events import Event, Failure, Reply, Result, Step, Stop

MAX_NAMES = 32  # of tools or models; a model or a server can invent any number

type Basis = Literal["billed", "api_equivalent", "unknown"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    input: int = 0  # the whole prompt, cached or not
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour
    output: int = 0  # reasoning included

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in USAGE_FIELDS})


USAGE_FIELDS = [item.name for item in fields(Usage)]
NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class Charge:
    """What some calls cost. Charges add up, and one that is unknown makes the sum unknown."""

    amount: float = 0  # of the calls that had a price
    covered: float = 0  # the part of that which a subscription paid, at the API's prices
    known: bool = True

    def __add__(self, other: "Charge") -> "Charge":
        return Charge(self.amount + other.amount, self.covered + other.covered, self.known and other.known)

    @property
    def usd(self) -> float | None:
        return self.amount if self.known else None

    @property
    def billed(self) -> float:
        """What counts against the cap."""
        return self.amount - self.covered

    def basis(self, on_a_subscription: bool = False) -> Basis:
        if not self.known:
            return "unknown"
        return "api_equivalent" if self.covered or (on_a_subscription and not self.amount) else "billed"


UNKNOWN = Charge(known=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Inherited:
    """What an episode took over from another run."""

    source: str = ""
    player: str = ""  # of that run
    actions: int = 0
    players: list[tuple[str, int]] = field(default_factory=list)  # in order, each with its actions, where recorded
    model_calls: int | None = 0  # None where an outside client made some
    usd: float | None = 0  # None if not known
    fresh_context: bool = False
    cut_at: int | None = None  # the branch's turn; a plan that the source had begun is not played past it

    def is_from_arm(self, arm: str | None) -> bool:
        return arm is not None and self.source.endswith(f"/{arm}")


@dataclass(slots=True, kw_only=True)
class Totals:
    """The counts that a finished log ends with."""

    actions: int = 0
    frames: int = 0
    model_calls: int = 0
    failed_calls: int = 0
    usage: Usage = NO_USAGE
    usd: float = 0
    usd_estimated: float = 0  # the part of `usd` that no server confirmed
    usd_discarded: float = 0  # the part that bought no usable reply
    usd_unbilled: float = 0  # the part that a subscription covers
    unpriced_calls: int = 0  # whose cost is not known, and is not in `usd`
    refusals: dict[str, int] = field(default_factory=dict)  # by the server's category
    clients: dict[str, int] = field(default_factory=dict)  # replies, by the version of the client that got them
    restarts: int = 0  # contexts that were lost with their client
    recoded_images: int = 0  # that a client compressed again
    served: dict[str, int] = field(default_factory=dict)  # replies, by the model that the server named
    tools: dict[str, int] = field(default_factory=dict)
    tool_errors: dict[str, int] = field(default_factory=dict)  # by tool, the mistakes and the failures
    looks: dict[str, int] = field(default_factory=dict)  # by their kind
    looks_beyond_context: int = 0
    mistakes: int = 0
    tool_failures: int = 0
    handoffs: int = 0
    overflows: int = 0  # requests that the server found too large
    abandoned: int = 0  # contexts that the server would not take, for no stated reason
    concessions: dict[str, int] = field(default_factory=dict)  # replies, by what was changed to get them
    suspect: bool = False  # the server seemed to be dropping images or history
    seconds: float = 0
    inherited: Inherited | None = None  # that play counts in `actions`, `frames`, `seconds` and `suspect` only

    @property
    def charge(self) -> Charge:
        return Charge(self.usd, self.usd_unbilled, known=not self.unpriced_calls)


class Tally:
    """Follows a log, and keeps its turns and totals."""

    def __init__(self) -> None:
        self.totals = Totals()
        self.turns: list[Step] = []
        self.versions: list[dict[str, str]] = []  # those that the episode began with, and then each upgrade
        self.versions_by_turn: list[dict[str, str]] = []
        self.held = HeldTurns()
        self.stop: Stop | None = None  # set while the last event is one
        self.usd_in_flight = 0.0  # the estimated cost of a request that is still out
        self.usd_of_faults = 0.0  # the part of the cost that the model did not cause
        self.dearest_call = 0.0
        self.tool_failed = False  # whether the episode has stopped for a failure of the user's tool
        self.acted = False  # whether a valid action has been played, since the branch point if there is one
        self.played = False  # likewise, whether there has been any turn or reply

    def apply(self, event: "Event") -> None:
        totals = self.totals
        totals.seconds = max(totals.seconds, event.t)
        self.stop = event if event.type == "stop" else None
        match event.type:
            case "start" | "upgrade":
                self.versions.append(event.versions)
            case "step":
                self.versions_by_turn += self.versions[-1:]
                totals.frames += len(event.frames)
                totals.actions += event.turn > 0 and event.counted
                self.turns.append(event)
                self.acted |= event.action is not None
                self.played |= event.turn > 0
            case "branch":
                kept = {name: getattr(totals, name) for name in ("actions", "frames", "seconds", "suspect")}
                self.totals = Totals(**kept, inherited=event.inherited)
                self.usd_in_flight = self.usd_of_faults = 0
                self.acted = self.played = False
            case "sent":
                self.usd_in_flight = event.usd
            case "reply":
                self._count_reply(event)
                self.held.add_reply(event.role, len(self.turns) - 1)
            case "extra_usage":
                totals.usd_unbilled = max(0, round(totals.usd_unbilled - event.usd, 9))
            case "failure":
                self._count_failure(event)
            case "result":
                self._count_result(event)
            case "stop":
                totals.suspect |= event.reason is StopReason.INPUT_DROPPED
                self.tool_failed |= event.reason in ACCEPTS_TOOL_FAILURES
            case "context":
                totals.handoffs += event.reason in ("checkpoint", "forced", "strategy")
                self.held.open_context(event.role, len(self.turns) - 1, rounds_kept=event.keep // 2)

    def _count_result(self, result: "Result") -> None:
        totals = self.totals
        count_name(totals.tools, result.call.tool, even_if_empty=True)
        totals.mistakes += result.error and not result.failed
        totals.tool_failures += result.failed
        if result.error:
            count_name(totals.tool_errors, result.call.tool, even_if_empty=True)
        if result.look:
            count_name(totals.looks, result.look.kind)
            totals.looks_beyond_context += self.held.is_beyond(result.role, result.look)

    def _count_reply(self, reply: "Reply") -> None:
        totals, served = self.totals, reply.served
        self.played = True
        totals.model_calls += 1
        totals.usage += reply.usage
        totals.unpriced_calls += not reply.priced
        self._count_cost(reply.usd, reply.estimated, discarded=reply.stop != "done", billed=reply.billed)
        totals.recoded_images += served.get("recoded_images", 0)
        count_name(totals.refusals, served.get("refusal"))
        count_name(totals.clients, served.get("client"))
        count_name(totals.served, served.get("model"), longest=200)
        for concession in served.get("concessions", ()):
            count_name(totals.concessions, concession)

    def _count_failure(self, failure: "Failure") -> None:
        totals = self.totals
        totals.failed_calls += failure.kind != "test"
        totals.abandoned += failure.kind == "stuck" and not failure.restart
        totals.restarts += failure.restart
        totals.overflows += failure.kind == "too_large"
        if failure.kind != "too_large":  # it has a cost only if the model wrote until its context was full
            self.usd_of_faults += failure.usd
        self._count_cost(failure.usd, estimated=failure.kind != "test", discarded=True)

    def _count_cost(self, usd: float, estimated: bool, discarded: bool, billed: bool = True) -> None:
        self.usd_in_flight = 0
        self.totals.usd += usd
        if billed:
            self.dearest_call = max(self.dearest_call, usd)
        else:
            self.totals.usd_unbilled += usd
        if estimated:
            self.totals.usd_estimated += usd
        if discarded:
            self.totals.usd_discarded += usd


def count_name(counts: dict[str, int], given: object, longest: int = 40, even_if_empty: bool = False) -> None:
    name = str(given or "")[:longest]
    if (name or even_if_empty) and (name in counts or len(counts) < MAX_NAMES):
        counts[name] = counts.get(name, 0) + 1
