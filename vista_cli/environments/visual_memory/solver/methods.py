"""For each game: where to look, given the question's words, and how to read the answer from the pixels.

These know where things are drawn and what they look like, and nothing of what was generated.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vista_cli.environments.visual_memory.drawing import layout, palette
from vista_cli.environments.visual_memory.drawing.marks import Box
from vista_cli.environments.visual_memory.drawing.masks import shape_mask
from vista_cli.environments.visual_memory.families import earlier, fine, lighthouse, parade, shells
from vista_cli.environments.visual_memory.families.base import FRAMES
from vista_cli.environments.visual_memory.families.windows import LETTERS
from vista_cli.environments.visual_memory.solver.looks import INSPECT, READ_PIXELS, Look, Pixels

STAR = palette.SHAPE_COLOURS["star"]


@dataclass(frozen=True, slots=True)
class Method:
    """Without a tool, `read` is given the frame that was shown."""

    read: Callable[[Sequence[Pixels]], list[int]]  # every option that the pixels support
    tool: str | None = None
    looks: Callable[[str, int], list[Look]] = lambda question, turn: []


def value_after(label: str, question: str) -> str:
    value: str = re.findall(rf"\b{label}[ =](\w+)", question)[0]
    return value


def number_after(label: str, question: str) -> int:
    return int(value_after(label, question))


def box_in(question: str) -> Box:
    return Box(*(number_after(label, question) for label in Box._fields))


def whole_animation(question: str, turn: int) -> list[Look]:
    return [Look(turn, frame) for frame in FRAMES]


def lamp_throughout(question: str, turn: int) -> list[Look]:
    return [Look(turn, frame, Box(*lighthouse.LAMP, 1, 1)) for frame in FRAMES]


def named_window(question: str, turn: int) -> list[Look]:
    window = layout.WINDOWS[LETTERS.index(value_after("window", question))]
    return [Look(turn, number_after("frame", question), Box(*window.centre, 1, 1))]


def named_pixel(question: str, turn: int) -> list[Look]:
    return [Look(turn, 0, Box(number_after("x", question), number_after("y", question), 1, 1))]


def named_box(question: str, turn: int) -> list[Look]:
    return [Look(turn, 0, box_in(question))]


def box_on_named_page(question: str, turn: int) -> list[Look]:
    return named_box(question, number_after("turn", question))


def colour_at(pixels: Pixels, point: tuple[int, int] = (0, 0)) -> tuple[int, ...]:
    x, y = point
    return tuple(pixels[y, x].tolist())


def options_where(fits: Iterable[object]) -> list[int]:
    return [option for option, fit in enumerate(fits, 1) if fit]


def shape_coloured(colour: tuple[int, ...]) -> list[int]:
    return options_where(colour == usual for usual in palette.SHAPES.values())


def read_shape(views: Sequence[Pixels]) -> list[int]:
    return shape_coloured(colour_at(views[0]))


def read_colour(views: Sequence[Pixels]) -> list[int]:
    return options_where((views[0] == colour).all() for colour in palette.COLOURS.values())


def read_glimpse(views: Sequence[Pixels]) -> list[int]:
    return options_where(any(colour_at(view, box.centre) == STAR for view in views) for box in layout.WINDOWS)


def read_parade(views: Sequence[Pixels]) -> list[int]:
    colours = [colour_at(view, parade.place_in(frame)) for frame, view in zip(FRAMES, views, strict=True)]
    if STAR not in colours[:-1]:
        return []
    return shape_coloured(colours[colours.index(STAR) + 1])


def read_shells(views: Sequence[Pixels]) -> list[int]:
    def places(view: Pixels, y: int, colour: palette.Colour) -> list[int]:
        return options_where(colour_at(view, (x, y)) == colour for x in layout.COLUMNS)

    swaps = [places(view, shells.CUP_Y, shells.MOVING) for view in views[1:]]
    if any(len(swap) != 2 for swap in swaps):
        return []
    return [shells.follow(start, swaps) for start in places(views[0], shells.BALL_Y, shells.BALL)]


def read_lighthouse(views: Sequence[Pixels]) -> list[int]:
    lit = sum(colour_at(view) == lighthouse.LIT for view in views)
    return options_where(int(number) == lit for number in layout.NUMBERS)


def read_exhibit(views: Sequence[Pixels]) -> list[int]:
    size = earlier.EXHIBIT_SIZE * earlier.SCALE
    margin = (len(views[0]) - size) // 2
    contrast = np.abs(views[0] - palette.STAGE).sum(axis=2)[margin:-margin, margin:-margin]
    cover = contrast / max(1, contrast.max())
    masks = (np.asarray(shape_mask(name, size)) / 255 for name in palette.SHAPES)
    return options_where(np.abs(cover - mask).max() < 0.1 for mask in masks)


def read_digit(views: Sequence[Pixels]) -> list[int]:
    without_far_margins = views[0][:-1, :-1]
    return options_where(np.array_equal(without_far_margins, fine.tile(rows, palette.MUTED)) for rows in fine.DIGITS)


def read_odd_one(views: Sequence[Pixels]) -> list[int]:
    colours = [colour_at(views[0], box.centre) for box in layout.WINDOWS]
    return options_where(colours.count(colour) == 1 for colour in colours)


def read_tallest(views: Sequence[Pixels]) -> list[int]:
    below_the_edge = views[0][layout.FIELD.y :]
    tops = [int((below_the_edge[:, x] != palette.STAGE).any(axis=1).argmax()) for x in layout.COLUMNS]
    return options_where(top == min(tops) for top in tops)


# Each tool is used on a named frame, an earlier turn and the present, so that a fault in either one costs points.
# A script could read fine detail from the frame that it is shown. It does not, because a model cannot.
METHODS = {
    "glimpse": Method(read_glimpse, INSPECT, whole_animation),
    "shells": Method(read_shells, INSPECT, whole_animation),
    "parade": Method(read_parade, INSPECT, whole_animation),
    "lighthouse": Method(read_lighthouse, READ_PIXELS, lamp_throughout),
    "freeze-frame": Method(read_shape, READ_PIXELS, named_window),
    "gallery": Method(read_exhibit, INSPECT, box_on_named_page),
    "quilt": Method(read_colour, READ_PIXELS, box_on_named_page),
    "speck": Method(read_colour, READ_PIXELS, named_pixel),
    "fine-print": Method(read_digit, INSPECT, named_box),
    "odd-one": Method(read_odd_one),
    "tallest": Method(read_tallest),
}
