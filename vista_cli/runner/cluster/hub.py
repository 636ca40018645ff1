"""The run's `Control`, carried between machines: an actor in the middle, and each worker's line to it."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from ray.exceptions import RayError

from vista_cli.errors import Halt
from vista_cli.runner.control import Control, Progress

BEAT_SECONDS = 0.25


@dataclass(kw_only=True)
class News:
    """Each side sends all that it knows, so a message that is lost or repeated changes nothing."""

    costs: dict[str, float] = field(default_factory=dict)  # each episode's whole cost, by its log
    progress: dict[str, Progress] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    answered: bool = False
    halt: Halt | None = None
    drop: bool = False  # give up the calls in flight too
    spent: float = 0  # by the whole run; only the hub sets this and the next
    started: set[str] = field(default_factory=set)  # the episodes that a worker took up before any halt


class Hub:
    """It lives and dies with the command, which is how a worker learns that it is orphaned."""

    def __init__(self, spent: float, costs: dict[str, float]) -> None:
        self._known = News(spent=spent, costs=costs)

    def exchange(self, news: News, collect: bool = False) -> News:
        """The command collects what has come since it last asked."""
        known = self._known
        for name, cost in news.costs.items():
            known.spent += max(0, cost - known.costs[name])
            known.costs[name] = max(cost, known.costs[name])
        if not known.halt:
            known.started.update(news.costs)
        known.progress |= news.progress
        known.warnings += [message for message in news.warnings if message not in known.warnings]
        known.answered |= news.answered
        known.halt = known.halt or news.halt
        known.drop |= news.drop
        reply = News(spent=known.spent, answered=known.answered, halt=known.halt, drop=known.drop)
        if collect:
            reply.warnings, reply.progress, known.progress = known.warnings, known.progress, {}
            reply.started, known.started = known.started, set()
        return reply


class RemoteControl(Control):
    """One episode's view of the run. No paid call starts without a fresh total from the hub."""

    def __init__(self, hub: Any, episode: str, cap: float | None) -> None:
        super().__init__(cap, 0)
        self._hub, self._episode = hub, episode
        self.cost = 0.0
        self.dropped = False

    def charge(self, usd: float, answered: bool) -> None:
        super().charge(usd, answered)
        self.cost += usd

    async def admit(self, paid: bool) -> None:
        if paid:
            await self.exchange()
        await super().admit(paid)

    async def exchange(self) -> None:
        news = News(
            costs={self._episode: self.cost},
            progress=self.progress,
            warnings=self.warnings,
            answered=self.answered,
            halt=self.halt,
        )
        try:
            reply = await self._hub.exchange.remote(news)
        except RayError:
            reply = News(halt=Halt("interrupted", "the command that ran this episode is gone", whole_run=True))
        self.spent = max(self.spent, reply.spent)
        self.answered |= reply.answered
        self.dropped |= reply.drop
        if reply.halt:
            self.stop(reply.halt)

    async def keep_in_touch(self, work: asyncio.Task[None]) -> None:
        """Until the work ends, and once more after."""
        while not (await asyncio.wait([work], timeout=BEAT_SECONDS))[0]:
            await self.exchange()
            if self.dropped and not work.cancelling():
                work.cancel()
        await self.exchange()
