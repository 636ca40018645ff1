"""`glimpse` and `freeze-frame`: shapes flash by in six windows."""

from random import Random

from vista_cli.environments.visual_memory.drawing import layout
from vista_cli.environments.visual_memory.families.base import (
    FRAMES,
    HIDDEN,
    RULES,
    SHAPE_CHOICES,
    SHAPE_NAMES,
    Family,
    Question,
    animation,
    one_a_turn,
)

LETTERS = "ABCDEF"  # where the numbers are taken by the options


def random_shapes(rng: Random) -> dict[int, list[str]]:
    return {frame: rng.choices(SHAPE_NAMES, k=len(layout.WINDOWS)) for frame in FRAMES}


def glimpse(rng: Random, answer: int) -> Question:
    shapes = random_shapes(rng)
    shapes[rng.choice(HIDDEN)][answer - 1] = "star"
    stages = {frame: layout.windows(layout.NUMBERS, shapes[frame]) for frame in FRAMES}
    return Question("In which window did the star appear?", layout.windows(layout.NUMBERS), before=animation(stages))


def freeze_frame(rng: Random, answer: int) -> Question:
    shapes = random_shapes(rng)
    asked, letter = rng.choice(HIDDEN), rng.choice(LETTERS)
    shapes[asked][LETTERS.index(letter)] = SHAPE_NAMES[answer - 1]
    stages = {frame: layout.windows(LETTERS, shapes[frame]) for frame in FRAMES}
    words = f"Which shape was in window {letter} in frame {asked}?"
    return Question(words, layout.windows(LETTERS), SHAPE_CHOICES, animation(stages))


GLIMPSE = Family(
    f"{RULES} Shapes flash by in six numbered windows. A yellow star appears just once, in one window of one frame. "
    "Answer with that window's number.",
    one_a_turn(glimpse),
)
FREEZE_FRAME = Family(
    f"{RULES} Shapes flash by in six windows, A to F. You are asked which shape one window held in one frame.",
    one_a_turn(freeze_frame),
)
