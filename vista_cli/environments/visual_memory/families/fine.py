"""`speck` and `fine-print`: detail in the present frame that is too small to see unenlarged.

The place is given in numbers and is not marked, since a mark would lead the eye to it.
"""

from random import Random

from vista_cli.environments.visual_memory.drawing import palette
from vista_cli.environments.visual_memory.drawing.marks import Box, Mosaic, Tile
from vista_cli.environments.visual_memory.families.base import COLOUR_CHOICES, Family, Question, box_words, one_a_turn
from vista_cli.environments.visual_memory.families.grid import Grid

SPECKS, PRINT = Grid(3, 3), Grid(4, 6)
# Each has a margin above it and to its left.
DIGITS = (
    ("....", "..#.", ".##.", "..#.", "..#.", ".###"),
    ("....", ".###", "...#", ".###", ".#..", ".###"),
    ("....", ".###", "...#", ".###", "...#", ".###"),
    ("....", ".#.#", ".#.#", ".###", "...#", "...#"),
    ("....", ".###", ".#..", ".###", "...#", ".###"),
    ("....", ".###", ".#..", ".###", ".#.#", ".###"),
)


def tile(rows: tuple[str, ...], colour: palette.Colour) -> Tile:
    return tuple(tuple(colour if pixel == "#" else palette.STAGE for pixel in row) for row in rows)


def speck(rng: Random, answer: int) -> Question:
    cells, asked = SPECKS.fill(rng, answer)
    tiles = tuple(tile(("...", ".#.", "..."), colour) for colour in palette.COLOURS.values())
    x, y = SPECKS.cell(asked).centre
    return Question(f"What colour is the pixel at x={x}, y={y}?", [Mosaic(SPECKS.box, tiles, cells)], COLOUR_CHOICES)


def fine_print(rng: Random, answer: int) -> Question:
    cells, asked = PRINT.fill(rng, answer)
    tiles = tuple(tile(rows, palette.MUTED) for rows in DIGITS)
    x, y, width, height = PRINT.cell(asked)
    with_margins = Box(x, y, width + 1, height + 1)
    return Question(f"Which digit is in the box {box_words(with_margins)}?", [Mosaic(PRINT.box, tiles, cells)])


SPECK = Family(
    "Each turn shows a new field of coloured specks, one pixel each. You are asked the colour of one of them.",
    one_a_turn(speck),
)
FINE_PRINT = Family(
    "Each turn shows a new page of tiny digits, 1 to 6. You are given a box, by its top left corner and its size, that "
    "holds exactly one. Answer with that digit.",
    one_a_turn(fine_print),
)
