"""Getting one reply out of a model: the cap, the retries and the accounts."""

import random
import time
from dataclasses import replace
from itertools import count
from typing import Protocol

from vista_cli.agent.conversation import Conversation
from vista_cli.agent.watch import Watch
from vista_cli.config.schema import ModelConfig
from vista_cli.errors import Halt
from vista_cli.models.base import Fault, Model, Request
from vista_cli.results.events import Failure, Sent
from vista_cli.results.log import EventLog

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TRIES_TO_CONNECT = 6
TRIES_TO_BELIEVE_SIZE = 5


class Supervisor(Protocol):
    """What the run gives each episode."""

    @property
    def answered(self) -> bool:
        """Whether any model call has succeeded since the command began."""

    async def admit(self, paid: bool) -> None:
        """Raise `Halt` if no more calls may start."""

    async def wait(self, seconds: float, why: str) -> None:
        """Sleep, with the reason on show, but not past the run's stop."""

    def warn(self, message: str) -> None: ...


class Asker:
    def __init__(self, model: Model, config: ModelConfig, log: EventLog, supervisor: Supervisor) -> None:
        self._model, self._config, self._log, self._supervisor = model, config, log, supervisor
        self._watch = Watch()

    async def ask(self, talk: Conversation, request: Request) -> None:
        """Log a reply, or a failure that calls for a fresh context. Anything else that cannot be retried halts."""
        failing_since: float | None = None
        for tries in count(1):
            await self._admit()
            if self._model.paid:
                self._log.append(Sent(usd=self._model.estimate(request)))
            began = time.monotonic()
            try:
                reply = await self._model.reply(request)
                break
            except Fault as fault:
                self._log.discount(time.monotonic() - began)
                self._log.append(self._failure(fault, tries, talk))
                if talk.unsendable:
                    return
                failing_since = failing_since or time.monotonic()
                pause = self._pause(fault, tries, time.monotonic() - failing_since, first=len(request.turns) == 1)
                with self._log.untimed():
                    await self._supervisor.wait(pause, f"retry {tries} in {pause:.1f} s: {fault.cause}")
        self._log.append(replace(reply, role=talk.role))
        self._watch.observe(request, reply)
        if self._watch.cache_failing and self._model.paid and self._config.cache != "off":
            self._supervisor.warn("The prompt cache is not being read, which multiplies the bill by about five.")
        if reply.served.get("input_transformations"):
            self._supervisor.warn("The server is leaving out some earlier reasoning; each reply in the log says which.")

    async def _admit(self) -> None:
        if self._config.watch and (fault := self._watch.fault):
            raise Halt("paused", fault, whole_run=True, suspect=True)
        try:
            with self._log.untimed():
                await self._supervisor.admit(self._model.paid)
        except Halt as halt:
            halt.suspect &= self._watch.uneasy  # another episode saw it first; was this one seeing it too?
            raise

    def _failure(self, fault: Fault, tries: int, talk: Conversation) -> Failure:
        failure = Failure(role=talk.role, kind=fault.kind, cause=fault.cause, measure=fault.measure, usd=fault.usd)
        if len(talk.turns) > 1 and fault.measure and tries >= TRIES_TO_BELIEVE_SIZE:
            return replace(failure, kind="too_large")
        # Rejected in two commands, so it will not pass: reasoning signed for another account, say. But a context is
        # given up only on evidence that a fresh one would do better.
        again = fault.kind == "rejected" and talk.rejected and len(talk.turns) > 1
        return (
            replace(failure, kind="stuck") if again and (fault.about_history or self._supervisor.answered) else failure
        )

    def _pause(self, fault: Fault, tries: int, seconds: float, first: bool) -> float:
        """How long to wait before the next try, if there should be one."""
        if fault.kind == "too_large":
            advice = "See model.max_output_tokens, and the server's context size."
            raise Halt("paused", f"even a fresh context is too large ({fault.cause}). {advice}", whole_run=True)
        misconfigured = fault.kind == "rejected" and first and not (self._supervisor.answered or fault.about_history)
        if fault.kind == "fatal" or misconfigured:
            raise Halt("paused", fault.cause, whole_run=True)
        if fault.kind == "rejected":
            raise Halt("error", f"the request was rejected ({fault.cause})")
        if fault.unreachable and tries >= TRIES_TO_CONNECT and not self._supervisor.answered:
            raise Halt("paused", f"the model's address cannot be reached ({fault.cause})", whole_run=True)
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(tries - 1, 20)) * random.uniform(0.5, 1)
        # The server knows best at first. Later, a short wait that it keeps asking for must not become a hammer.
        pause = fault.retry_after if fault.retry_after and tries <= 3 else max(fault.retry_after, backoff)
        if seconds + pause > self._config.retry_minutes * 60:
            raise Halt(
                "paused", f"no answer within model.retry_minutes ({self._config.retry_minutes:g}): {fault.cause}"
            )
        return pause
