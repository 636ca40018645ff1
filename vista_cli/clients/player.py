"""Claude Code or Codex as a player of the built-in loop, which therefore keeps the whole method."""

import time
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from vista_cli.clients.readiness import make_client
from vista_cli.clients.reports import ClientLost, Idle, UsageLimit
from vista_cli.clients.session import ClientSession
from vista_cli.clock import awake
from vista_cli.models.base import CallError, Player, Request, Seat
from vista_cli.models.prices import Pricing
from vista_cli.redaction import redact
from vista_cli.results.events import Reply, Usage

RECHECK_SECONDS = 60  # for a usage limit that should have reset by now, or that came with no time


PAID_EXTRA = (
    "the plan does not cover these calls, and bills them as extra usage. Switch that off in your account or choose "
    "another model; or name a key in model.api_key_env, so that limits.usd applies"
)


class ClientPlayer(Player):
    """Starts a client for each fresh context. A client cannot be given a conversation that it did not hold."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.role = 0  # whose request comes next
        self.asked = awake()  # when the last one came
        self.client = make_client(seat.model)
        self._billed = self.client.key is not None
        self._sessions: dict[int, ClientSession] = {}
        self._resets = 0.0  # when the plan's allowance returns
        self._last: Request | None = None
        self._costs: dict[ClientSession, list[float]] = defaultdict(list)  # of each reply, in a running client
        self._extra_usd = 0.0

    @cached_property
    def pricing(self) -> Pricing | None:
        return self.client.pricing()

    @property
    def paid(self) -> bool:
        return self._billed and super().paid

    def estimate(self, request: Request) -> float:
        return super().estimate(request) if self._billed else 0

    def highest_cost(self, request: Request) -> float | None:
        if not self._billed:
            return 0
        cost = super().highest_cost(request)
        if cost is None or self.client.longest_reply is None:
            return cost
        return cost + self.cost(Usage(output=self.client.longest_reply - self.seat.model.max_output_tokens))

    async def reply(self, request: Request) -> Reply:
        self.asked = awake()
        self._check_allowance()
        if request.output_limit:
            return await self._trial(request)
        session = await self._session(request)
        self._last = request
        try:
            session.give(request)
            outcome = await session.next_reply()
        except ClientLost as lost:
            usd = self._unread(session) or self.estimate(request)
            await self._close_session(self.role)
            raise ClientLost(redact(str(lost)), usd) from None
        if isinstance(outcome, Idle):
            raise self._fault(outcome, request)
        reply = replace(self.priced(outcome), billed=self._billed)
        self._costs[session].append(reply.usd)
        return reply

    def take_extra_usage(self) -> float:
        """The cost of the replies that the plan did not cover, since this was last asked."""
        for session in self._sessions.values():
            self._count_extra_usage(session)
        usd, self._extra_usd = self._extra_usd, 0.0
        return usd

    def _count_extra_usage(self, session: ClientSession) -> None:
        if session.covered is not None and not self._billed:
            costs = self._costs[session]
            self._extra_usd += sum(costs[session.covered :])
            session.covered = max(session.covered, len(costs))

    async def _close_session(self, role: int) -> None:
        session = self._sessions.pop(role)
        await session.close()
        self._count_extra_usage(session)
        self._costs.pop(session, None)

    async def _trial(self, request: Request) -> Reply:
        """A request that only tests the server gets a client of its own, so that the game's keeps its context."""
        if len(request.turns) > 1:
            raise CallError("rejected", "a client cannot be given a conversation again")
        other = ClientPlayer(self.seat)
        try:
            reply = await other.reply(replace(request, output_limit=None))
        finally:
            await other.close()
        return reply if self._billed else Reply()  # whatever a trial costs is logged as billed

    async def _session(self, request: Request) -> ClientSession:
        if len(request.turns) > 1:
            if self.role not in self._sessions:
                raise ClientLost("the client ended with the last command", expected=True)
            return self._sessions[self.role]
        if self.role in self._sessions:
            await self._close_session(self.role)
        session = self._sessions[self.role] = ClientSession(self.client)
        await session.start(request)
        return session

    def _check_allowance(self) -> None:
        """Past its allowance, a plan may go on at the API's prices, which no cap here would cover."""
        for session in self._sessions.values():
            allowance, session.allowance = session.allowance, None
            if allowance is None or self._billed:
                continue
            self._count_extra_usage(session)
            session.covered = None  # play goes on only once the plan pays again
            if allowance.resets is None and allowance.paid:
                raise CallError("fatal", PAID_EXTRA)
            if allowance.resets is None:
                raise CallError("fatal", "the plan's allowance is used up, and the client gave no time for its reset")
            self._resets = max(self._resets, allowance.resets)
        if self._resets > time.time():
            raise UsageLimit(self._resets)

    def _fault(self, stop: Idle, request: Request) -> CallError:
        fault = stop.fault or CallError("transient", "the client stopped with no reply", unusable=True)
        if stop.limited and self._billed:
            fault = CallError("fatal", f"the account's quota or credit has run out ({fault.cause})")
        elif stop.limited:
            self._check_allowance()
            fault = CallError("transient", fault.cause, retry_after=RECHECK_SECONDS)
        if stop.had_output:
            fault.usd = self.estimate(request)
        return fault

    def _unread(self, session: ClientSession) -> float:
        return sum(self.cost(reply.usage) for reply in session.unread) if self._billed else 0

    def unlogged_cost(self) -> float:
        """Of the calls that clients have made by themselves since the last reply."""
        ahead = [session for session in self._sessions.values() if session.ahead]
        if self._last is None:
            return 0
        return sum(self._unread(session) or self.estimate(self._last) for session in ahead)

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()
