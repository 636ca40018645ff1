"""One AI GameStore game: a decision is a game second, in five segments."""

import base64
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vista_cli.data import Json
from vista_cli.environments.base import AnyCase, Arguments, GameError, Observation, Options, Role, Task
from vista_cli.environments.browser.game import BrowserGame
from vista_cli.environments.browser.tab import GameFiles
from vista_cli.environments.frame import Frame
from vista_cli.environments.gamestore.public import GAMES, LIBRARIES
from vista_cli.environments.shared import Shared

SEGMENTS = 5
WINDOW = (1280, 900)

# fmt: off
Input = Annotated[
    Literal[
        "NOOP", "UP", "DOWN", "LEFT", "RIGHT", "SPACE", "Z", "SHIFT", "W", "A", "S", "D",
        "HOLD_UP", "HOLD_DOWN", "HOLD_LEFT", "HOLD_RIGHT", "HOLD_SPACE", "HOLD_Z", "HOLD_SHIFT",
        "HOLD_W", "HOLD_A", "HOLD_S", "HOLD_D",
    ],
    AnyCase,
]
# fmt: on
Segment = Annotated[list[Input], Field(min_length=1)]


class Decision(Arguments):
    segments: Annotated[list[Segment], Field(min_length=SEGMENTS, max_length=SEGMENTS)] | None = None
    restart: bool | None = None

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if bool(self.restart) == (self.segments is not None):
            raise ValueError("give either `segments` or `restart: true`")
        return self


CONTROLS = (
    "Play one second: `segments` is five lists of inputs, each lasting 0.2 s and followed by a frame. A bare key is a "
    "tap, HOLD_ keeps it down for its segment, and inputs in one list act together. Or give `restart: true` alone to "
    "start the game again, which costs one decision."
)


def keys_of(segment: Segment) -> list[tuple[str, bool]]:
    """Each key once, with whether it is held."""
    keys = dict.fromkeys(name.removeprefix("HOLD_") for name in segment if name != "NOOP")
    return [(key, f"HOLD_{key}" in segment) for key in keys]


class StoreGame(BrowserGame):
    def __init__(self, task: Task, options: Options, shared: Shared) -> None:
        assert options.assets is not None
        libraries = {library.asked: options.assets / "libs" / library.name for library in LIBRARIES}
        files = GameFiles(
            root=options.assets / "games" / task.id,
            address="index.html",
            size=WINDOW,
            script=Path(__file__).with_name("page.js"),
            libraries={address: path for address, path in libraries.items() if path.is_file()},
        )
        super().__init__(files, task, options, shared)
        listing = GAMES[task.id]
        briefing = (
            f"You are playing a real-time game, which is frozen while you think. {listing.description}\n\n"
            f"Controls: {listing.controls}\n\n"
            f"You have {options.actions} decisions of one game second each. Score as high as you can: the best score "
            "of any attempt counts. The game is started for you. Where it asks for R or Enter, use `restart`."
        )
        self.roles = (Role(briefing=briefing, action=Decision, controls=CONTROLS),)

    async def begin(self) -> Observation:
        return self._observe(await self.tab.call("open"))

    async def act(self, action: Decision) -> Observation:
        if action.segments is None:
            await self.tab.load()
            return self._observe(await self.tab.call("open"), restarted=True)
        return self._observe(await self.tab.call("play", [keys_of(segment) for segment in action.segments]))

    def _observe(self, result: Json, restarted: bool = False) -> Observation:
        health = self.tab.health
        if health.leaving:
            raise GameError("the page reloaded itself")
        if health.dead or health.throwing:
            raise GameError(f"the game threw {health.error}")
        if "fault" in result:
            raise GameError(result["fault"])
        return Observation(
            frames=[Frame.from_png(base64.b64decode(frame)) for frame in result["frames"]],
            state="game over" if result["lost"] else "playing",
            attempt_end="reset" if restarted else "death" if result["died"] else None,
            measures={"best": result["best"]},
        )
