"""Model calls outside any run, for which somebody is waiting."""

import asyncio

from vista_cli.agent.retries import wait_before
from vista_cli.models.base import CallError, Player, Request
from vista_cli.results.events import Reply

TRIES = 3
LONGEST_WAIT = 30


class Asker:
    """Tries each call a few times, and adds up what they cost."""

    def __init__(self) -> None:
        self.usd = 0.0
        self.unpriced = False  # some call's cost is not known
        self.billed = 0.0  # the part that no subscription covers

    async def reply(self, player: Player, request: Request) -> Reply:
        tries = 0
        while True:
            tries += 1
            try:
                reply = await player.reply(request)
            except CallError as fault:
                self._charge(fault.usd, billed=True)
                if fault.kind != "transient" or tries == TRIES:
                    raise
                await asyncio.sleep(min(LONGEST_WAIT, wait_before(tries, fault.retry_after)))
            else:
                reply = player.priced(reply)
                self._charge(reply.usd, reply.billed)
                self.unpriced |= not reply.priced
                return reply

    def _charge(self, usd: float, billed: bool) -> None:
        self.usd += usd
        if billed:
            self.billed += usd
