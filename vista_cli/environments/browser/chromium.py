"""Finding Chromium, and keeping one running for all the episodes of a process."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright, async_playwright

from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
INSTALL = "Install one with `uv run playwright install --with-deps chromium`, or set `browser` to the path of yours."
CLOSE_SECONDS = 10
FLAGS = (
    # Nothing leaves the machine, by name or around the proxy.
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    # The same pixels whatever the graphics card, the load or the order of earlier paints.
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--disable-accelerated-2d-canvas",
    "--disable-partial-raster",
    "--disable-checker-imaging",
    "--disable-lcd-text",
    # These would run by the wall clock, or wait for a gesture.
    "--disable-smooth-scrolling",
    "--blink-settings=imageAnimationPolicy=2",
    "--autoplay-policy=no-user-gesture-required",
)


def find(configured: str | None, playwrights: str) -> str:
    if configured is not None:
        if path := shutil.which(Path(configured).expanduser()):
            return path
        raise UserError(f"browser: {configured} is not a program. {INSTALL}")
    if path := next(filter(None, map(shutil.which, (playwrights, *NAMES))), None):
        return path
    raise UserError(f"These games need Chromium, and none was found. {INSTALL}")


def first_line(error: Error) -> str:
    return error.message.partition("\n")[0][:300]


class Chromium:
    def __init__(self, playwright: Playwright, path: str) -> None:
        self._playwright, self._path = playwright, path
        self._browser: Browser | None = None
        self._launching = asyncio.Lock()
        # With many jobs on few cores, a page's time limit must not be spent waiting for the others.
        self.working = asyncio.Semaphore(4 * (os.cpu_count() or 1))
        # One at a time, so that a page that crashes the browser cannot also spoil the others' recovery.
        self.recovering = asyncio.Lock()

    async def browser(self) -> Browser:
        """The running browser, launched now if there is none or it has crashed."""
        async with self._launching:
            if self._browser is None or not self._browser.is_connected():
                try:
                    # The runner decides what a signal means: calls in flight may still need their games.
                    self._browser = await self._playwright.chromium.launch(
                        executable_path=self._path, args=FLAGS, handle_sigint=False, handle_sigterm=False
                    )
                except Error as error:
                    raise UserError(f"browser: {self._path} did not start: {first_line(error)}. {INSTALL}") from None
            return self._browser

    async def close(self) -> None:
        if self._browser:
            with suppress(Exception):  # stopping Playwright kills whatever is left
                await asyncio.wait_for(self._browser.close(), CLOSE_SECONDS)


async def shared_chromium(shared: Shared, configured: str | None) -> Chromium:
    @asynccontextmanager
    async def running() -> AsyncIterator[Chromium]:
        async with async_playwright() as playwright:
            chromium = Chromium(playwright, find(configured, playwright.chromium.executable_path))
            try:
                yield chromium
            finally:
                await chromium.close()

    return await shared.get((Chromium, configured), running)
