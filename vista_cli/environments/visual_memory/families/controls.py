"""`odd-one` and `tallest`: the frame that is shown is enough, so every arm should score the same."""

from random import Random

from vista_cli.environments.visual_memory.catalog import OPTIONS
from vista_cli.environments.visual_memory.drawing import layout, palette
from vista_cli.environments.visual_memory.drawing.marks import Box, Panel
from vista_cli.environments.visual_memory.families.base import SHAPE_NAMES, Family, Question, one_a_turn

FLOOR = 254


def odd_one(rng: Random, answer: int) -> Question:
    usual, odd = rng.sample(SHAPE_NAMES, 2)
    shapes = [usual] * OPTIONS
    shapes[answer - 1] = odd
    return Question("Which window differs from the other five?", layout.windows(layout.NUMBERS, shapes))


def tallest(rng: Random, answer: int) -> Question:
    heights = [rng.randint(30, 130) for _ in range(OPTIONS)]
    heights[answer - 1] = rng.randint(165, 200)
    colours = rng.sample(list(palette.COLOURS.values()), OPTIONS)
    stage = layout.column_numbers()
    for x, height, colour in zip(layout.COLUMNS, heights, colours, strict=True):
        stage.append(Panel(Box(x - 24, FLOOR - height, 48, height), colour, 8))
    return Question("Which bar is the tallest?", stage)


ODD_ONE = Family(
    "Each turn shows six numbered windows, and five hold the same shape. Answer with the number of the other one.",
    one_a_turn(odd_one),
)
TALLEST = Family("Each turn shows six numbered bars. Answer with the number of the tallest.", one_a_turn(tallest))
