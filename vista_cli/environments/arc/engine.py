"""Driving an arcengine game, and reading what it returns."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.arc.game import EngineTurn, board
from vista_cli.environments.base import GameError
from vista_cli.environments.frame import Frame

if TYPE_CHECKING:
    from arcengine import ARCBaseGame

RECENT_FRAMES = 512


class Engine:
    """A loaded game whose resets never lose a completed level."""

    def __init__(self, game: "ARCBaseGame") -> None:
        self._game = game

    def open(self) -> EngineTurn:
        """The free reset that begins a play."""
        return self._perform("RESET", {})

    def play(self, action: str, data: Json, own_handler: bool = True) -> EngineTurn:
        """Without `own_handler`, a reset is the engine's plain one, whatever the game has put in its place."""
        if action == "RESET":
            return self._reset(own_handler)
        game = self._game
        completed, level = game._score, game.level_index
        turn = self._perform(action, data)
        # With a `win_score` of its own, a game may hold several stages in one of the engine's levels.
        by_levels = game.win_score == len(game._levels)
        if by_levels and game._score > completed and game.level_index == level and turn.state != "WIN":
            raise GameError(
                "the game is broken. It added to `_score`, the engine's count of completed levels, within a level"
            )
        return turn

    def _reset(self, own_handler: bool) -> EngineTurn:
        """The game's own handler runs, and whatever would restart the whole game restarts only the level."""
        from arcengine import ARCBaseGame

        game = self._game
        handler = game.handle_reset if own_handler else game.level_reset
        completed, level = game._score, game.level_index

        def handle_reset() -> None:
            handler()
            if game._score < completed:
                game._score = completed
                game.set_level(level)

        def restart_level() -> None:
            vars(game)["full_reset"] = partial(ARCBaseGame.level_reset, game)  # the game's `level_reset` may call it
            game.level_reset()

        replaced = {"handle_reset": handle_reset}
        if type(game).full_reset is ARCBaseGame.full_reset:  # one of the game's own may refill its lives
            replaced["full_reset"] = restart_level
        vars(game).update(replaced)
        try:
            return self._perform("RESET", {})
        finally:
            for name in replaced:
                del vars(game)[name]

    def _perform(self, action: str, data: Json) -> EngineTurn:
        from arcengine import ActionInput, GameAction

        return read_turn(self._game.perform_action(ActionInput(id=GameAction[action], data=data), raw=True))


def read_turn(result: Any) -> EngineTurn:
    # Games list their actions as numbers or as members of the engine's enum.
    offered = {int(getattr(action, "value", action)) for action in result.available_actions}
    return EngineTurn(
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
