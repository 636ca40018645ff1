"""`gallery` and `quilt`: pages are shown, the context ends, and only then come the questions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from vista_cli.environments.visual_memory.catalog import PAGES
from vista_cli.environments.visual_memory.drawing import layout, palette
from vista_cli.environments.visual_memory.drawing.marks import Mosaic, Panel, Scene, Shape
from vista_cli.environments.visual_memory.families.base import (
    COLOUR_CHOICES,
    SHAPE_NAMES,
    Choices,
    Family,
    Question,
    Turn,
    box_words,
)
from vista_cli.environments.visual_memory.families.grid import Grid

SCALE = 2  # large pages, so that a few turns show a great deal
EXHIBITS, PATCHES = Grid(10, 10), Grid(2, 2)
EXHIBIT_SIZE = 8
RULES = (
    f"You are shown {PAGES} pages, one a turn, from turn 0. Then your context is reset, and only after that come the "
    "questions. Each names a page and a small box on it, by the box's top left corner and its size."
)


@dataclass(frozen=True, slots=True)
class Album:
    """Pages of one sort, and a question about each."""

    grid: Grid
    draw: Callable[[Random, bytes], Scene]
    asks: str
    choices: Choices

    def turns(self, rng: Random, answers: Sequence[int]) -> list[Turn]:
        pages: dict[int, Turn] = {}
        questions = []
        for number, (turn, answer) in enumerate(zip(rng.sample(range(PAGES), PAGES), answers, strict=True), 1):
            cells, asked = self.grid.fill(rng, answer)
            heading = f"page {turn + 1} of {PAGES}"
            scene = [*self.draw(rng, cells), layout.corner(heading), *layout.progress(turn + 1, PAGES)]
            pages[turn] = Turn(heading, [scene])
            questions.append(self._question(turn, asked).turn(number, answer))
        # The old context sees this turn before it saves its notes, so it must not hold a question.
        card = layout.notice("Interval", "The pages are put away. Play next for the questions.")
        interval = Turn("the pages are put away; play next for the questions", [card], ends_context=True)
        return [*(pages[turn] for turn in range(PAGES)), interval, *questions]

    def _question(self, turn: int, asked: int) -> Question:
        box = self.grid.cell(asked)
        blank_page: Scene = [
            Panel(self.grid.box, palette.RAISED, 6),
            Panel(box.grown(2), palette.ORANGE, 2),
            Panel(box, palette.RAISED, 0),
        ]
        words = f"{self.asks} was on page {turn + 1} (turn {turn}) at {box_words(box.scaled(SCALE))}?"
        return Question(words, blank_page, self.choices)


def exhibits(rng: Random, cells: bytes) -> Scene:
    """Colour says nothing of shape here, or a page could be copied out as rows of colours."""
    colours = rng.choices(list(palette.COLOURS.values()), k=len(cells))
    return [
        Shape(SHAPE_NAMES[option], EXHIBITS.cell(index).centre, EXHIBIT_SIZE, colours[index])
        for index, option in enumerate(cells)
    ]


def patches(rng: Random, cells: bytes) -> Scene:
    tiles = tuple(((colour,) * PATCHES.cell_width,) * PATCHES.cell_height for colour in palette.COLOURS.values())
    return [Mosaic(PATCHES.box, tiles, cells)]


GALLERY = Family(
    f"{RULES} A page has {EXHIBITS.count:,} small shapes, too many to copy out. The box holds exactly one, and you are "
    "asked which shape it is, whatever its colour.",
    Album(EXHIBITS, exhibits, "Which shape", [(name, name, palette.MUTED) for name in SHAPE_NAMES]).turns,
    SCALE,
)
QUILT = Family(
    f"{RULES} A page has {PATCHES.count:,} coloured patches, too many to copy out. The box is exactly one patch, and "
    "you are asked its colour.",
    Album(PATCHES, patches, "What colour", COLOUR_CHOICES).turns,
    SCALE,
)
