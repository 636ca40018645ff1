"""An arcengine game under the competition's rules."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from vista_cli.data import Json
from vista_cli.environments.arc.scoring import baselines_of
from vista_cli.environments.base import (
    AnyCase,
    Arguments,
    Game,
    GameError,
    InvalidAction,
    Observation,
    Options,
    Role,
    Task,
)
from vista_cli.environments.frame import Frame

SIDE = 64
PALETTE = bytes.fromhex(
    "FFFFFF CCCCCC 999999 666666 333333 000000 E53AA3 FF7BCC F93C31 1E93FF 88D8F1 FFDC00 FF851B 921231 4FCC30 A356D6"
)
BLACK = 5
CLICK = "ACTION6"


class Action(Arguments):
    action: Annotated[
        Literal["RESET", "ACTION1", "ACTION2", "ACTION3", "ACTION4", "ACTION5", "ACTION6", "ACTION7"],
        AnyCase,
    ]
    x: int | None = Field(default=None, description="ACTION6 only: from the left edge.")
    y: int | None = Field(default=None, description="ACTION6 only: from the top edge.")


PLAYER = Role(
    briefing="You are playing a game whose rules and goal are yours to discover. "
    "Complete every level, in as few actions as you can.",
    action=Action,
    controls="Take an action that is available now. ACTION1 to ACTION4 are usually up, down, left and right, ACTION5 "
    "interacts, ACTION6 clicks at x, y, and ACTION7 undoes. RESET starts the current level again and counts as an "
    "action.",
    plan_stops="A completed level or a death always ends it.",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class EngineTurn:
    """The engine's answer to an action."""

    state: str
    levels_completed: int
    levels: int
    offered: Sequence[int]  # the numbers of the available actions
    frames: Sequence[Frame]


def board(cells: Any) -> Frame:
    """A grid of the engine's colour numbers as a frame. Numbers outside the palette are drawn black."""
    return Frame.from_cells(np.where((cells < 0) | (cells > 15), BLACK, cells), PALETTE)


@cache
def available(offered: tuple[int, ...]) -> tuple[str, ...]:
    return (*(f"{CLICK}(x,y)" if number == 6 else f"ACTION{number}" for number in offered if number), "RESET")


class GridGame(Game):
    """The rules. A subclass says where the engine runs."""

    roles = (PLAYER,)

    def __init__(self, task: Task, options: Options) -> None:
        self._seed = options.seed + options.repeat
        self._task, self._cutoff = task, options.level_cutoff
        self._completed = self._level_actions = 0
        self._available: tuple[str, ...] = ()

    @abstractmethod
    async def load(self, seed: int) -> EngineTurn:
        """Make the game, and give the result of its free opening reset."""

    @abstractmethod
    async def play(self, action: str, data: Json) -> EngineTurn: ...

    async def start(self) -> Observation:
        return self._observe(await self.load(self._seed), reset=False)

    async def step(self, action: Action) -> Observation:
        # Offline, the engine would accept and count what the official server refuses.
        if action.action not in (name.partition("(")[0] for name in self._available):
            raise InvalidAction(f"{action.action} is not available now. Available: {', '.join(self._available)}.")
        data = {}
        if action.action == CLICK:
            if action.x is None or action.y is None or not (0 <= action.x < SIDE and 0 <= action.y < SIDE):
                raise InvalidAction(f"{CLICK} needs x and y inside the frame.")
            data = {"x": action.x, "y": action.y}
        turn = await self.play(action.action, data)
        self._level_actions += 1
        return self._observe(turn, reset=action.action == "RESET")

    def _observe(self, turn: EngineTurn, reset: bool) -> Observation:
        state = turn.state
        if not turn.frames:
            raise GameError("the game returned no frame")
        if turn.levels_completed < self._completed:
            raise GameError("the game took back a completed level")
        if turn.levels_completed > self._completed:
            self._completed, self._level_actions = turn.levels_completed, 0
        self._available = available(() if state == "GAME_OVER" else tuple(turn.offered))
        counts = (baselines_of(self._task, turn.levels) or [])[self._completed :]
        cut = self._cutoff and counts and self._level_actions >= self._cutoff * counts[0]
        return Observation(
            frames=turn.frames,
            state=state,
            levels_completed=self._completed,
            levels=turn.levels,
            available=self._available,
            attempt_end="death" if state == "GAME_OVER" else "reset" if reset else None,
            end="won" if state == "WIN" else "action_limit" if cut else None,
        )
