"""What the episodes of a run share while it goes: the money spent, the order to stop, and their progress."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from vista_cli.errors import Halt


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """Where an episode stands, for the display."""

    name: str
    state: str = "pending"
    note: str = ""
    levels_completed: int = 0
    levels: int = 0
    actions: int = 0
    action_limit: int = 1
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0


class Control:
    def __init__(self, cap: float | None, spent: float) -> None:
        self.cap, self.spent = cap, spent
        self.answered = False  # whether any model call has succeeded
        self.halt: Halt | None = None
        self.progress: dict[str, Progress] = {}
        self.warnings: list[str] = []
        self.on_change: Callable[[Progress], None] = lambda _: None  # told of each new state or note
        self._stopping = asyncio.Event()

    async def admit(self, paid: bool) -> None:
        """Raise `Halt` if no more model calls may start. Calls in flight are never cut, as they are paid for."""
        await asyncio.sleep(0)  # a keyless player never waits, and would starve the others
        if paid and self.cap is not None and self.spent >= self.cap:
            cause = (
                f"the spending cap is reached (${self.spent:,.2f} of ${self.cap:,.2f}). Raise limits.usd to continue"
            )
            self.stop(Halt("paused", cause, whole_run=True))
        if self.halt:
            raise Halt(self.halt.end, self.halt.cause, suspect=self.halt.suspect)

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)

    def charge(self, usd: float, answered: bool) -> None:
        self.spent += usd
        self.answered |= answered

    def stop(self, halt: Halt) -> None:
        self.halt = self.halt or halt
        self._stopping.set()

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def report(self, progress: Progress) -> None:
        before = self.progress.get(progress.name)
        self.progress[progress.name] = progress
        if before and (before.state, before.note) != (progress.state, progress.note):
            self.on_change(progress)
