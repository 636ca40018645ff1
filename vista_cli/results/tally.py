"""An episode's totals, counted from its events."""

from contextlib import suppress
from pathlib import Path

from vista_cli.results.events import Context, Event, Failure, Reply, Result, Sent, Step, Stop, Summary, Totals
from vista_cli.results.log import DamagedLog, parse, read_lines, read_summary

MAX_TOOL_NAMES = 32  # a model can invent any number


class Tally:
    def __init__(self) -> None:
        self.totals = Totals()
        self.turns: list[Step] = []
        self.stop: Stop | None = None  # set while the last event is one
        self.unanswered = 0.0  # the estimated cost of a request that is still out

    def apply(self, event: Event) -> None:
        totals = self.totals
        totals.seconds = max(totals.seconds, event.t)
        if not isinstance(event, Summary):
            self.stop = event if isinstance(event, Stop) else None
        match event:
            case Step():
                self.turns.append(event)
                totals.frames += len(event.frames)
                totals.actions += event.turn > 0 and event.counted
            case Sent():
                self.unanswered = event.usd
            case Reply():
                totals.model_calls += 1
                totals.usage += event.usage
                self._charge(event.usd, event.estimated)
            case Failure():
                totals.failed_calls += 1
                totals.overflows += event.kind == "too_large"
                self._charge(event.usd, estimated=True)
            case Result():
                name = event.call.tool[:40]
                if name in totals.tools or len(totals.tools) < MAX_TOOL_NAMES:
                    totals.tools[name] = totals.tools.get(name, 0) + 1
                totals.mistakes += event.error
            case Stop():
                totals.suspect |= event.suspect
            case Context():
                totals.handoffs += event.reason in ("checkpoint", "forced")

    def _charge(self, usd: float, estimated: bool) -> None:
        self.unanswered = 0
        self.totals.usd += usd
        self.totals.usd_estimated += usd if estimated else 0


def spent(folder: Path) -> float:
    """What an episode has cost. Every readable line counts, so damage does not make money vanish."""
    if summary := read_summary(folder):
        return summary.totals.usd
    tally = Tally()
    for line in read_lines(folder):
        with suppress(DamagedLog):
            tally.apply(parse(line))
    return tally.totals.usd + tally.unanswered
