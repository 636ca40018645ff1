"""`shells`: a ball under one of six cups, which change places."""

from collections.abc import Sequence
from itertools import combinations
from random import Random

from vista_cli.environments.visual_memory.catalog import OPTIONS
from vista_cli.environments.visual_memory.drawing import layout, palette
from vista_cli.environments.visual_memory.drawing.marks import Box, Panel, Scene, Shape
from vista_cli.environments.visual_memory.families.base import FRAMES, RULES, Family, Question, animation, one_a_turn

CUP_Y, LIFTED_Y, BALL_Y = 216, 150, 230
BALL, RESTING, MOVING = palette.RED, palette.BLUE, palette.ORANGE


def follow(place: int, swaps: Sequence[Sequence[int]]) -> int:
    for first, second in swaps:
        place = {first: second, second: first}.get(place, place)
    return place


def cups(moving: Sequence[int] = (), lifted: int | None = None) -> Scene:
    scene: Scene = [Panel(Box(24, 248, 456, 6), palette.RAISED, 3), *layout.column_numbers()]
    for place, x in enumerate(layout.COLUMNS, 1):
        y = CUP_Y
        if place == lifted:
            y = LIFTED_Y
            scene.append(Shape("circle", (x, BALL_Y), 36, BALL))
        scene.append(Shape("cup", (x, y), 64, MOVING if place in moving else RESTING))
    return scene


def swapping(first: int, second: int) -> Scene:
    left, right = layout.COLUMNS[first - 1], layout.COLUMNS[second - 1]
    scene = [*cups(moving=(first, second)), Panel(Box(left - 3, 112, right - left + 6, 6), MOVING, 3)]
    for x in (left, right):
        scene += [Panel(Box(x - 3, 112, 6, 44), MOVING, 3), Shape("arrowhead", (x, 160), 22, MOVING)]
    return [*scene, layout.caption(f"The cups at {first} and {second} change places.")]


def shells(rng: Random, answer: int) -> Question:
    swaps = rng.sample(list(combinations(range(1, OPTIONS + 1), 2)), len(FRAMES) - 1)
    start = follow(answer, swaps[::-1])
    stages = [[*cups(lifted=start), layout.caption("The ball starts here.")], *(swapping(*swap) for swap in swaps)]
    return Question("Where is the ball now?", cups(), before=animation(dict(zip(FRAMES, stages, strict=True))))


SHELLS = Family(
    f"{RULES} Six cups stand at numbered places. Frame {FRAMES[0]} shows a ball under one. In each later frame the two "
    "orange cups change places, and the ball goes with its cup. Answer with the place where the ball ends up.",
    one_a_turn(shells),
)
