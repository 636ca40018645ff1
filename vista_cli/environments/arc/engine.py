"""Driving an arcengine game, and reading what it returns."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.arc.game import Turn, board
from vista_cli.environments.frame import Frame

if TYPE_CHECKING:
    from arcengine import ARCBaseGame

RECENT_FRAMES = 512


class Engine:
    """A loaded game whose resets never lose a completed level."""

    def __init__(self, game: "ARCBaseGame") -> None:
        self._game = game
        # Left alone, a reset with no action before it would restart the whole game.
        game.handle_reset = game.level_reset  # type: ignore[method-assign]

    def play(self, action: str, data: Json) -> Turn:
        from arcengine import ActionInput, GameAction

        return read_turn(self._game.perform_action(ActionInput(id=GameAction[action], data=data), raw=True))


def read_turn(result: Any) -> Turn:
    # Games list their actions as numbers or as members of the engine's enum.
    offered = {int(getattr(action, "value", action)) for action in result.available_actions}
    return Turn(
        state=result.state.value,
        levels_completed=int(result.levels_completed),
        levels=int(result.win_levels),
        offered=sorted(offered),
        frames=[recent_board(cells.tobytes(), cells.dtype, cells.shape) for cells in result.frame],
    )


@lru_cache(RECENT_FRAMES)
def recent_board(data: bytes, kind: np.dtype[Any], shape: tuple[int, ...]) -> Frame:
    """Animations repeat frames, and a repeat reuses the encoding of the first."""
    return board(np.frombuffer(data, kind).reshape(shape))
