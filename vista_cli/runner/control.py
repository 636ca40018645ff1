"""What the episodes of a run share while it goes: the money spent, the order to stop, and their progress."""

import asyncio
import math
import re
from collections.abc import Callable
from contextlib import suppress

from vista_cli.agent.retries import REJECTED
from vista_cli.errors import Halt
from vista_cli.runner.budget import Budget
from vista_cli.runner.progress import Progress

UNANSWERED_TO_STOP = 3  # episodes
NEAR_THE_CAP = "Fewer calls run at once, since each has its highest possible cost set aside under limits.usd."


class Control:
    """Lets model calls start, and stops the run when the cap, a fault or the user says so."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.answered = False  # whether any model call has succeeded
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
                cause = f"the spending cap is reached ({figures}). Raise limits.usd to continue"
                self.stop(Halt("paused", cause, whole_run=True))
            else:
                if math.inf not in self.budget.reserved.values():
                    self.warn(NEAR_THE_CAP)
                await self.wait_for_room()
        if self.halt:
            halt = self.halt
            raise Halt(
                "interrupted" if self.interrupted else "paused",
                halt.cause,
                suspect=halt.suspect,
                miswired=halt.miswired,
                tool_failed=halt.tool_failed,
            )

    async def reserve(self, episode: str, usd: float) -> bool:
        return self.budget.reserve(episode, usd)

    async def wait_for_room(self) -> None:
        self._released.clear()
        await self._released.wait()

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)

    def charge(self, episode: str, usd: float, answered: bool = False) -> None:
        """The episode's call is over, and cost this."""
        self.budget.spent += usd
        self.budget.release(episode)
        self._released.set()
        self.answered |= answered

    def stop(self, halt: Halt) -> None:
        self.halt = self.halt or halt
        self._stopping.set()
        self._released.set()

    @property
    def interrupted(self) -> bool:
        return self.halt is not None and self.halt.end == "interrupted"

    def interrupt(self) -> None:
        """The user's word is now the reason, whatever else was stopping the run."""
        self.halt = None
        self.stop(Halt("interrupted", "interrupted", whole_run=True))

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def report(self, progress: Progress) -> None:
        before = self.progress.get(progress.name)
        self.progress[progress.name] = progress
        if before is None:
            return
        if progress.answers > before.answers:
            self._unanswered = 0
        if progress.unanswered and not before.unanswered:
            self._unanswered += 1
            if self._unanswered >= UNANSWERED_TO_STOP or self._all_rejected_like(progress):
                # The rest would pay to meet the same.
                self.stop(Halt("paused", progress.note, whole_run=True))
        if (before.state, before.note) != (progress.state, progress.note):
            self.on_change(progress)

    def _all_rejected_like(self, latest: Progress) -> bool:
        """Whether another episode has met the same rejection, and none has got further than they did."""
        if not latest.note.startswith(REJECTED):
            return False
        episodes = self.progress.values()
        alike = [each for each in episodes if each.unanswered and gist(each.note) == gist(latest.note)]
        return len(alike) > 1 and max(each.answers for each in alike) == max(each.answers for each in episodes)


def gist(cause: str) -> str:
    """Without the ids and counts that differ from one request to the next."""
    return re.sub(r"[\w-]*\d[\w-]*", "", cause)
