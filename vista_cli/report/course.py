"""What an episode had used at each point of its log, and so where an allowance would have stopped it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from vista_cli.config.limits import dollars_used
from vista_cli.report.allowance import Allowance, Measure
from vista_cli.results.events import Branch, Context, Event, Failure, Reply, Result, Step, Summary
from vista_cli.results.totals import Inherited, Tally


@dataclass(frozen=True, slots=True)
class Cut:
    """How much of a log is kept."""

    events: int
    turns: int  # a plan may be cut short, so some of those events are steps that go too


class Course:
    """As in play, actions are tested after each one, and calls and dollars once a reply has been answered."""

    def __init__(self, events: Iterable[Event], inherited: Inherited | None, outside: bool) -> None:
        tally, own = Tally(), inherited is None
        self.turns = tally.turns
        self._actions: list[int] = []  # after each turn
        self._pauses: list[Cut] = []  # between the episode's own replies
        self._used: dict[Measure, list[float]] = {"calls": [], "usd": []}  # at each of those
        self._events = 0
        unanswered: int | None = None  # of the calls in the latest reply, if it has any
        for event in events:
            if own and isinstance(event, Reply | Failure | Context | Summary):
                self._pause(tally, outside)
            tally.apply(event)
            self._events += 1
            own |= isinstance(event, Branch) and event.inherited == inherited
            if isinstance(event, Step):
                self._actions.append(tally.totals.actions)
            elif own and outside and isinstance(event, Result):
                self._pause(tally, outside)
            elif own and isinstance(event, Reply):
                unanswered = len(event.calls) or None
            elif unanswered and isinstance(event, Result):
                unanswered -= 1
        if unanswered == 0:  # an unfinished log may end with no event after its last answer
            self._pause(tally, outside)

    def _pause(self, tally: Tally, outside: bool) -> None:
        """An outside client's model calls are not known, so its tool calls stand for them."""
        self._pauses.append(Cut(self._events, len(self.turns)))
        self._used["calls"].append(sum(tally.totals.tools.values()) if outside else tally.totals.model_calls)
        self._used["usd"].append(dollars_used(tally))

    def most(self, measure: Measure) -> float:
        used = self._actions if measure == "actions" else self._used[measure]
        return used[-1] if used else 0

    def cut_at(self, allowance: Allowance) -> Cut | None:
        """None if the episode never used that much."""
        if allowance.amount > self.most(allowance.measure):
            return None
        if allowance.measure != "actions":
            return self._pauses[bisect_left(self._used[allowance.measure], allowance.amount)]
        turns = bisect_left(self._actions, allowance.amount) + 1
        following = bisect_left(self._pauses, turns, key=lambda pause: pause.turns)
        return Cut(self._pauses[following].events if following < len(self._pauses) else self._events, turns)
