"""One game's page, in a context of its own, with the page scripts in place."""

import asyncio
import base64
import hashlib
import json
import struct
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Page, Route

from vista_cli.environments.base import GameError
from vista_cli.environments.browser.chromium import CLOSE_SECONDS, first_line, is_gone
from vista_cli.environments.browser.file_proxy import ORIGIN, FileProxy
from vista_cli.environments.browser.traffic import Traffic
from vista_cli.environments.browser.watchdog import Watchdog
from vista_cli.environments.frame import Frame

LOAD_SECONDS = 15  # with no file on its way, for a load that may never report back; the game then goes on
EPOCH_MS = 1_767_225_600_000  # the start of 2026
DAY_MS = 86_400_000
PAGE = Path(__file__).with_name("page")
HELPERS = ("helpers", "surfaces")
SCRIPTS = ("clock", "random", "loading", "animations", "canvas", "webgl")


class Crashed(GameError):
    """The page's process, the browser or Playwright's driver died, which need not be this page's doing."""


@dataclass(frozen=True, kw_only=True)
class GameFiles:
    """Where a game's page is, and what it needs beside its own folder."""

    root: Path
    address: str  # under the root
    size: tuple[int, int]
    scripts: tuple[Path, ...]  # the benchmark's page scripts, one of which sets `clock.api`
    libraries: Mapping[str, Path] = field(default_factory=dict)  # outside addresses that are answered from files


@dataclass(frozen=True, slots=True)
class Health:
    """How the page was after the last call."""

    now: float = 0  # game milliseconds since it loaded
    leaving: str | None = None  # it asked to reload or go here, and its clock stopped at that frame
    error: str | None = None  # the last thing that it threw
    dead: bool = False  # its animation loop ended by throwing
    throwing: bool = False  # on every frame of the last second


@cache
def source(scripts: tuple[Path, ...]) -> str:
    """Each file in a block of its own, but for the helpers that all of them use."""
    paths = [*(PAGE / f"{name}.js" for name in SCRIPTS), *scripts]
    blocks = [f"{{\n{path.read_text(encoding='utf-8')}\n}}" for path in paths]
    return "\n".join([*((PAGE / f"{name}.js").read_text(encoding="utf-8") for name in HELPERS), *blocks])


class Tab:
    """Loads a game's page and calls into it. Whatever goes wrong there is raised as a `GameError`."""

    page: Page

    def __init__(self, browser: Browser, files: GameFiles, seed: str, paced: bool) -> None:
        self._browser, self._files, self._seed, self._paced = browser, files, seed, paced
        self._proxy = FileProxy(files.root)
        self._context: BrowserContext | None = None
        self._scripts = AsyncExitStack()
        self._loads = 0
        self._epoch = EPOCH_MS + seed_words(seed)[0] % DAY_MS
        self._crashed = False
        self._fault: str | None = None
        self._limits: set[asyncio.Timeout] = set()
        browser.on("disconnected", self._on_crash)
        self._traffic = Traffic(self._proxy, files.libraries, LOAD_SECONDS)
        self._watchdog = Watchdog(self._traffic)
        self.health = Health()

    @asynccontextmanager
    async def guard(self) -> AsyncIterator[None]:
        """Every use of the page goes through here, so that it ends in time and fails as a `GameError`."""
        try:
            async with asyncio.timeout(0 if self._crashed else None) as limit:
                self._limits.add(limit)
                watching = asyncio.create_task(self._give_up(limit))
                try:
                    yield
                finally:
                    watching.cancel()
                    self._limits.remove(limit)
        except Exception as error:
            if self._crashed or not self._browser.is_connected() or is_gone(error):
                raise Crashed("the browser crashed") from None
            if isinstance(error, Error):
                raise GameError(f"the page failed: {first_line(error)}") from None
            if isinstance(error, TimeoutError) and self._fault:
                raise GameError(self._fault) from None
            raise

    async def _give_up(self, limit: asyncio.Timeout) -> None:
        self._fault = await self._watchdog.fault()
        if not limit.expired():
            limit.reschedule(0)

    def _on_crash(self, _: object) -> None:
        """Playwright leaves some calls unanswered for good."""
        self._crashed = True
        for limit in self._limits:
            if not limit.expired():
                limit.reschedule(0)

    async def open(self) -> None:
        width, height = self._files.size
        async with self.guard():
            self._context = context = await self._browser.new_context(
                viewport={"width": width, "height": height},
                proxy={"server": self._proxy.address, "bypass": "<-loopback>"},
                service_workers="block",
                accept_downloads=False,
                locale="en-US",
                timezone_id="UTC",
            )
            context.set_default_timeout(0)
            for address in self._files.libraries:
                await context.route(address, self._library)
            self.page = page = await context.new_page()
            page.on("popup", lambda popup: popup.close())
            page.on("crash", self._on_crash)
            await page.expose_function("__vistaFiles", self._traffic.wait)
            await page.expose_function("__vistaAlive", self._watchdog.beat)
            self._session = await context.new_cdp_session(page)
            await self._traffic.watch(self._session)
            await self._watchdog.watch(self._session)
            await self._session.send("Animation.enable")
            await self._session.send("Animation.setPlaybackRate", {"playbackRate": 0})
        await self.load(f"{ORIGIN}/{self._files.address}")

    async def _library(self, route: Route) -> None:
        with suppress(Error):  # the page may be gone
            await route.fulfill(path=self._files.libraries[route.request.url], content_type="text/javascript")

    async def load(self, url: str | None = None) -> None:
        """Go to an address, or reload. The date carries on, and each load has a seed of its own."""
        self._epoch += round(self.health.now)
        seed = seed_words(f"{self._seed}/{self._loads}")
        settings = {"seed": seed, "epoch": self._epoch, "paced": self._paced, "patience": 1000 * LOAD_SECONDS}
        self._loads += 1
        self.health = Health()
        self._traffic.forget()
        scope = f"const settings = {json.dumps(settings)}; let clock;"
        script = f"if (!window.__vista) (() => {{ 'use strict'; {scope}\n{source(self._files.scripts)} }})();"
        async with self.guard():
            await self._scripts.aclose()
            await self._scripts.enter_async_context(await self.page.add_init_script(script))
            if url is None or url == self.page.url:
                response = await self.page.reload(wait_until="commit")
            else:
                response = await self.page.goto(url, wait_until="commit")
        if response and not response.ok:
            raise GameError(f"the page did not load: {response.url.removeprefix(ORIGIN)} gave {response.status}")

    async def call(self, name: str, *arguments: object, shown: bool = True) -> Any:
        """Run a function of the benchmark's page script. Unless the page is then `shown`, its drawing can wait."""
        # One string crosses Playwright many times faster than a structure does.
        work = "([name, values, shown]) => __vista.run(() => __vista.api[name](...values), shown)"
        async with self.guard():
            result = json.loads(await self.page.evaluate(work, [name, list(arguments), shown]))
        if self._traffic.lost:
            raise GameError(f"the page did not load: {self._traffic.lost}")
        value = result.pop("value", None)
        self.health = Health(**result)
        return value

    async def screenshot(self) -> Frame:
        async with self.guard():
            # Not `optimizeForSpeed`: its files are up to twice the size, and would fill a model's requests sooner.
            shot = await self._session.send("Page.captureScreenshot")
        return Frame.from_png(base64.b64decode(shot["data"]))

    async def close(self) -> None:
        self._proxy.stop()
        self._traffic.forget()
        self._browser.remove_listener("disconnected", self._on_crash)
        if self._context and self._browser.is_connected():
            with suppress(Exception):  # the driver may be gone
                await asyncio.wait_for(self._context.close(), CLOSE_SECONDS)


def seed_words(seed: str) -> tuple[int, ...]:
    return struct.unpack_from("<4I", hashlib.sha256(seed.encode()).digest())
