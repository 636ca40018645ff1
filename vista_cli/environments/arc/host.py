"""The program of a worker process that holds arcengine games."""

import random
from pathlib import Path

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.arc.engine import Engine, read_turn
from vista_cli.environments.arc.game import Turn
from vista_cli.environments.arc.toolkit import load_game, local_wrapper
from vista_cli.environments.workers.serving import serve
from vista_cli.environments.workers.wire import Message


class Host:
    """Answers for one episode. Games draw on the global generators, so each episode has its own, and replays."""

    def __call__(self, request: Json) -> Message:
        if "folder" in request:
            self._python_random = random.Random(request["seed"]).getstate()
            self._numpy_random = np.random.MT19937(request["seed"])
        random.setstate(self._python_random)
        np.random.set_bit_generator(self._numpy_random)
        if "folder" in request:
            game, opening = load_game(Path(request["folder"]), request["seed"])
            self._engine = Engine(game)
            turn = read_turn(opening)
        else:
            turn = self._engine.play(request["action"], request["data"])
        self._python_random = random.getstate()
        return as_message(turn)


def as_message(turn: Turn) -> Message:
    """Each frame as a PNG, and then the cells of the last, which the runner would otherwise have to decode."""
    blobs = [frame.png for frame in turn.frames]
    if turn.frames and turn.frames[-1].grid:
        blobs.append(turn.frames[-1].grid.cells.tobytes())
    data = {"state": turn.state, "levels_completed": turn.levels_completed, "levels": turn.levels}
    return Message(data | {"offered": turn.offered}, blobs)


if __name__ == "__main__":
    local_wrapper()  # now, so that the imports count against no game's time
    serve(Host)
