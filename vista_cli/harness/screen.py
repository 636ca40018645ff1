"""Frames as the player is shown them, and the coordinates that go with that."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Annotated

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic import Field

from vista_cli.data import Json
from vista_cli.environments.base import Arguments
from vista_cli.environments.frame import Frame, Grid
from vista_cli.harness.arguments import Mistake

LABEL = 16
MARGIN = 4
BACKDROP = "#505860"

type Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two exclusive

THINNEST, SHORTEST_SIDE = 64, 28  # the longest picture for its breadth, and the breadth that a thinner one is given
LINED_FROM = 4  # below this scale, lines would cover most of each cell


class Region(Arguments):
    x: int
    y: int
    width: Annotated[int, Field(ge=1)]
    height: Annotated[int, Field(ge=1)]


def enlarge(frame: Frame, scale: int, lined: bool = True) -> Frame:
    """Nearest-neighbour. A lined grid gets the first pixel row and column of each cell darkened to three quarters."""
    if scale == 1:
        return frame
    width, height = frame.size
    grid = frame.grid
    if grid is None or not lined or scale < LINED_FROM or len(grid.palette) > 3 * 128:
        return Frame(frame.image.resize((width * scale, height * scale), Image.Resampling.NEAREST))
    cells = grid.cells.repeat(scale, 1)
    darker = cells + np.uint8(len(grid.palette) // 3)
    cells[:, ::scale] = darker[:, ::scale]
    pixels = cells.repeat(scale, 0)
    pixels[::scale] = darker
    return Frame(Grid(pixels, with_shadows(grid.palette)))


@cache
def with_shadows(palette: bytes) -> bytes:
    return palette + bytes(value * 3 // 4 for value in palette)


def zoom(shown: Frame, box: Box, side: int | None) -> Frame:
    """A region, enlarged without smoothing until it fits a square of `side`, or else the size of the whole."""
    width, height = box[2] - box[0], box[3] - box[1]
    room = (side, side) if side else shown.size
    factor = min(room[0] / width, room[1] / height)
    size = (max(1, round(width * factor)), max(1, round(height * factor)))
    return Frame(shown.image.crop(box).resize(size, Image.Resampling.NEAREST))


def is_thin(size: tuple[int, int]) -> bool:
    return max(size) > THINNEST * min(size)


def padded(frame: Frame) -> Frame:
    """A thin picture gets grey below or beside it, since some models refuse one (Qwen-VL, past 200 to 1)."""
    if not is_thin(frame.size):
        return frame
    least = max(SHORTEST_SIDE, -(-max(frame.size) // THINNEST))
    canvas = Image.new("RGB", (max(frame.size[0], least), max(frame.size[1], least)), "#808080")
    canvas.paste(frame.image.convert("RGB"))
    return Frame(canvas)


def as_text(frame: Frame, box: Box | None = None) -> str:
    rows = np.asarray(frame.image.crop(box)).tolist()
    return "\n".join(" ".join(map(str, row)) for row in rows)


def shown_box(region: Region | None, size: tuple[int, int], scale: int) -> Box:
    width, height = size[0] * scale, size[1] * scale
    if region is None:
        return 0, 0, width, height
    right, bottom = region.x + region.width, region.y + region.height
    if min(region.x, region.y) < 0 or right > width or bottom > height:
        raise Mistake(f"A region must lie inside the frame, which is {width} wide and {height} high.")
    return region.x, region.y, right, bottom


def stored_box(region: Region | None, frame: Frame, scale: int) -> Box:
    """Every stored pixel that the shown region touches."""
    left, top, right, bottom = shown_box(region, frame.size, scale)
    return left // scale, top // scale, -(-right // scale), -(-bottom // scale)


def to_game(action: Json, scale: int) -> Json:
    return action | {axis: action[axis] // scale for axis in "xy" if type(action.get(axis)) is int}


def to_shown(action: Json, scale: int) -> Json:
    """With a click at the middle of its cell."""
    return action | {axis: action[axis] * scale + scale // 2 for axis in "xy" if type(action.get(axis)) is int}


def evenly_spaced(total: int, wanted: int) -> list[int]:
    """Up to `wanted` of `total` indices, always with the last, and with the first if there is room."""
    if wanted == 1 or total == 1:
        return [total - 1]
    count = min(total, wanted)
    return [round(index * (total - 1) / (count - 1)) for index in range(count)]


@cache
def label_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def contact_sheet(tiles: Sequence[tuple[str, Image.Image]], largest: int, side: int) -> Frame:
    """Labelled tiles in reading order, each at most `largest` pixels long, and together about `side`."""
    width, height = tiles[0][1].size
    columns = min(len(tiles), math.ceil(math.sqrt(len(tiles) * height / width)))
    rows = math.ceil(len(tiles) / columns)
    factor = min(side / (columns * width), side / (rows * height), largest / max(width, height))
    factor = math.floor(factor) or factor
    size = (max(1, round(width * factor)), max(1, round(height * factor)))
    pitch = (max(size[0], 3 * LABEL) + MARGIN, size[1] + LABEL + MARGIN)
    sheet = Image.new("RGB", (columns * pitch[0] + MARGIN, rows * pitch[1] + MARGIN), BACKDROP)
    draw, font = ImageDraw.Draw(sheet), label_font(LABEL - 3)
    for index, (label, tile) in enumerate(tiles):
        x, y = MARGIN + index % columns * pitch[0], MARGIN + index // columns * pitch[1]
        draw.text((x, y), label, "white", font)
        resampling = Image.Resampling.NEAREST if factor >= 1 else Image.Resampling.BOX
        rgb = tile if tile.mode == "RGB" else tile.convert("RGB")
        sheet.paste(rgb.resize(size, resampling, reducing_gap=1), (x, y + LABEL))
    return Frame(sheet)
