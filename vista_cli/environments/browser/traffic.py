"""Following a page's requests, so that its clock can wait for every file however slowly it comes."""

import asyncio
import re
from collections.abc import Collection
from dataclasses import dataclass

from playwright.async_api import CDPSession

from vista_cli.data import Json
from vista_cli.environments.browser.file_proxy import ORIGIN, FileProxy

POLL_SECONDS = 0.005
AWAITED = ("Document", "Font", "Image", "Media", "Script", "Stylesheet", "XHR")  # the page scripts wait for a fetch
# The machine's doing. A missing file, or a request that the page cancels or may not make, fails alike in every run.
TRANSPORT_FAULT = re.compile(r"CONNECTION|EMPTY_RESPONSE|LENGTH_MISMATCH|NETWORK_|RESOURCES|MEMORY|TIMED_OUT")


@dataclass(frozen=True, slots=True)
class PageRequest:
    address: str
    awaited: bool
    ours: bool  # it asks for one of the game's files or libraries


class Traffic:
    """The requests that one page has open, and the first of the game's files that was lost on its way."""

    def __init__(self, proxy: FileProxy, libraries: Collection[str], patience: float) -> None:
        self._proxy, self._libraries, self._patience = proxy, libraries, patience
        self._open: dict[str, PageRequest] = {}
        self._arrived = False
        self.arrivals = 0
        self.lost: str | None = None

    async def watch(self, session: CDPSession) -> None:
        # Not Playwright's own events: on a page with routes they come late, after the page may have asked to go on.
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.loadingFinished", self._on_end)
        session.on("Network.loadingFailed", self._on_failure)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})

    def forget(self) -> None:
        self._open.clear()
        self._proxy.answered.clear()

    def owed(self) -> list[str]:
        """The game's files that have been asked for and not handed over."""
        asked = {request.address for request in self._open.values() if request.ours and request.awaited}
        return sorted(address.removeprefix(ORIGIN) for address in asked if address not in self._proxy.answered)

    async def wait(self) -> bool:
        """Wait for the open requests, and say whether any has ended since the last call.

        The browser never reports the end of some. Those are given up on, but never while a file is owed. Patience is
        counted in polls, so that it stretches on a busy machine.
        """
        quiet = 0
        while awaited := self._awaited():
            await asyncio.sleep(POLL_SECONDS)
            quiet += 1
            if self._awaited() != awaited or self.owed():
                quiet = 0
            if quiet * POLL_SECONDS >= self._patience:
                self._open.clear()
        arrived, self._arrived = self._arrived, False
        return arrived

    def _awaited(self) -> list[str]:
        return [key for key, request in self._open.items() if request.awaited]

    def _on_request(self, event: Json) -> None:
        if not event["loaderId"]:  # a worker's script, whose end is reported to the worker
            return
        address = event["request"]["url"]
        known = address.startswith(f"{ORIGIN}/") or address in self._libraries
        ours = known and event["request"]["method"] == "GET"
        self._open[event["requestId"]] = PageRequest(address, event.get("type") in AWAITED, ours)

    def _on_response(self, event: Json) -> None:
        if event["type"] == "Media":  # the rest of a long one is read only as it plays
            self._on_end(event)

    def _on_end(self, event: Json) -> None:
        request = self._open.pop(event["requestId"], None)
        if request and request.awaited:
            self._arrived = True
            self.arrivals += 1

    def _on_failure(self, event: Json) -> None:
        request, reason = self._open.get(event["requestId"]), event["errorText"]
        if self.lost is None and request and request.ours and TRANSPORT_FAULT.search(reason):
            self.lost = f"{request.address.removeprefix(ORIGIN)[:200]} gave {reason}"
        self._on_end(event)
