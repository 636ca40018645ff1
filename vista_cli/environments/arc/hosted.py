"""A game from a folder, played in a worker process, and what to tell the user when it fails."""

from functools import partial

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.arc.game import PALETTE, EngineTurn, GridGame
from vista_cli.environments.arc.other_files import HOST, load_request
from vista_cli.environments.base import GameError, Options, Task
from vista_cli.environments.frame import Frame, Grid
from vista_cli.environments.shared import Shared
from vista_cli.environments.workers.pool import USUAL_WORKERS, Pool, PooledGame, Raised, Unrepeatable
from vista_cli.environments.workers.wire import Message
from vista_cli.environments.workers.worker import Crashed, TimedOut

# A run refuses a changed game or a shorter list of games, so both need another name.
REPAIR = "repair the game or leave it out of `games`, under another run name"
REDO = f"--redo this episode, or {REPAIR}"


class HostedGame(GridGame):
    """Its code is other people's, so it runs where a loop or a crash ends only this episode."""

    def __init__(self, task: Task, options: Options, shared: Shared) -> None:
        super().__init__(task, options)
        assert options.assets is not None
        self._assets, self._actions = options.assets, 0
        self._limit, self._shared = options.step_seconds, shared
        self._game: PooledGame | None = None

    async def load(self, seed: int) -> EngineTurn:
        self._game = PooledGame(await self._shared.get(HOST, partial(Pool, HOST)), self._limit)
        return await self._ask(load_request(self._assets, self._task.info, seed), "while loading", REPAIR)

    async def play(self, action: str, data: Json) -> EngineTurn:
        self._actions += 1
        request = {"action": action, "data": data, "own_handler": self._actions >= self.turns_without_own_resets}
        return await self._ask(request, f"on {action}", REDO)

    async def close(self) -> None:
        if self._game:
            self._game.close()

    async def _ask(self, request: Json, when: str, remedy: str) -> EngineTurn:
        assert self._game is not None
        retry = f"The same command tries that again; if it fails again, {remedy}"
        try:
            return as_turn(await self._game.ask(request))
        except Raised as error:
            if error.verdict:
                raise GameError(f"{error}. To go on, {REPAIR}") from None
            raise GameError(f"the game raised {error} {when}{error.place}. {retry}") from None
        except Crashed as error:
            raise GameError(f"the game's process {error} {when}. {retry}") from None
        except TimedOut:
            raise GameError(
                f"the game took over {self._limit:g} s {when}. If it is only slow, raise limits.step_seconds and "
                f"continue. If it is stuck, it will stick there again: {remedy}"
            ) from None
        except Unrepeatable:
            raise GameError(
                "the game's process was lost, and the game does not replay the same in another. --redo this episode; "
                f"with `jobs` at {USUAL_WORKERS} or fewer, no other game shares its process"
            ) from None


def as_turn(message: Message) -> EngineTurn:
    frames = [Frame.from_png(png) for png in message.blobs[:-1]]
    if frames:
        width, height = frames[-1].size
        cells = np.frombuffer(message.blobs[-1], np.uint8).reshape(height, width)
        frames[-1] = Frame.from_encoded(Grid(cells, PALETTE), frames[-1].png)
    return EngineTurn(**message.data, frames=frames)
