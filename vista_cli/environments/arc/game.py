"""An arcengine game under the competition's rules."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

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

if TYPE_CHECKING:
    from arcengine import ARCBaseGame

SIDE = 64
PALETTE = bytes.fromhex(
    "FFFFFF CCCCCC 999999 666666 333333 000000 E53AA3 FF7BCC F93C31 1E93FF 88D8F1 FFDC00 FF851B 921231 4FCC30 A356D6"
)
BLACK = 5
CLICK = "ACTION6"
RECENT_FRAMES = 512


class Action(Arguments):
    action: Annotated[
        Literal["RESET", "ACTION1", "ACTION2", "ACTION3", "ACTION4", "ACTION5", "ACTION6", "ACTION7"],
        AnyCase,
    ]
    x: int | None = Field(default=None, description="ACTION6 only: from the left edge.")
    y: int | None = Field(default=None, description="ACTION6 only: from the top edge.")


PLAYER = Role(
    briefing="You are playing a game that you have never seen. Its rules and its goal are yours to discover. "
    "Complete every level, in as few actions as you can.",
    action=Action,
    controls="Take an action that is available now. ACTION1 to ACTION4 are usually up, down, left and right, ACTION5 "
    "interacts, ACTION6 clicks at x, y, and ACTION7 undoes. RESET starts the current level again and counts as an "
    "action.",
)


def board(cells: Any) -> Frame:
    """A grid of the engine's colour numbers as a frame. Numbers outside the palette are drawn black."""
    return Frame.from_cells(np.where((cells < 0) | (cells > 15), BLACK, cells), PALETTE)


@cache
def available(offered: tuple[Any, ...]) -> tuple[str, ...]:
    """Games list their actions as numbers or as members of the engine's enum."""
    numbers = sorted({int(getattr(action, "value", action)) for action in offered})
    return (*(f"{CLICK}(x,y)" if number == 6 else f"ACTION{number}" for number in numbers if number), "RESET")


class GridGame(Game):
    roles = (PLAYER,)

    def __init__(self, task: Task, options: Options, load: Callable[[int], tuple["ARCBaseGame", Any]]) -> None:
        """`load` takes a seed, and gives a game that has had its free opening reset, with that reset's result."""
        self._load = load
        self._seed = options.seed + options.repeat
        self._task, self._cutoff = task, options.level_cutoff
        self._completed = self._level_actions = 0
        self._available: tuple[str, ...] = ()
        self._recent: dict[bytes, Frame] = {}

    async def start(self) -> Observation:
        self._python_random = random.Random(self._seed).getstate()
        self._numpy_random: Any = np.random.MT19937(self._seed)
        with self._isolated():
            self._engine, opening = self._load(self._seed)
        # Left alone, a reset with no action before it would restart the whole game.
        self._engine.handle_reset = self._engine.level_reset  # type: ignore[method-assign]
        return self._observe(opening, reset=False)

    async def step(self, action: Action) -> Observation:
        from arcengine import ActionInput, GameAction

        # Offline, the engine would accept and count what the official server refuses.
        if action.action not in (name.partition("(")[0] for name in self._available):
            raise InvalidAction(f"{action.action} is not available now. Available: {', '.join(self._available)}.")
        data = {}
        if action.action == CLICK:
            if action.x is None or action.y is None or not (0 <= action.x < SIDE and 0 <= action.y < SIDE):
                raise InvalidAction(f"{CLICK} needs x and y inside the frame.")
            data = {"x": action.x, "y": action.y}
        with self._isolated():
            result = self._engine.perform_action(ActionInput(id=GameAction[action.action], data=data), raw=True)
        self._level_actions += 1
        return self._observe(result, reset=action.action == "RESET")

    @contextmanager
    def _isolated(self) -> Iterator[None]:
        """Games draw on the global generators and print. Each episode gets its own generators, so that it replays."""
        outer_python, outer_numpy = random.getstate(), np.random.get_bit_generator()
        random.setstate(self._python_random)
        np.random.set_bit_generator(self._numpy_random)
        try:
            with redirect_stdout(sys.stderr):
                yield
        except GameError:
            raise
        except (Exception, SystemExit) as error:
            raise GameError(f"the game raised {error!r}") from error
        finally:
            self._python_random = random.getstate()
            random.setstate(outer_python)
            np.random.set_bit_generator(outer_numpy)

    def _observe(self, result: Any, reset: bool) -> Observation:
        state = result.state.value
        if not result.frame:
            raise GameError("the game returned no frame")
        if result.levels_completed < self._completed:
            raise GameError("the game took back a completed level")
        if result.levels_completed > self._completed:
            self._completed, self._level_actions = result.levels_completed, 0
        self._available = available(() if state == "GAME_OVER" else tuple(result.available_actions))
        counts = (baselines_of(self._task, result.win_levels) or [])[self._completed :]
        cut = self._cutoff and counts and self._level_actions >= self._cutoff * counts[0]
        return Observation(
            frames=[self._frame(cells) for cells in result.frame],
            state=state,
            levels_completed=self._completed,
            levels=result.win_levels,
            available=self._available,
            attempt_end="death" if state == "GAME_OVER" else "reset" if reset else None,
            end="won" if state == "WIN" else "action_limit" if cut else None,
        )

    def _frame(self, cells: Any) -> Frame:
        """Animations repeat frames, and a repeat reuses the encoding of the first."""
        key = cells.tobytes()
        if key not in self._recent:
            if len(self._recent) >= RECENT_FRAMES:
                self._recent.clear()
            self._recent[key] = board(cells)
        return self._recent[key]
