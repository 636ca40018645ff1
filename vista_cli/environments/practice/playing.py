"""Playing a practice game."""

from vista_cli.data import Json
from vista_cli.environments.arc.engine import Engine
from vista_cli.environments.arc.game import GridGame, Turn


class PracticeGame(GridGame):
    """Runs in the runner's own process: the code is ours, keeps no global state, and is done before a worker starts."""

    async def load(self, seed: int) -> Turn:
        from vista_cli.environments.practice.games import GAMES

        self._engine = Engine(GAMES[self._task.id](seed))
        return self._engine.open()

    async def play(self, action: str, data: Json) -> Turn:
        return self._engine.play(action, data)
