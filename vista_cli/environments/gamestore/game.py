"""One AI GameStore game and its briefing. A decision is a game second, in five segments."""

import base64
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from vista_cli.data import Json
from vista_cli.environments.base import AnyCase, Arguments, GameError, Observation, Options, Role, Task
from vista_cli.environments.browser.game import BrowserGame
from vista_cli.environments.browser.tab import PAGE, GameFiles
from vista_cli.environments.frame import Frame
from vista_cli.environments.gamestore.public import GAMES, LIBRARIES, Listing
from vista_cli.environments.shared import Shared

PLAY = (
    "Play one second: `segments` is five lists of inputs, each lasting 0.2 s and followed by a frame. A bare key is a "
    "tap of 1/30 s at the start of its segment, HOLD_ keeps it down for the whole segment, and NOOP or [] waits. The "
    "keys of one list go down at the same moment, in the order given, and each only once: a repeat, a tap beside its "
    "HOLD_ and NOOP beside keys add nothing, so put a second press in a later segment. Or give `restart: true` alone "
    "to give up this attempt and start again from the beginning with no points, which costs one decision."
)
PLAN_STOPS = "The state `game over` ends it too, but a finished level or a lost life does not."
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
Segment = Annotated[list[Input], AfterValidator(lambda inputs: inputs or ["NOOP"])]


def briefing(listing: Listing, decisions: int) -> str:
    paragraphs = [
        f"You are playing a real-time game, which is frozen while you think. {listing.description}",
        f"Controls: {listing.controls}",
        listing.endings,
        f"You have {decisions} decisions of one game second each. Score as high as you can: the highest score that any "
        "attempt reaches counts. The game is started for you. You cannot press Enter or R, and a screen that asks for "
        "one may go on by itself as you keep playing. Use `restart` only when the game has ended and stays ended, or "
        "to give up an attempt.",
    ]
    return "\n\n".join(paragraphs)


class Decision(Arguments):
    segments: Annotated[list[Segment], Field(min_length=SEGMENTS, max_length=SEGMENTS)] | None = None
    restart: bool | None = None

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if bool(self.restart) == (self.segments is not None):
            raise ValueError("give either `segments` or `restart: true`")
        return self


def keys_of(segment: Segment) -> list[tuple[str, bool]]:
    """Each key once, with whether it is held."""
    keys = dict.fromkeys(name.removeprefix("HOLD_") for name in segment if name != "NOOP")
    return [(key, f"HOLD_{key}" in segment) for key in keys]


class StoreGame(BrowserGame):
    """Plays each decision in one call to the page. It never ends by itself: every decision is played."""

    def __init__(self, task: Task, options: Options, shared: Shared) -> None:
        assert options.assets is not None
        libraries = {library.asked: options.assets / "libs" / library.name for library in LIBRARIES}
        files = GameFiles(
            root=options.assets / "games" / task.id,
            address="index.html",
            size=WINDOW,
            scripts=(PAGE / "canvas_queue.js", Path(__file__).with_name("page.js")),
            libraries={address: path for address, path in libraries.items() if path.is_file()},
        )
        super().__init__(files, task, options, shared)
        self._listing = GAMES[task.id]
        about = briefing(self._listing, options.actions)
        self.roles = (Role(briefing=about, action=Decision, controls=PLAY, plan_stops=PLAN_STOPS),)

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
        frozen = health.dead and health.error == self._listing.freeze
        if (health.dead or health.throwing) and not frozen:
            raise GameError(f"the game threw {health.error}")
        if "fault" in result:
            raise GameError(result["fault"])
        was_playing = self.last is not None and self.last.state == "playing"
        attempt_end: Literal["death", "reset"] | None = None
        if restarted:
            attempt_end = "reset"
        elif result["died"] or (frozen and was_playing):
            attempt_end = "death"
        return Observation(
            frames=[Frame.from_png(base64.b64decode(frame)) for frame in result["frames"]],
            state="game over" if result["lost"] or frozen else "playing",
            attempt_end=attempt_end,
            measures={"best": result["best"]},
        )
