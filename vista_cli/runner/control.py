"""What the episodes of a run share while it goes: their progress, the money spent, and the order to stop."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from vista_cli.environments.base import Outcome
from vista_cli.results.events import Summary
from vista_cli.results.totals import NO_USAGE, Charge, Tally, Usage
from vista_cli.runner.budget import Budget
from vista_cli.stops import Halt, Reach, StopReason

UNANSWERED_TO_STOP = 3  # episodes in a row that give up on the server
CLOCK_SECONDS = 30
NEAR_THE_CAP = "Fewer calls run at once, since each has its highest possible cost set aside under limits.usd."


@dataclass(slots=True, kw_only=True)
class Progress:
    """What the run's control and the display know of an episode."""

    name: str
    state: str = "pending"  # or `running`, or its end
    note: str = ""
    reason: StopReason | None = None  # why it stopped, unless that was the whole run's stop
    levels_completed: int = 0
    levels: int = 0
    actions: int = 0
    usage: Usage = NO_USAGE
    charge: Charge = field(default_factory=Charge)
    outcome: Outcome | None = None  # so far; None for an unfinished episode that this command has not opened
    calling_since: float | None = None  # by the wall clock, which other machines share, while a call is in flight
    answers: int = 0  # usable replies since the command began

    @property
    def gave_up_on_the_server(self) -> bool:
        return self.reason is not None and self.reason.reach is Reach.SERVER


def progress_of(name: str, state: str, tally: Tally, note: str = "") -> Progress:
    totals = tally.totals
    progress = Progress(
        name=name, state=state, note=note, actions=totals.actions, usage=totals.usage, charge=totals.charge
    )
    if tally.turns:
        progress.levels_completed, progress.levels = tally.turns[-1].levels_completed, tally.turns[-1].levels
    return progress


def finished_progress(name: str, summary: Summary) -> Progress:
    totals, outcome = summary.totals, summary.outcome
    progress = Progress(name=name, state=summary.end, actions=totals.actions, usage=totals.usage, charge=totals.charge)
    progress.outcome, (progress.levels_completed, progress.levels) = outcome, outcome.levels or (0, 0)
    return progress


class Control:
    """Lets model calls start, and stops the run when the cap, a fault or the user says so."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.calls_work = False  # whether any model call has succeeded
        self.halt: Halt | None = None
        self.progress: dict[str, Progress] = {}
        self.warnings: list[str] = []
        self.on_change: Callable[[Progress], None] = lambda _: None  # told of each new state or note
        self._stopping = asyncio.Event()
        self._released = asyncio.Event()
        self._unanswered = 0  # episodes that have given up since any got a reply

    async def admit(self, episode: str, reserve: float) -> None:
        """Wait for room under the cap, or raise `Halt`. Calls in flight are never cut, as they are paid for."""
        await asyncio.sleep(0)  # a keyless player never waits, and would starve the others
        while reserve and not self.halt and not await self.reserve(episode, reserve):
            if self.budget.exhausted:
                figures = f"${self.budget.spent:,.2f} of ${self.budget.cap:,.2f}"
                self.stop(Halt(StopReason.CAP, f"the spending cap is reached ({figures})"))
            else:
                if math.inf not in self.budget.reserved.values():
                    self.warn(NEAR_THE_CAP)
                await self.wait_for_room()
        if self.halt:
            raise Halt(self.halt.reason, self.halt.detail, passed_on=True)

    async def reserve(self, episode: str, usd: float) -> bool:
        return self.budget.reserve(episode, usd)

    async def wait_for_room(self) -> None:
        self._released.clear()
        await self._released.wait()

    async def sleep(self, seconds: float) -> None:
        """Until then or the run's stop. It goes by the wall clock, which runs on while the machine is suspended."""
        until = time.time() + seconds
        while not self._stopping.is_set() and (left := until - time.time()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), min(left, CLOCK_SECONDS))

    def settle(self, episode: str, usd: float, answered: bool = False) -> None:
        """Add to what is spent, free whatever the episode had set aside, and wake those that wait for room."""
        self.budget.spent += usd
        self.budget.release(episode)
        self._released.set()
        self.calls_work |= answered

    def stop(self, halt: Halt) -> None:
        self.halt = self.halt or halt
        self._stopping.set()
        self._released.set()

    @property
    def interrupted(self) -> bool:
        return self.halt is not None and self.halt.reason is StopReason.INTERRUPTED

    def interrupt(self) -> None:
        """The user's word is now the reason, whatever else was stopping the run."""
        self.halt = None
        self.stop(Halt(StopReason.INTERRUPTED, "interrupted"))

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def report(self, progress: Progress) -> None:
        before = self.progress.get(progress.name)
        self.progress[progress.name] = progress
        if before is None:
            return
        self._stop_if_the_server_fails_everyone(before, progress)
        if (before.state, before.note) != (progress.state, progress.note):
            self.on_change(progress)

    def _stop_if_the_server_fails_everyone(self, before: Progress, now: Progress) -> None:
        if now.answers > before.answers:
            self._unanswered = 0
        if now.gave_up_on_the_server and not before.gave_up_on_the_server:
            self._unanswered += 1
            if self._unanswered >= UNANSWERED_TO_STOP:  # the rest would pay to meet the same fault
                self.stop(Halt(StopReason.SERVER_UNUSABLE, now.note))
