"""An episode's totals, counted from its events."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from vista_cli.results.events import (
    Branch,
    Context,
    Event,
    ExtraUsage,
    Failure,
    Reply,
    Result,
    Sent,
    Step,
    Stop,
    Summary,
    Totals,
)
from vista_cli.results.log import DamagedLog, parse, read_events, read_lines, read_start, read_summary

MAX_NAMES = 32  # of tools or models; a model or a server can invent any number


class Tally:
    """Follows a log, and keeps its turns and totals."""

    def __init__(self) -> None:
        self.totals = Totals()
        self.turns: list[Step] = []
        self.stop: Stop | None = None  # set while the last event is one
        self.unanswered = 0.0  # the estimated cost of a request that is still out
        self.dearest_call = 0.0
        self.usd_of_faults = 0.0  # the part of the cost that the model did not cause
        self.failure_seen = False  # whether the episode has stopped for a failure of the user's tool
        self.acted = False  # whether any valid action has been played
        self.level_began = 0  # the actions that had been played by then

    def apply(self, event: Event) -> None:
        totals = self.totals
        totals.seconds = max(totals.seconds, event.t)
        if not isinstance(event, Summary):
            self.stop = event if isinstance(event, Stop) else None
        match event:
            case Step():
                totals.frames += len(event.frames)
                totals.actions += event.turn > 0 and event.counted
                if self.turns and event.levels_completed != self.turns[-1].levels_completed:
                    self.level_began = totals.actions
                self.turns.append(event)
                self.acted |= event.action is not None
            case Branch():
                self.totals = Totals(
                    actions=totals.actions,
                    frames=totals.frames,
                    seconds=totals.seconds,
                    suspect=totals.suspect,
                    inherited=event.inherited,
                )
                self.unanswered, self.usd_of_faults, self.acted = 0, 0, False
            case ExtraUsage():
                totals.usd_unbilled = max(0, round(totals.usd_unbilled - event.usd, 9))
            case Sent():
                self.unanswered = event.usd
            case Reply():
                totals.model_calls += 1
                totals.usage += event.usage
                totals.unpriced_calls += not event.priced
                if event.served.get("refusal"):
                    count_name(totals.refusals, str(event.served["refusal"])[:40])
                self._charge(event.usd, event.estimated, discarded=event.stop != "done", billed=event.billed)
                totals.recoded_images += event.served.get("recoded_images", 0)
                if event.served.get("client"):
                    count_name(totals.clients, str(event.served["client"])[:40])
                if event.served.get("model"):
                    count_name(totals.served, str(event.served["model"])[:200])
                for concession in event.served.get("concessions", ()):
                    count_name(totals.concessions, str(concession)[:40])
            case Failure():
                totals.failed_calls += 1
                if event.kind != "too_large":  # that one costs only when the model writes on to its context's end
                    self.usd_of_faults += event.usd
                totals.abandoned += event.kind == "stuck" and not event.restart
                totals.restarts += event.restart
                totals.overflows += event.kind == "too_large"
                self._charge(event.usd, estimated=True, discarded=True)
            case Result():
                count_name(totals.tools, event.call.tool[:40])
                totals.mistakes += event.error and not event.failed
                totals.tool_failures += event.failed
            case Stop():
                totals.suspect |= event.suspect
                self.failure_seen |= event.tool_failed
            case Context():
                totals.handoffs += event.reason in ("checkpoint", "forced", "strategy")

    def _charge(self, usd: float, estimated: bool, discarded: bool, billed: bool = True) -> None:
        self.unanswered = 0
        if billed:
            self.dearest_call = max(self.dearest_call, usd)
        else:
            self.totals.usd_unbilled += usd
        self.totals.usd += usd
        if estimated:
            self.totals.usd_estimated += usd
        if discarded:
            self.totals.usd_discarded += usd


def count_name(counts: dict[str, int], name: str) -> None:
    if name in counts or len(counts) < MAX_NAMES:
        counts[name] = counts.get(name, 0) + 1


def tally_readable(folder: Path) -> Tally:
    """Of every line that can be read, so that damage does not make money vanish."""
    tally = Tally()
    for line in read_lines(folder):
        with suppress(DamagedLog):
            tally.apply(parse(line))
    return tally


def spent(folder: Path) -> float:
    """What an episode has cost, with a subscription's calls at the API's prices."""
    return costs(folder)[0]


def billed(folder: Path) -> float:
    """The part of that which counts against the cap."""
    usd, unbilled = costs(folder)
    return usd - unbilled


def costs(folder: Path) -> tuple[float, float]:
    if summary := read_summary(folder):
        return summary.totals.usd, summary.totals.usd_unbilled
    tally = tally_readable(folder)
    return tally.totals.usd + tally.unanswered, tally.totals.usd_unbilled


def own_events(folder: Path) -> Iterable[Event]:
    """Without those that the episode inherited from another run."""
    start = read_start(folder)
    if start is None or not start.config.get("branch", {}).get("from"):
        return read_events(folder)
    events = list(read_events(folder))
    last_branch = max((index for index, event in enumerate(events) if isinstance(event, Branch)), default=-1)
    return events[last_branch + 1 :]


def has_acted(folder: Path) -> bool:
    """Whether the episode has played a valid action."""
    with suppress(DamagedLog):
        return any(isinstance(event, Step) and event.action is not None for event in own_events(folder))
    return False
