"""Getting one reply out of a model: the cap, the retries and the accounts."""

import asyncio
from dataclasses import replace

from vista_cli.agent import retries
from vista_cli.agent.conversation import Conversation, Verdict
from vista_cli.agent.driver import Supervisor
from vista_cli.agent.retries import Trouble
from vista_cli.agent.sizes import size_of, size_of_turns
from vista_cli.agent.usage_check import ADVICE, UsageCheck, with_one_more_picture
from vista_cli.clock import awake, until
from vista_cli.config.schema import Config
from vista_cli.errors import Halt
from vista_cli.harness.arguments import compact
from vista_cli.models.base import CallError, Player, Request
from vista_cli.models.prices import no_price
from vista_cli.results.events import Failure, Reply, Sent
from vista_cli.results.log import EventLog
from vista_cli.results.tally import Tally

GRACE_SECONDS = 10  # past `limits.hours`, for one call
TRIAL_OUTPUT_TOKENS = 2048  # the least that leaves every model room to begin
NEARLY = 0.8  # a limit on images or bytes falls at a different number of tokens each time


class Caller:
    """Makes an episode's model calls, and logs each with its cost."""

    def __init__(self, player: Player, config: Config, tally: Tally, log: EventLog, supervisor: Supervisor) -> None:
        self._player, self._config, self._tally, self._log, self._supervisor = player, config, tally, log, supervisor
        self._usage = UsageCheck()
        self._unpriced = False  # a player of the user's own has reported tokens, and no dollars
        self._longest_taken = 0  # in tokens, of the requests that were answered

    async def call(self, talk: Conversation, request: Request) -> None:
        """Log a reply, or a failure that calls for a fresh context. Anything else that cannot be retried halts."""
        if self._config.model.watch:
            await self._settle_doubt(talk.role)
        replies, totals = len(request.turns) // 2, self._tally.totals
        trouble = Trouble(
            replies=replies,
            history_taken=replies > 1 or totals.model_calls > totals.handoffs + 1,
            longest_yet=request.tokens >= NEARLY * self._longest_taken,
            rejected_before=talk.verdict is Verdict.REJECTED,
        )
        while True:
            await self._admit(request)
            try:
                reply = await self._try(request, talk.role)
                break
            except CallError as fault:
                trouble.add(fault, self._supervisor.answered)
            self._log_failure(trouble, talk.role)
            if talk.verdict is Verdict.UNSENDABLE:
                return
            if retries.needs_trial(trouble):
                outcome = await self._trial(opening_of(request), talk.role, "a short request")
                if isinstance(outcome, Reply):
                    trouble.tried_short(None)
                    continue
                trouble.tried_short(outcome)
            await self._wait(trouble)
        self._longest_taken = max(self._longest_taken, request.tokens)
        reply = self._player.priced(reply)
        self._log.append(replace(reply, role=talk.role))
        self._unpriced = not reply.priced and reply.billed
        self._usage.observe(request, reply)
        if self._usage.cache_failing and self._player.paid and self._config.model.cache != "off":
            self._supervisor.warn("The prompt cache is not being read, which multiplies the bill by about five.")
        if reply.served.get("input_transformations"):
            self._supervisor.warn("The server is leaving out some earlier reasoning; each reply in the log says which.")

    def _log_failure(self, trouble: Trouble, role: int) -> None:
        fault, kind = trouble.fault, retries.kind_of(trouble)
        measure = fault.measure
        if kind == "too_large" and measure is None:
            measure = "tokens"
        self._log.append(Failure(role=role, kind=kind, cause=fault.cause, measure=measure, usd=fault.usd))

    async def _wait(self, trouble: Trouble) -> None:
        pause = retries.pause_after(trouble, self._config.model.retry_minutes)
        with self._log.untimed():
            await self._supervisor.wait(pause, f"retry {trouble.tries} in {pause:.1f} s: {trouble.fault.cause}")

    async def _settle_doubt(self, role: int) -> None:
        """The figures alone cannot tell dropped images from dropped reasoning of the same length."""
        request = self._usage.in_doubt
        if request:
            outcome = await self._trial(with_one_more_picture(request), role, "a request with one more image")
            if isinstance(outcome, Reply):
                self._usage.weigh(outcome)

    async def _trial(self, request: Request, role: int, what: str) -> Reply | CallError:
        """A call made only to see what the server does with it. It is paid for, and never played."""
        request = replace(request, output_limit=TRIAL_OUTPUT_TOKENS)
        await self._reserve(request)
        began = awake()
        outcome: Reply | CallError
        try:
            outcome = await self._try(request, role)
            self._log.discount(awake() - began)
            usd, end = self._player.priced(outcome).usd, "was answered"
        except CallError as fault:
            outcome, usd, end = fault, fault.usd, f"failed: {fault.cause}"
        self._log.append(Failure(role=role, kind="dropped", cause=f"{what}, sent as a test, {end}", usd=usd))
        return outcome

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
        limits = self._config.limits
        if self._unpriced and (limits.usd is not None or limits.episode_usd is not None):
            raise Halt("paused", no_price(self._config.model), whole_run=True)
        await self._reserve(request)

    async def _reserve(self, request: Request) -> None:
        try:
            with self._log.untimed():
                await self._supervisor.admit(self._player.highest_cost(request))
        except Halt as halt:
            if not self._usage.uneasy:  # another episode saw it first, and this one was not seeing it too
                halt.suspect = False
            raise


def opening_of(request: Request) -> Request:
    """The request that began its context."""
    turns = request.turns[:1]
    size = size_of([request.system, compact(list(request.tools))]).plus(size_of_turns(turns))
    return replace(request, turns=turns, tokens=round(size.tokens), cached=0)
