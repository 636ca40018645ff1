"""Gymnasium's FrozenLake as a vista benchmark."""

from typing import Literal

import gymnasium
import numpy as np

from vista_cli import api

MOVES = ("left", "down", "right", "up")
TILES = "SFHG"  # start, ice, hole, goal; the fifth colour is the player
PALETTE = bytes.fromhex("DDEEFF DDEEFF 102040 30C040 E04030")


class Move(api.Arguments):
    action: Literal["left", "down", "right", "up"]


class Lake(api.Game):
    roles = (api.Role(briefing="Cross the ice to the green goal.", action=Move, controls="Move one tile."),)

    def __init__(self, task: api.Task, options: api.Options) -> None:
        self.env = gymnasium.make("FrozenLake-v1", map_name=task.id, is_slippery=False)
        self.seed = options.seed + options.repeat

    async def start(self) -> api.Observation:
        return self.observe(self.env.reset(seed=self.seed)[0])

    async def step(self, action: Move) -> api.Observation:
        place, reward, over, _, _ = self.env.step(MOVES.index(action.action))
        return self.observe(place, ("won" if reward else "lost") if over else None)

    def observe(self, place: int, end: Literal["won", "lost"] | None = None) -> api.Observation:
        cells = np.array([[TILES.index(tile.decode()) for tile in row] for row in self.env.unwrapped.desc], np.uint8)
        cells.flat[place] = len(TILES)
        return api.Observation(frames=[api.Frame.from_cells(cells, PALETTE)], available=MOVES, end=end)


class Lakes(api.Benchmark):
    name = "lake"
    metric = "success"
    scale = 24

    def catalog(self, assets, games) -> api.Catalog:
        names = api.select({"4x4": (), "8x8": ()}, games)
        return api.Catalog([api.Task(id=name, game=name, version="1") for name in names], games=2)

    def game(self, task, options, shared) -> api.Game:
        return Lake(task, options)

    def outcome(self, task, turns) -> api.Outcome:
        return api.Outcome(100.0 if turns and turns[-1].end == "won" else 0.0)
