"""Driving a GameWorld page: its inputs, its state, its reset and the readiness gate."""

from collections.abc import Iterable
from typing import Any

from vista_cli.data import Json
from vista_cli.environments.base import GameError
from vista_cli.environments.browser.tab import Tab
from vista_cli.environments.gameworld.actions import Input

CALL_FRAMES = 30  # in one call, after which the clock also waits for files that no script can see loading
POLL_FRAMES = 18  # 0.3 s
POLLS = 200  # 60 s
FAST_POLLS = 40  # a page that is still loading after these may be waiting on a worker, so it gets real time
SETTLE_FRAMES = 6
MAX_RELOADS = 5


def is_ready(state: Json) -> bool:
    actionable = state.get("is_actionable")
    return state.get("status") in ("ready", "playing") if actionable is None else bool(actionable)


def state_in(answer: Json) -> Json:
    value = answer.get("value")
    return value if isinstance(value, dict) else {}


class Bridge:
    """The runner's side of one page's `gameAPI`, keyboard and mouse."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._answer: Json = {}  # at the last poll

    async def send(self, inputs: Iterable[Input]) -> None:
        for kind, value in inputs:
            if kind == "run":
                for done in range(0, value, CALL_FRAMES):
                    await self._tab.call("run", min(CALL_FRAMES, value - done), shown=False)
            else:
                await self._press(kind, value)

    async def _press(self, kind: str, value: Any) -> None:
        """Keys and buttons go through the browser, so the page gets trusted events."""
        keyboard, mouse = self._tab.page.keyboard, self._tab.page.mouse
        async with self._tab.guard():
            match kind:
                case "key_down":
                    await keyboard.down(value)
                case "key_up":
                    await keyboard.up(value)
                case "move":
                    await mouse.move(*value)
                case "button_down":
                    await mouse.down(button=value)
                case "button_up":
                    await mouse.up(button=value)
                case "wheel":
                    await mouse.wheel(*value)
                    await self._tab.call("rendered")  # the page hears of it only then

    async def state(self) -> Json:
        answer = await self._tab.call("state")
        if "error" in answer and not self._tab.health.leaving:
            raise GameError(answer["error"])
        return state_in(answer)

    async def open(self) -> Json:
        """Some bridges wait at their main menu until a reset. They may call it ready, with no play clock yet."""
        if await self._poll():
            state = await self._settle()
            if state.get("gameTimeMs", 0) is not None:
                return state
        await self._tab.call("reset")
        return await self.ready()

    async def reset(self) -> Json:
        if not self._tab.health.leaving:
            answer = await self._tab.call("reset")
            succeeded = answer.get("value") is True or state_in(answer).get("ok") is True
            if not succeeded and not self._tab.health.leaving:
                raise GameError(answer.get("error") or "gameAPI.reset did not succeed")
        return await self.ready()

    async def ready(self) -> Json:
        """Run the game until it can be played, and give its state then."""
        if await self._poll():
            return await self._settle()
        seen = self._answer.get("error") or f"its status stays {state_in(self._answer).get('status')!r}"
        if self._tab.health.error:
            seen += f"; the page threw {self._tab.health.error}"
        raise GameError(f"the game never became ready: {seen}")

    async def _settle(self) -> Json:
        await self._tab.call("run", SETTLE_FRAMES)
        return state_in(self._answer)

    async def _poll(self) -> bool:
        tab, reloads = self._tab, 0
        for number in range(POLLS + 1):
            if tab.health.leaving:
                reloads += 1
                if reloads > MAX_RELOADS:
                    raise GameError("the game never became ready: the page keeps reloading")
                await tab.load(tab.health.leaving)
            paced = number > FAST_POLLS and state_in(self._answer).get("status") == "loading"
            self._answer = await tab.call("poll", POLL_FRAMES if number else 0, paced, shown=False)
            if is_ready(state_in(self._answer)) and not tab.health.leaving:
                return True
        return False
