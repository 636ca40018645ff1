"""What all frames share: a heading, the stage, a caption and the row of options."""

from collections.abc import Sequence

from vista_cli.environments.visual_memory.catalog import OPTIONS
from vista_cli.environments.visual_memory.drawing import palette
from vista_cli.environments.visual_memory.drawing.marks import WIDTH, Box, Panel, Scene, Shape, Text

STAGE = Box(12, 40, 480, 260)
FIELD = STAGE.grown(-8)
COLUMNS = [62 + 76 * index for index in range(OPTIONS)]  # the middles of six things in a row
WINDOWS = [Box(28 + 154 * column, 54 + 122 * row, 140, 110) for row in range(2) for column in range(3)]
CHIPS = [Box(12 + 81 * index, 338, 75, 46) for index in range(OPTIONS)]
NUMBERS = [str(number) for number in range(1, OPTIONS + 1)]
LONG_CAPTION = 56  # characters; a longer one needs smaller type


def backdrop(title: str) -> Scene:
    return [Text(title, (16, 21), 18, align="left"), Panel(STAGE, palette.STAGE, 12)]


def corner(words: str) -> Text:
    return Text(words, (WIDTH - 16, 21), 16, palette.MUTED, "right")


def caption(words: str) -> Text:
    return Text(words, (WIDTH // 2, 319), 13 if len(words) > LONG_CAPTION else 17)


def notice(heading: str, words: str) -> Scene:
    x, y = STAGE.centre
    return [Text(heading, (x, y - 18), 40), Text(words, (x, y + 28), 17, palette.MUTED)]


def progress(done: int, total: int) -> Scene:
    left = WIDTH // 2 - 10 * (total - 1)
    colours = [palette.INK] * done + [palette.RAISED] * (total - done)
    return [Shape("circle", (left + 20 * index, 361), 10, colour) for index, colour in enumerate(colours)]


def figure(name: str, centre: tuple[int, int], size: int) -> Shape:
    """A shape in its usual colour."""
    return Shape(name, centre, size, palette.SHAPE_COLOURS[name])


def windows(labels: Sequence[str], shapes: Sequence[str] = ()) -> Scene:
    """Six labelled windows, empty if there are no shapes."""
    scene: Scene = []
    for box, label in zip(WINDOWS, labels, strict=True):
        scene += [Panel(box, palette.RAISED), Text(label, (box.x + 18, box.y + 20), 24)]
    return scene + [figure(name, box.centre, 68) for box, name in zip(WINDOWS, shapes, strict=False)]


def column_numbers() -> Scene:
    return [Text(number, (x, 276), 24) for x, number in zip(COLUMNS, NUMBERS, strict=True)]


def number_chips() -> Scene:
    scene: Scene = []
    for box, number in zip(CHIPS, NUMBERS, strict=True):
        scene += [Panel(box, palette.RAISED, 8), Text(number, box.centre, 22)]
    return scene


def picture_chips(options: Sequence[tuple[str, str, palette.Colour]]) -> Scene:
    """From each option's name, and the shape and colour that stand for it."""
    scene: Scene = []
    for box, number, (name, shape, colour) in zip(CHIPS, NUMBERS, options, strict=True):
        x, y = box.centre
        scene += [Panel(box, palette.RAISED, 8), Text(number, (x - 14, y - 8), 19)]
        scene += [Shape(shape, (x + 11, y - 8), 20, colour), Text(name, (x, y + 13), 13)]
    return scene
