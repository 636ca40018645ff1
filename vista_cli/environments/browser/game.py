"""What browser games share: a tab of their own, and carrying on after the browser crashes."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from vista_cli.environments.base import Game, GameError, Observation, Options, Task
from vista_cli.environments.browser.chromium import Chromium, shared_chromium
from vista_cli.environments.browser.tab import Crashed, GameFiles, Tab
from vista_cli.environments.shared import Shared

RECOVERIES = 2  # for one action

type Move = Callable[[], Awaitable[Observation]]


class BrowserGame(Game):
    """Keeps its moves, so that after a crash it can play them again in a new tab."""

    tab: Tab
    _chromium: Chromium

    def __init__(self, files: GameFiles, task: Task, options: Options, shared: Shared) -> None:
        self.options, self.files, self._shared = options, files, shared
        self._seed = f"{options.seed}/{task.id}/{options.repeat}"
        self._moves: list[Move] = []
        self.last: Observation | None = None

    @abstractmethod
    async def begin(self) -> Observation:
        """Take a freshly loaded tab to the opening. It runs again after a crash, so it resets all own state."""

    @abstractmethod
    async def act(self, action: Any) -> Observation:
        """Play an action, or None for a forfeited turn."""

    async def start(self) -> Observation:
        self._chromium = await shared_chromium(self._shared, self.options.browser)
        return await self._play(self._open)

    async def step(self, action: Any) -> Observation:
        return await self._play(partial(self.act, action))

    async def close(self) -> None:
        if hasattr(self, "tab"):
            await self.tab.close()
            del self.tab

    async def _open(self) -> Observation:
        await self.close()
        self.tab = Tab(await self._chromium.browser(), self.files, self._seed, paced=self.options.clock == "real")
        await self.tab.open()
        return await self.begin()

    async def _play(self, move: Move) -> Observation:
        shown = self.last
        try:
            async with self._chromium.working if self.options.clock == "virtual" else nullcontext():
                self.last = await move()
        except Crashed:
            async with self._chromium.recovering:
                self.last = await self._recover(shown, move)
        self._moves.append(move)
        return self.last

    async def _recover(self, shown: Observation | None, move: Move) -> Observation:
        for _ in range(RECOVERIES):
            try:
                for earlier in self._moves:
                    self.last = await earlier()
                if shown and self.last and not same(shown, self.last):
                    raise GameError("the browser crashed, and the game did not replay the same in a new one")
                return await move()
            except Crashed:
                continue
        raise GameError(f"the browser crashed {RECOVERIES + 1} times in a row on this page")


def same(one: Observation, other: Observation) -> bool:
    return one.measures == other.measures and one.frames[-1].same_pixels(other.frames[-1])
