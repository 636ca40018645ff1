"""Getting one reply out of a model: the cap, the retries and the accounts."""

import asyncio
from dataclasses import replace
from itertools import count
from typing import Protocol

from vista_cli.agent import retries
from vista_cli.agent.conversation import Conversation
from vista_cli.agent.retries import Trouble
from vista_cli.agent.watch import Watch
from vista_cli.clock import awake, until
from vista_cli.config.schema import Config
from vista_cli.errors import Halt
from vista_cli.models.base import Fault, Model, Request
from vista_cli.results.events import Failure, Reply, Sent
from vista_cli.results.log import EventLog

GRACE_SECONDS = 10  # past `limits.hours`, for one call


class Supervisor(Protocol):
    """What the run gives each episode."""

    @property
    def answered(self) -> bool:
        """Whether any model call has succeeded since the command began."""

    def arm_has_acted(self) -> bool:
        """Whether any episode of this run or arm has ever played a valid action."""

    async def admit(self, reserve: float) -> None:
        """Return when a call that may cost this much can start, or raise `Halt`."""

    async def wait(self, seconds: float, why: str) -> None:
        """Sleep, with the reason on show, but not past the run's stop."""

    def warn(self, message: str) -> None: ...


class Asker:
    """Makes an episode's model calls, and logs each with its cost."""

    def __init__(self, model: Model, config: Config, log: EventLog, supervisor: Supervisor) -> None:
        self._model, self._config, self._log, self.supervisor = model, config, log, supervisor
        self._watch = Watch()

    async def ask(self, talk: Conversation, request: Request) -> None:
        """Log a reply, or a failure that calls for a fresh context. Anything else that cannot be retried halts."""
        failing_since: float | None = None
        for tries in count(1):
            await self._admit(request)
            try:
                reply = await self._call(request, talk.role)
                break
            except Fault as fault:
                failing_since = failing_since or awake()
                trouble = Trouble(
                    fault=fault,
                    tries=tries,
                    seconds=awake() - failing_since,
                    opening=len(request.turns) == 1,
                    rejected_before=talk.rejected,
                    others_answered=self.supervisor.answered,
                )
                kind = retries.kind_of(trouble)
                self._log.append(
                    Failure(role=talk.role, kind=kind, cause=fault.cause, measure=fault.measure, usd=fault.usd)
                )
                if talk.unsendable:
                    return
                pause = retries.pause_after(trouble, self._config.model.retry_minutes)
                with self._log.untimed():
                    await self.supervisor.wait(pause, f"retry {tries} in {pause:.1f} s: {fault.cause}")
        self._log.append(replace(reply, role=talk.role))
        self._watch.observe(request, reply)
        if self._watch.cache_failing and self._model.paid and self._config.model.cache != "off":
            self.supervisor.warn("The prompt cache is not being read, which multiplies the bill by about five.")
        if reply.served.get("input_transformations"):
            self.supervisor.warn("The server is leaving out some earlier reasoning; each reply in the log says which.")

    async def _call(self, request: Request, role: int) -> Reply:
        """One try. The time of one that gives no reply is not play."""
        if self._model.paid:
            self._log.append(Sent(usd=self._model.estimate(request)))
        began = awake()
        try:
            async with until(lambda: began + self._config.limits.hours * 3600 + GRACE_SECONDS):
                return await self._model.reply(request)
        except Fault:
            self._log.discount(awake() - began)
            raise
        except asyncio.CancelledError:
            self._drop(request, role, began, "the command stopped during this call")
            raise
        except TimeoutError:
            cause = "one call lasted longer than limits.hours allows a whole episode"
            self._drop(request, role, began, cause)
            raise Halt("paused", cause, unanswered=True) from None

    def _drop(self, request: Request, role: int, began: float, cause: str) -> None:
        self._log.discount(awake() - began)
        self._log.append(Failure(role=role, kind="dropped", cause=cause, usd=self._model.estimate(request)))

    async def _admit(self, request: Request) -> None:
        if self._config.model.watch and (fault := self._watch.fault):
            raise Halt("paused", fault, whole_run=True, suspect=True)
        try:
            with self._log.untimed():
                await self.supervisor.admit(self._model.highest_cost(request))
        except Halt as halt:
            halt.suspect &= self._watch.uneasy  # another episode saw it first; was this one seeing it too?
            raise
