"""The built-in loop, and what only a client adds to it: restarts, and usage limits."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from vista_cli.agent.conversation import Conversation
from vista_cli.agent.driver import Supervisor
from vista_cli.agent.episode import Episode
from vista_cli.agent.loop import Agent
from vista_cli.agent.retries import wait_before
from vista_cli.clients.player import ClientPlayer
from vista_cli.clients.reports import ClientLost, UsageLimit
from vista_cli.clock import awake
from vista_cli.errors import Halt
from vista_cli.models.registry import seat_of
from vista_cli.results.events import Context, Event, ExtraUsage, Failure, FailureKind, FinalEnd

MAX_RESTARTS = 3  # between two hand-offs. A score earned on ever fresh contexts would be the fault's.
CLOCK_SECONDS = 30  # between looks at the wall clock, which runs on while the machine sleeps


class ClientAgent(Agent):
    """The driver of an episode that Claude Code or Codex plays."""

    def __init__(self, episode: Episode, supervisor: Supervisor) -> None:
        self._clients = ClientPlayer(seat_of(episode.spec))
        self._restarts = 0
        self._replacing = False  # the next context is a lost client's
        super().__init__(episode, supervisor, lambda _: self._clients)
        self.log.follow(self._count)

    def _count(self, event: Event) -> None:
        """A context that ends in good order wipes the slate."""
        if isinstance(event, Failure) and event.restart:
            self._replacing = True
        elif isinstance(event, Context):
            if not self._replacing:
                self._restarts = 0
            self._replacing = False

    async def play(self) -> FinalEnd:
        try:
            return await super().play()
        finally:
            if usd := self._clients.unlogged_cost():
                cause = "the client had begun another call by itself"
                with suppress(OSError):  # a full log takes nothing more
                    self.log.append(Failure(role=self._clients.role, kind="dropped", cause=cause, usd=usd))

    async def exchange(self, talk: Conversation) -> None:
        """After a setback there is no reply, and the loop comes back for one."""
        self._clients.role = talk.role
        try:
            await super().exchange(talk)
        except UsageLimit as limit:
            self.log.discount(awake() - self._clients.asked)
            await self._wait_out(limit, talk)
        except ClientLost as lost:
            self.log.discount(awake() - self._clients.asked)
            await self._restart(lost, talk)
        finally:
            self._log_extra_usage()

    def _log_extra_usage(self) -> None:
        if usd := self._clients.take_extra_usage():
            with suppress(OSError):  # a full log takes nothing more
                self.log.append(ExtraUsage(usd=usd))

    async def _wait_out(self, limit: UsageLimit, talk: Conversation) -> None:
        when = datetime.fromtimestamp(limit.resets, UTC).astimezone()
        why = f"{limit}; it resets {when:%a %H:%M %Z}"
        self._log_extra_usage()
        self.log.append(Failure(role=talk.role, kind="transient", cause=why))
        with self.log.untimed():
            while time.time() < limit.resets:
                await self.supervisor.wait(min(limit.resets - time.time(), CLOCK_SECONDS), why)
                await self.supervisor.admit(0)

    async def _restart(self, lost: ClientLost, talk: Conversation) -> None:
        """A `stuck` context is replaced by a fresh one, which opens on the notes. An opening is just sent again."""
        kind: FailureKind = "stuck" if len(talk.turns) > 1 else "transient"
        self.log.append(Failure(role=talk.role, kind=kind, cause=str(lost), usd=lost.usd, restart=kind == "stuck"))
        if lost.expected:
            return
        self._restarts += 1
        if self._restarts > MAX_RESTARTS:
            cause = f"{self._clients.client.title} failed {self._restarts} times: {lost}"
            raise Halt("paused", cause, whole_run=not self.supervisor.answered, unanswered=True)
        with self.log.untimed():
            await self.supervisor.wait(wait_before(self._restarts, 0), f"starting the client again: {lost}")
