"""One game of keys, one of clicks, and one whose clue shows only in the middle of an animation."""

import random
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from arcengine import ARCBaseGame, Camera, GameAction, Level, Sprite

from vista_cli.data import Json
from vista_cli.environments.arc.engine import Engine
from vista_cli.environments.arc.game import EngineTurn, GridGame

WHITE, GREY, DARK, BLACK, RED, BLUE, YELLOW, ORANGE, GREEN, PURPLE = 0, 2, 4, 5, 8, 9, 11, 12, 14, 15
LEVELS = 3
STEPS = {
    GameAction.ACTION1: (0, -1),
    GameAction.ACTION2: (0, 1),
    GameAction.ACTION3: (-1, 0),
    GameAction.ACTION4: (1, 0),
}

type Cell = tuple[int, int]


class Painted(ARCBaseGame):
    """A game that paints its whole screen after each step. `act` yields once between the frames of an animation."""

    controls: tuple[int, ...]

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.animation: Iterator[None] | None = None
        levels = [Level(sprites=[Sprite([[BLACK] * 64] * 64)]) for _ in range(LEVELS)]
        super().__init__(type(self).__name__.lower(), levels, Camera(), available_actions=list(self.controls))

    @abstractmethod
    def set_up(self, rng: random.Random) -> None: ...

    @abstractmethod
    def act(self, action: GameAction) -> Iterator[None]: ...

    @abstractmethod
    def paint(self) -> None: ...

    def on_set_level(self, level: Level) -> None:
        self.set_up(random.Random(f"{self.seed}/{self.level_index}"))
        self.repaint()

    def step(self) -> None:
        self.animation = self.animation or self.act(self.action.id)
        if next(self.animation, "over") == "over":
            self.animation = None
            self.complete_action()
        self.repaint()

    def repaint(self) -> None:
        self.screen = self.current_level.get_sprites()[0].pixels = np.full((64, 64), BLACK, np.int8)
        self.paint()

    def square(self, x: int, y: int, side: int, colour: int) -> None:
        self.screen[y : y + side, x : x + side] = colour


class Maze(Painted):
    """Walk to the green exit. A door opens once the key is held, and a red tile ends the attempt."""

    controls = (1, 2, 3, 4)
    MAPS = (
        ("#######", "#@..#.#", "#.#...#", "#.#x#E#", "#######"),
        ("########", "#@..#.k#", "#.#...##", "#.x#D###", "#..#..E#", "########"),
        ("##########", "#@..#...k#", "#.#.#.##x#", "#.#...#..#", "#.###D#.##", "#..x#...E#", "##########"),
    )

    def set_up(self, rng: random.Random) -> None:
        rows = self.MAPS[self.level_index]
        self.tiles = {(x, y): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}
        self.player = next(cell for cell, tile in self.tiles.items() if tile == "@")
        self.corner = (32 - 3 * len(rows[0]), 32 - 3 * len(rows))

    def act(self, action: GameAction) -> Iterator[None]:
        dx, dy = STEPS.get(action, (0, 0))
        target = (self.player[0] + dx, self.player[1] + dy)
        tile = self.tiles[target]
        if tile not in "#D":
            self.player = target
        if tile == "k":
            self.tiles[target] = "."
            yield
            self.tiles = {cell: "." if kind == "D" else kind for cell, kind in self.tiles.items()}
        elif tile == "x":
            self.lose()
        elif tile == "E":
            self.next_level()

    def paint(self) -> None:
        colours = {"#": GREY, "D": YELLOW, "x": RED, "E": GREEN}
        for (x, y), tile in self.tiles.items():
            left, top = self.corner[0] + 6 * x, self.corner[1] + 6 * y
            self.square(left, top, 6, colours.get(tile, DARK))
            if tile == "k":
                self.square(left + 2, top + 2, 2, YELLOW)
            if (x, y) == self.player:
                self.square(left + 1, top + 1, 4, BLUE)


class Lamps(Painted):
    """Light every lamp. A click switches a lamp and its four neighbours."""

    controls = (6,)
    SHAPES = ((3, 1), (2, 2), (3, 3))  # each has one solution, so the clicks that scramble it are its par
    PITCH = 14

    def set_up(self, rng: random.Random) -> None:
        columns, rows = self.SHAPES[self.level_index]
        self.lit = {(x, y): True for y in range(rows) for x in range(columns)}
        self.corner = (33 - columns * self.PITCH // 2, 33 - rows * self.PITCH // 2)
        for cell in rng.sample(list(self.lit), self.level_index + 1):
            self.switch(cell)

    def switch(self, cell: Cell) -> None:
        for x, y in self.lit:
            self.lit[x, y] ^= abs(x - cell[0]) + abs(y - cell[1]) <= 1

    def act(self, action: GameAction) -> Iterator[None]:
        if action == GameAction.ACTION6:
            x, across = divmod(self.action.data["x"] - self.corner[0], self.PITCH)
            y, down = divmod(self.action.data["y"] - self.corner[1], self.PITCH)
            if (x, y) in self.lit and max(across, down) < self.PITCH - 2:
                self.switch((x, y))
                if all(self.lit.values()):
                    yield
                    self.next_level()

    def paint(self) -> None:
        for (x, y), lit in self.lit.items():
            left, top = self.corner[0] + self.PITCH * x, self.corner[1] + self.PITCH * y
            self.square(left, top, self.PITCH - 2, YELLOW if lit else DARK)


class Flash(Painted):
    """ACTION5 flashes a sequence of pads, and leaves no trace of it. Repeat it with the arrows; a slip is fatal."""

    controls = (1, 2, 3, 4, 5)
    COLOURS = (BLUE, ORANGE, GREEN, PURPLE)

    def set_up(self, rng: random.Random) -> None:
        self.sequence = rng.choices(list(STEPS), k=self.level_index + 1)
        self.entered = 0
        self.armed = False
        self.flashing: GameAction | None = None

    def act(self, action: GameAction) -> Iterator[None]:
        if action == GameAction.ACTION5:
            self.armed, self.entered = True, 0
            for pad in self.sequence:
                yield
                self.flashing = pad
                yield
                self.flashing = None
        elif self.armed and action == self.sequence[self.entered]:
            self.entered += 1
            if self.entered == len(self.sequence):
                self.next_level()
        elif self.armed and action in STEPS:
            self.lose()

    def paint(self) -> None:
        self.square(28, 28, 8, WHITE if self.armed else GREY)
        for (pad, (dx, dy)), colour in zip(STEPS.items(), self.COLOURS, strict=True):
            self.square(26 + 15 * dx, 26 + 15 * dy, 12, WHITE if pad == self.flashing else colour)
        for index in range(len(self.sequence)):
            self.square(3 + 5 * index, 3, 3, YELLOW if index < self.entered else DARK)


GAMES: dict[str, type[Painted]] = {"maze": Maze, "lamps": Lamps, "flash": Flash}


class PracticeGame(GridGame):
    """Runs in the runner's own process: the code is ours, keeps no global state, and is done before a worker starts."""

    async def load(self, seed: int) -> EngineTurn:
        self._engine = Engine(GAMES[self._task.id](seed))
        return self._engine.open()

    async def play(self, action: str, data: Json) -> EngineTurn:
        return self._engine.play(action, data)
