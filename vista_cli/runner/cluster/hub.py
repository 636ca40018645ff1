"""The run's `Control`, carried between machines: an actor in the middle, and each worker's line to it."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from ray.exceptions import RayError

from vista_cli.clock import awake
from vista_cli.runner.budget import Budget
from vista_cli.runner.control import Control, Progress
from vista_cli.stops import Halt, StopReason

BEAT_SECONDS = 0.25
LEASE_SECONDS = 60  # a worker that is silent for longer is taken to be lost


@dataclass(kw_only=True)
class Update:
    """Each side sends all that it knows, so a message that is lost or repeated changes nothing."""

    costs: dict[str, float] = field(default_factory=dict)  # each episode's whole cost, by its log
    progress: dict[str, Progress] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    reserved: dict[str, float] = field(default_factory=dict)  # for each episode's call in flight; 0 if it has none
    wanted: dict[str, float] = field(default_factory=dict)  # for a call that waits to start
    answered: bool = False
    halt: Halt | None = None
    drop: bool = False  # give up the calls in flight too
    spent: float = 0  # by the whole run; only the hub sets this and the next
    started: set[str] = field(default_factory=set)  # the episodes that a worker took up before any halt


class Hub:
    """It lives and dies with the command, which is how a worker learns that it is orphaned."""

    def __init__(self, budget: Budget, costs: dict[str, float]) -> None:
        self._budget, self._known = budget, Update(costs=costs)
        self._heard: dict[str, float] = {}  # when each episode last sent an update

    def exchange(self, update: Update, collect: bool = False) -> Update:
        """The command collects what has come since it last asked."""
        known = self._known
        for name, cost in update.costs.items():
            self._budget.spent += max(0, cost - known.costs[name])
            known.costs[name] = max(cost, known.costs[name])
        if not known.halt:
            known.started.update(update.costs)
        known.progress |= update.progress
        known.warnings += [message for message in update.warnings if message not in known.warnings]
        known.answered |= update.answered
        known.halt = known.halt or update.halt
        known.drop |= update.drop
        self._reserve(update)
        reply = Update(spent=self._budget.spent, answered=known.answered, halt=known.halt, drop=known.drop)
        reply.reserved = {name: self._budget.reserved.get(name, 0) for name in update.wanted}
        if collect:
            reply.warnings, reply.progress, known.progress = known.warnings, known.progress, {}
            reply.started, known.started = known.started, set()
        return reply

    def _reserve(self, update: Update) -> None:
        budget, now = self._budget, awake()
        budget.reserved |= update.reserved
        self._heard |= dict.fromkeys([*update.reserved, *update.wanted], now)
        for name, usd in list(budget.reserved.items()):
            # A lost worker's retry may need the CPU of one that is waiting for this money.
            if not usd or now - self._heard[name] > LEASE_SECONDS:
                budget.release(name)
        for name, usd in update.wanted.items():
            budget.reserve(name, usd)


class RemoteControl(Control):
    """One episode's view of the run. No paid call starts until the hub has set its cost aside."""

    def __init__(self, hub: Any, episode: str, cap: float | None, cost: float) -> None:
        super().__init__(Budget(cap))
        self._hub, self._episode = hub, episode
        self._in_order = asyncio.Lock()  # or a beat could undo a reservation that it overtook
        self.cost = cost
        self.dropped = False

    def settle(self, episode: str, usd: float, answered: bool = False) -> None:
        super().settle(episode, usd, answered)
        self.cost += usd

    async def reserve(self, episode: str, usd: float) -> bool:
        await self.exchange(wanted=usd)
        return episode in self.budget.reserved

    async def wait_for_room(self) -> None:
        await self.sleep(BEAT_SECONDS)

    async def exchange(self, wanted: float = 0) -> None:
        async with self._in_order:
            update = Update(
                costs={self._episode: self.cost},
                reserved={self._episode: self.budget.reserved.get(self._episode, 0)},
                wanted={self._episode: wanted} if wanted else {},
                progress=self.progress,
                warnings=self.warnings,
                answered=self.calls_work,
                halt=self.halt,
            )
            try:
                reply = await self._hub.exchange.remote(update)
            except RayError:
                reply = Update(halt=Halt(StopReason.INTERRUPTED, "the command that ran this episode is gone"))
            if reply.reserved.get(self._episode):
                self.budget.reserved[self._episode] = wanted
        self.budget.spent = max(self.budget.spent, reply.spent)
        self.calls_work |= reply.answered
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
