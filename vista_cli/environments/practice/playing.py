"""Playing a practice game."""

from vista_cli.data import Json
from vista_cli.environments.arc.engine import Engine, read_turn
from vista_cli.environments.arc.game import GridGame, Turn


class PracticeGame(GridGame):
    """Runs in the runner's own process: the code is ours, keeps no global state, and is done before a worker starts."""

    async def load(self, seed: int) -> Turn:
        from arcengine import ActionInput

        from vista_cli.environments.practice.games import GAMES

        game = GAMES[self._task.id](seed)
        opening = game.perform_action(ActionInput(), raw=True)
        self._engine = Engine(game)
        return read_turn(opening)

    async def play(self, action: str, data: Json) -> Turn:
        return self._engine.play(action, data)
