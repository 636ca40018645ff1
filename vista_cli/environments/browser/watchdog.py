"""Telling a page that has hung from one that is slow, or on a busy machine."""

import asyncio

from playwright.async_api import CDPSession

from vista_cli.environments.browser.traffic import Traffic

PATIENCE = 60.0  # seconds in which no frame ends and no file comes
IDLE_PATIENCE = 10  # times as many, for a page that is only waiting, as it does for software WebGL
LOOKS = 12  # within the patience


class Watchdog:
    """A page gets as long as it needs, while its frames keep ending.

    Without that, only the processor time that its own scripts use counts in full, which other work cannot change.
    """

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._session: CDPSession | None = None
        self._beats = 0

    async def watch(self, session: CDPSession) -> None:
        await session.send("Performance.enable")
        self._session = session

    def beat(self) -> None:
        self._beats += 1

    async def fault(self) -> str:
        """Returns only when the page is to be given up on."""
        interval, last_progress = PATIENCE / LOOKS, None
        quiet_looks, busy_since = 0, None
        while True:
            await asyncio.sleep(interval)
            busy = await self._script_seconds(interval)
            progress = (self._beats, self._traffic.arrivals)
            if progress != last_progress:
                last_progress, quiet_looks, busy_since = progress, 0, None
            quiet_looks += 1
            busy_since = busy if busy_since is None else busy_since
            if quiet_looks >= LOOKS and (owed := self._traffic.owed()):
                return f"the page did not load: {owed[0][:200]} took over {PATIENCE:g} s"
            if busy is not None and busy_since is not None and busy - busy_since >= PATIENCE:
                return f"the page hung: its scripts ran for {PATIENCE:g} s without ending a frame"
            if quiet_looks >= LOOKS * IDLE_PATIENCE:
                return f"the page hung: no answer in {PATIENCE * IDLE_PATIENCE:g} s"

    async def _script_seconds(self, timeout: float) -> float | None:
        """Of the page's thread. Chromium answers this even in an endless loop, but not while it waits to draw."""
        if self._session is None:
            return None
        try:
            answer = await asyncio.wait_for(self._session.send("Performance.getMetrics"), timeout)
        except Exception:  # whatever is wrong, the call that is being watched meets it too
            return None
        return next((each["value"] for each in answer["metrics"] if each["name"] == "ThreadTime"), None)
