"""Claude Code or Codex as a player of the built-in loop, which therefore keeps the whole method."""

import time
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime

from vista_cli.clients.base import Idle
from vista_cli.clients.requirements import make_client
from vista_cli.clients.session import ClientSession
from vista_cli.models.base import Player, Request, Seat
from vista_cli.models.faults import CallError
from vista_cli.models.prices import Pricer
from vista_cli.results.events import Reply

RECHECK_SECONDS = 60  # for a usage limit that should have reset by now, or that came with no time


PAID_EXTRA = (
    "the plan does not cover these calls, and bills them as extra usage. Switch that off in your account or choose "
    "another model; or name a key in model.api_key_env, so that limits.usd applies"
)


class ClientPlayer(Player):
    """Starts a client for each fresh context. A client cannot be given a conversation that it did not hold."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.client = make_client(seat.model)
        self._billed = self.client.key is not None
        self.pricer = Pricer(seat.model, billed=self._billed, longest_reply=self.client.longest_reply)
        self._sessions: dict[int, ClientSession] = {}  # by role
        self._resets = 0.0  # when the plan's allowance returns
        self._last: Request | None = None
        self._costs: dict[ClientSession, list[float]] = defaultdict(list)  # of each reply, in a running client
        self._extra_usd = 0.0

    async def reply(self, request: Request) -> Reply:
        self._check_allowance()
        if request.output_limit:
            return await self._test(request)
        session = await self._session(request)
        self._last = request
        try:
            session.give(request)
            outcome = await session.next_reply()
        except CallError as fault:
            if fault.loses_the_client:
                fault.usd = self._cost_of_unread(session) or self._cost_if_lost(request)
                await self._close_session(request.role)
            raise
        if isinstance(outcome, Idle):
            raise self._fault(outcome, request)
        reply = self.pricer.priced(outcome)
        self._costs[session].append(reply.usd)
        return reply

    def take_extra_usage(self) -> float:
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

    async def _test(self, request: Request) -> Reply:
        """A request that only tests the server gets a client of its own, so that the game's keeps its context."""
        other = ClientPlayer(self.seat)
        try:
            return await other.reply(replace(request, output_limit=None))
        finally:
            await other.close()

    async def _session(self, request: Request) -> ClientSession:
        role = request.role
        if len(request.turns) > 1:
            if role not in self._sessions:
                raise CallError("no_client", "the client ended with the last command")
            return self._sessions[role]
        if role in self._sessions:
            await self._close_session(role)
        session = self._sessions[role] = ClientSession(self.client)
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
            when = datetime.fromtimestamp(self._resets, UTC).astimezone()
            cause = f"the plan's usage limit is reached; it resets {when:%a %H:%M %Z}"
            raise CallError("usage_limit", cause, retry_after=self._resets - time.time())

    def _fault(self, stop: Idle, request: Request) -> CallError:
        fault = stop.fault or CallError("broken", "the client stopped with no reply")
        if stop.limited and self._billed:
            fault = CallError("fatal", f"the account's quota or credit has run out ({fault.cause})")
        elif stop.limited:
            self._check_allowance()
            fault = CallError("transient", fault.cause, retry_after=RECHECK_SECONDS)
        if stop.had_output:
            fault.usd = self._cost_if_lost(request)
        return fault

    def _cost_if_lost(self, request: Request) -> float:
        return self.pricer.charge(self.usage_so_far(request)).billed

    def _cost_of_unread(self, session: ClientSession) -> float:
        return sum(self.pricer.charge(reply.usage).billed for reply in session.unread)

    def cost_of_unasked_calls(self) -> float:
        if self._last is None:
            return 0
        ahead = [session for session in self._sessions.values() if session.ahead]
        return sum(self._cost_of_unread(session) or self._cost_if_lost(self._last) for session in ahead)

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()
