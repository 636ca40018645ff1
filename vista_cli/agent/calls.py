"""Getting one reply out of a model: the cap, the retries and the accounts."""

import asyncio
from dataclasses import replace
from itertools import count

from vista_cli.agent import retries
from vista_cli.agent.conversation import Conversation, Verdict
from vista_cli.agent.driver import Supervisor
from vista_cli.agent.retries import Trouble
from vista_cli.agent.usage_check import ADVICE, UsageCheck
from vista_cli.clock import awake, until
from vista_cli.config.schema import Config
from vista_cli.errors import Halt
from vista_cli.models.base import CallError, Player, Request
from vista_cli.models.prices import no_price
from vista_cli.results.events import Failure, Reply, Sent
from vista_cli.results.log import EventLog
from vista_cli.results.tally import Tally

GRACE_SECONDS = 10  # past `limits.hours`, for one call


class Caller:
    """Makes an episode's model calls, and logs each with its cost."""

    def __init__(self, player: Player, config: Config, tally: Tally, log: EventLog, supervisor: Supervisor) -> None:
        self._player, self._config, self._tally, self._log, self._supervisor = player, config, tally, log, supervisor
        self._usage = UsageCheck()
        self._unpriced = False  # a player of the user's own has reported tokens, and no dollars

    async def call(self, talk: Conversation, request: Request) -> None:
        """Log a reply, or a failure that calls for a fresh context. Anything else that cannot be retried halts."""
        failing_since: float | None = None
        for tries in count(1):
            await self._admit(request)
            try:
                reply = await self._try(request, talk.role)
                break
            except CallError as fault:
                failing_since = failing_since or awake()
                trouble = Trouble(
                    fault=fault,
                    tries=tries,
                    seconds=awake() - failing_since,
                    opening=len(request.turns) == 1,
                    rejected_before=talk.verdict is Verdict.REJECTED,
                    others_answered=self._supervisor.answered,
                )
                kind = retries.kind_of(trouble)
                self._log.append(
                    Failure(role=talk.role, kind=kind, cause=fault.cause, measure=fault.measure, usd=fault.usd)
                )
                if talk.verdict is Verdict.UNSENDABLE:
                    return
                pause = retries.pause_after(trouble, self._config.model.retry_minutes)
                with self._log.untimed():
                    await self._supervisor.wait(pause, f"retry {tries} in {pause:.1f} s: {fault.cause}")
        self._log.append(replace(reply, role=talk.role, usd=reply.usd or self._player.cost(reply.usage)))
        self._unpriced = bool(reply.usage.input + reply.usage.output) and not reply.usd and not self._player.pricing
        self._usage.observe(request, reply)
        if self._usage.cache_failing and self._player.paid and self._config.model.cache != "off":
            self._supervisor.warn("The prompt cache is not being read, which multiplies the bill by about five.")
        if reply.served.get("input_transformations"):
            self._supervisor.warn("The server is leaving out some earlier reasoning; each reply in the log says which.")

    async def _try(self, request: Request, role: int) -> Reply:
        """One try. The time of one that gives no reply is not play."""
        if self._player.paid:
            self._log.append(Sent(usd=self._player.estimate(request)))
        began = awake()
        deadline = began + self._config.limits.hours * 3600 + GRACE_SECONDS
        try:
            async with until(lambda: deadline):
                reply = await self._player.reply(request)
        except CallError:
            self._log.discount(awake() - began)
            raise
        except asyncio.CancelledError:
            self._drop(request, role, began, "the command stopped during this call")
            raise
        except TimeoutError:
            if awake() < deadline:  # the player's own
                raise
            cause = "one call lasted longer than limits.hours allows a whole episode"
            self._drop(request, role, began, cause)
            raise Halt("paused", cause, unanswered=True) from None
        return reply

    def _drop(self, request: Request, role: int, began: float, cause: str) -> None:
        self._log.discount(awake() - began)
        self._log.append(Failure(role=role, kind="dropped", cause=cause, usd=self._player.estimate(request)))

    async def _admit(self, request: Request) -> None:
        if self._config.model.watch and self._tally.totals.suspect:
            raise Halt("error", f"it was played while the server was dropping images or history. {ADVICE}")
        if self._config.model.watch and self._usage.fault:
            raise Halt("paused", self._usage.fault, whole_run=True, suspect=True)
        if self._unpriced and self._config.limits.usd is not None:
            raise Halt("paused", no_price(self._config.model), whole_run=True)
        try:
            with self._log.untimed():
                await self._supervisor.admit(self._player.highest_cost(request))
        except Halt as halt:
            halt.suspect = (
                halt.suspect and self._usage.uneasy
            )  # another episode saw it first; was this one seeing it too?
            raise
