"""Finding Chromium, and keeping one running for all the episodes of a process."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Browser, Playwright, async_playwright

from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
INSTALL = "Install one with `uv run playwright install --with-deps chromium`, or set `browser` to the path of yours."
ANOTHER = (
    "If it lacks a library, or is no Chromium, `uv run playwright install --with-deps chromium` gives a whole one."
)
LONGEST_TMPDIR = 50  # bytes
CLOSE_SECONDS = 10
ANSWER_SECONDS = 60
GONE = ("has been closed", "Connection closed")  # Playwright's words; some versions raise a bare Exception with them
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
    "--disable-gpu-watchdog",  # it would take a slow frame for a hung one, and blank the game's canvas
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
    for name in (playwrights, *NAMES):
        if path := shutil.which(name):
            return path
    raise UserError(f"These games need Chromium, and none was found. {INSTALL}")


def is_gone(error: Exception) -> bool:
    return any(words in str(error) for words in GONE)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:300]


def last_words(error: Exception) -> str:
    """What the browser itself printed, which Playwright puts in the log at the end of its message."""
    printed = dict.fromkeys(line.partition("][err] ")[2].strip() for line in str(error).splitlines())
    return " ".join(filter(None, printed))[-600:].rstrip(".") or first_line(error)


def environment() -> dict[str, str | float | bool]:
    """Chromium makes a socket in the temporary folder, and a socket's whole path has about 100 bytes."""
    variables: dict[str, str | float | bool] = dict(os.environ)
    if len(os.fsencode(os.environ.get("TMPDIR", ""))) > LONGEST_TMPDIR and os.access("/tmp", os.W_OK):
        variables["TMPDIR"] = "/tmp"
    return variables


class Chromium:
    """One browser and the Playwright driver that runs it. If either dies, both are started again."""

    def __init__(self, configured: str | None) -> None:
        self._configured = configured
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._launching = asyncio.Lock()
        # With many jobs on few cores, a page's time limit must not be spent waiting for the others.
        self.working = asyncio.Semaphore(4 * (os.cpu_count() or 1))
        # One at a time, so that a page that crashes the browser cannot also spoil the others' recovery.
        self.recovering = asyncio.Lock()

    async def browser(self) -> Browser:
        """The running browser, launched now if there is none or it no longer answers."""
        async with self._launching:
            if self._browser is None or not await answers(self._browser):
                try:
                    self._browser = await self._launch()
                except UserError:  # the driver may have died during the launch
                    self._browser = await self._launch()
            return self._browser

    async def _launch(self) -> Browser:
        await self.close()
        try:
            self._driver = await async_playwright().start()
        except Exception as error:
            raise UserError(f"Playwright's driver did not start: {first_line(error)}.") from None
        path = find(self._configured, self._driver.chromium.executable_path)
        try:
            # The runner decides what a signal means: calls in flight may still need their games.
            return await self._driver.chromium.launch(
                executable_path=path, args=FLAGS, env=environment(), handle_sigint=False, handle_sigterm=False
            )
        except Exception as error:
            raise UserError(f"browser: {path} did not start: {last_words(error)}. {ANOTHER}") from None

    async def close(self) -> None:
        if self._browser:
            with suppress(Exception):  # stopping the driver kills whatever is left
                await asyncio.wait_for(self._browser.close(), CLOSE_SECONDS)
        if self._driver:
            with suppress(Exception):
                await asyncio.wait_for(self._driver.stop(), ANSWER_SECONDS)
        self._browser = self._driver = None


async def answers(browser: Browser) -> bool:
    """A browser whose driver has died still says that it is connected, so it is asked for something."""
    try:
        # Not a DevTools call: Playwright may leave one of those unanswered for good when the browser crashes.
        context = await asyncio.wait_for(browser.new_context(), ANSWER_SECONDS)
        await asyncio.wait_for(context.close(), ANSWER_SECONDS)
    except Exception:
        return False
    return browser.is_connected()


async def shared_chromium(shared: Shared, configured: str | None) -> Chromium:
    @asynccontextmanager
    async def running() -> AsyncIterator[Chromium]:
        chromium = Chromium(configured)
        try:
            yield chromium
        finally:
            await chromium.close()

    return await shared.get((Chromium, configured), running)
