"""`lighthouse`: counting the frames in which a lamp is lit."""

from random import Random

from vista_cli.environments.visual_memory.drawing import layout, palette
from vista_cli.environments.visual_memory.drawing.marks import Box, Panel, Scene, Shape
from vista_cli.environments.visual_memory.families.base import (
    FRAMES,
    HIDDEN,
    RULES,
    Family,
    Question,
    animation,
    one_a_turn,
)

LAMP = (layout.STAGE.centre[0], 104)
LIT, DARK, BEAMS = palette.YELLOW, palette.RAISED, (150, 135, 60)


def coast(lit: bool) -> Scene:
    x, y = LAMP
    scene: Scene = [Shape("beams", LAMP, 440, BEAMS)] if lit else []
    return [
        *scene,
        Shape("tower", (x, y + 90), 140, palette.INK),
        Shape("circle", LAMP, 44, LIT if lit else DARK),
        Shape("triangle", (x, y - 32), 34, palette.RED),
        Panel(Box(x - 24, y + 18, 48, 8), palette.RED, 3),
        Panel(Box(20, 252, 464, 40), palette.SEA, 8),
    ]


def lighthouse(rng: Random, answer: int) -> Question:
    lit = rng.sample(HIDDEN, len(HIDDEN))[:answer]
    stages = {
        frame: [*coast(frame in lit), Shape("boat", (24 + 38 * frame, 262), 40, palette.ORANGE)] for frame in FRAMES
    }
    return Question("In how many frames was the lamp lit?", coast(lit=False), before=animation(stages))


LIGHTHOUSE = Family(
    f"{RULES} A boat passes a lighthouse, whose lamp is either dark or lit in yellow. Answer with the number of frames "
    "in which it is lit.",
    one_a_turn(lighthouse),
)
