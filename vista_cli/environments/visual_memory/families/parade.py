"""`parade`: the order in which shapes went by."""

from random import Random

from vista_cli.environments.visual_memory.drawing import layout, palette
from vista_cli.environments.visual_memory.drawing.marks import Box, Panel, Scene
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

ROAD = Panel(Box(32, 226, 440, 10), palette.RAISED, 5)


def place_in(frame: int) -> tuple[int, int]:
    return 48 + 34 * frame, 168


def parade(rng: Random, answer: int) -> Question:
    shapes = {frame: rng.choice(SHAPE_NAMES) for frame in FRAMES}
    follower = rng.choice([frame for frame in HIDDEN if frame - 1 in FRAMES])
    shapes[follower - 1], shapes[follower] = "star", SHAPE_NAMES[answer - 1]
    stages: dict[int, Scene] = {frame: [ROAD, layout.figure(shapes[frame], place_in(frame), 100)] for frame in FRAMES}
    return Question("Which shape came straight after the star?", [ROAD], SHAPE_CHOICES, animation(stages))


PARADE = Family(
    f"{RULES} Shapes go by, one in each frame, and just one of them is a yellow star. You are asked which shape is in "
    "the frame after the star's.",
    one_a_turn(parade),
)
