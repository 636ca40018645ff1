"""One model call: room under the cap, the tries that `models/faults.py` calls for, and the cost of each in the log."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from vista_cli.agent.context_size import size_of, size_of_turns
from vista_cli.agent.episode import Episode, Supervisor
from vista_cli.agent.usage_check import UsageCheck
from vista_cli.clock import awake, until
from vista_cli.harness.arguments import compact
from vista_cli.models.base import Player, Request
from vista_cli.models.faults import RULES, CallError, FreshContext, NextStep, Retry, SendTest, Tries, decide
from vista_cli.models.prices import no_price
from vista_cli.results.events import ExtraUsage, Failure, Reply, Sent
from vista_cli.stops import Halt, StopReason

OVERTIME_SECONDS = 10  # by which one call may outlast `limits.hours`
TEST_OUTPUT_TOKENS = 2048  # a model that thinks refuses a lower limit
# A request counts as the longest so far if it has this share of the tokens of the longest that was answered. The
# share is below 1 because a server's limit may be on images or bytes, which tokens follow only roughly.
NEARLY_AS_LONG = 0.8


class Caller:
    """Makes an episode's model calls."""

    def __init__(self, player: Player, episode: Episode, supervisor: Supervisor) -> None:
        self._player, self._pricer, self._supervisor = player, player.pricer, supervisor
        self._config, self._tally, self._log = episode.spec.config, episode.tally, episode.log
        self._usage = UsageCheck()
        self._unpriced = False  # a player of the user's own has reported tokens, and no dollars
        self._longest_answered = 0  # in tokens
        self._lost_clients = 0  # since the last orderly hand-off
        self._replacing_a_client = False

    async def call(self, request: Request, rejected_before: bool) -> None:
        """Log a reply, or a failure that calls for a fresh context. Raises `Halt` if neither can be had."""
        tries = self._before_any_try(request, rejected_before)
        while True:
            self._stop_if_results_would_be_wrong()
            outcome = await self._send(request)
            if isinstance(outcome, Reply):
                self._accept(request, outcome)
                return
            self._lost_clients += outcome.kind == "client_lost"
            tries = tries.after_fault(outcome, awake())
            tries = replace(tries, calls_work=self._supervisor.calls_work, lost_clients=self._lost_clients)
            decision = decide(tries)
            self._log_failure(request.role, outcome, decision)
            if isinstance(decision, SendTest):
                tries = tries.after_test(await self._test(request))
                decision = decide(tries)
            match decision:
                case Halt():
                    raise decision
                case FreshContext():
                    self._replacing_a_client = outcome.loses_the_client
                    return
                case Retry():
                    await self._wait(decision.random_wait(), tries)

    def _before_any_try(self, request: Request, rejected_before: bool) -> Tries:
        replies, totals = len(request.turns) // 2, self._tally.totals
        if not replies and not self._replacing_a_client:
            self._lost_clients = 0
        self._replacing_a_client = False
        return Tries(
            retry_minutes=self._config.model.retry_minutes,
            replies=replies,
            history_accepted=replies > 1 or totals.model_calls > totals.handoffs + 1,
            longest_yet=request.tokens >= NEARLY_AS_LONG * self._longest_answered,
            rejected_before=rejected_before,
        )

    def _stop_if_results_would_be_wrong(self) -> None:
        """Stop before paying for play whose score or cost would be wrong."""
        model, limits = self._config.model, self._config.limits
        if model.watch and self._tally.totals.suspect:
            raise Halt(StopReason.PLAYED_BLIND, "it was played while the server was dropping images or history")
        if model.watch and self._usage.fault:
            raise Halt(StopReason.INPUT_DROPPED, self._usage.fault)
        if self._unpriced and (limits.usd is not None or limits.episode_usd is not None):
            raise Halt(StopReason.NO_PRICE, no_price(model))

    async def _send(self, request: Request) -> Reply | CallError:
        """One try. If it gives no reply, its time is taken off the episode's clock."""
        await self._wait_for_the_cap(request)
        if self._pricer.paid:
            self._log.append(Sent(usd=self._cost_if_lost(request)))
        began = awake()
        deadline = began + self._config.limits.hours * 3600 + OVERTIME_SECONDS
        try:
            async with until(lambda: deadline):
                return self._pricer.priced(await self._player.reply(request))
        except CallError as fault:
            self._log.discount(awake() - began)
            return fault
        except asyncio.CancelledError:
            self._give_up(request, began, "the command stopped during this call")
            raise
        except TimeoutError:
            if awake() < deadline:  # the player raised it
                raise
            cause = "one call lasted longer than limits.hours allows a whole episode"
            self._give_up(request, began, cause)
            raise Halt(StopReason.NO_ANSWER, cause) from None

    async def _wait_for_the_cap(self, request: Request) -> None:
        self._log_extra_usage()
        try:
            with self._log.untimed():
                await self._supervisor.admit(self._pricer.highest_cost(request.tokens))
        except Halt as halt:
            # Only an episode that saw signs of dropped input itself is marked as having played blind.
            if halt.reason is StopReason.INPUT_DROPPED and not self._usage.has_signs:
                raise Halt(StopReason.RUN_STOPPED, halt.cause, passed_on=True) from None
            raise

    def _accept(self, request: Request, reply: Reply) -> None:
        self._log.append(replace(reply, role=request.role))
        self._longest_answered = max(self._longest_answered, request.tokens)
        self._unpriced = not reply.priced and reply.billed
        self._usage.observe(request, reply)
        if self._usage.cache_failing and self._pricer.paid and self._config.model.cache != "off":
            self._supervisor.warn("The prompt cache is not being read, which multiplies the bill by about five.")
        if reply.served.get("input_transformations"):
            self._supervisor.warn("The server is leaving out some earlier reasoning; each reply in the log says which.")

    def _log_failure(self, role: int, fault: CallError, decision: NextStep) -> None:
        """The conversation reads this event, and ends its context after `too_large` or `stuck`."""
        kind = decision.logged_as if isinstance(decision, FreshContext) else RULES[fault.kind].logged_as
        measure = fault.measure or ("tokens" if kind == "too_large" else None)
        restart = kind == "stuck" and fault.loses_the_client
        self._log_extra_usage()
        self._log.append(
            Failure(role=role, kind=kind, cause=fault.cause, measure=measure, usd=fault.usd, restart=restart)
        )

    async def _test(self, request: Request) -> CallError | None:
        """Send the message that began the context, and give its fault, if any."""
        turns = request.turns[:1]
        size = size_of([request.system, compact(list(request.tools))]).plus(size_of_turns(turns))
        test = replace(request, turns=turns, tokens=round(size.tokens), cached=0, output_limit=TEST_OUTPUT_TOKENS)
        began = self._log.seconds
        outcome = await self._send(test)
        self._log.discount(self._log.seconds - began)
        if isinstance(outcome, Reply):
            fault, usd, end = None, outcome.charge.billed, "was answered"
        else:
            fault, usd, end = outcome, outcome.usd, f"failed: {outcome.cause}"
        self._log.append(
            Failure(role=request.role, kind="test", cause=f"a short request, sent as a test, {end}", usd=usd)
        )
        return fault

    async def _wait(self, seconds: float, tries: Tries) -> None:
        if not seconds:
            return
        with self._log.untimed():
            await self._supervisor.wait(
                seconds, f"retry {len(tries.faults)} in {seconds:.1f} s: {tries.faults[-1].cause}"
            )

    def _cost_if_lost(self, request: Request) -> float:
        return self._pricer.charge(self._player.usage_so_far(request)).billed

    def _give_up(self, request: Request, began: float, cause: str) -> None:
        self._log.discount(awake() - began)
        self._log.append(Failure(role=request.role, kind="dropped", cause=cause, usd=self._cost_if_lost(request)))

    def _log_extra_usage(self) -> None:
        if usd := self._player.take_extra_usage():
            self._log.append(ExtraUsage(usd=usd))

    def log_late_costs(self, role: int) -> None:
        """At the end of play, for what the player has run up since its last reply."""
        with suppress(OSError):  # the disk may be full
            self._log_extra_usage()
            if usd := self._player.cost_of_unasked_calls():
                cause = "the client had begun another call by itself"
                self._log.append(Failure(role=role, kind="dropped", cause=cause, usd=usd))
