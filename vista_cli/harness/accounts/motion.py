"""One picture of a real-time game: the present frame, and the frames that led up to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from vista_cli.environments.frame import Frame
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.screen import BACKDROP, LABEL, MARGIN, evenly_spaced, label_font
from vista_cli.results.events import Step
from vista_cli.results.looks import Place

MOST_TILES = 12
LAST_MOMENTS = 4  # frames that are all shown where there is room, since speeds are read from them
# Above these some APIs shrink a picture, and its coordinates with it.
LONGEST_SIDE, MOST_PIXELS = 1568, 1_190_000


@dataclass(frozen=True, slots=True)
class Layout:
    tile: tuple[int, int]
    corners: list[tuple[int, int]]  # of the tiles' labels, in reading order


def layout_for(width: int, height: int) -> Layout:
    """Half-size tiles beside the frame and then under it; or, if it is wide, quarter-size tiles under it."""
    beside = 2 * width + 3 * MARGIN <= LONGEST_SIDE
    shrink = 2 if beside else 4
    tile = (max(1, width // shrink), max(1, height // shrink))
    across, down = tile[0] + MARGIN, tile[1] + LABEL
    corners = [(width + MARGIN + x * across, y * down) for y in (0, 1) for x in (0, 1)] if beside else []
    top = max(height, 2 * down if beside else 0)
    rows = max(0, (MOST_PIXELS // (4 * across) - top) // down)
    corners += [(x * across, top + y * down) for y in range(min(rows, MOST_TILES)) for x in range(4)]
    return Layout(tile, corners[:MOST_TILES])


def frames_leading_up(store: FrameStore, steps: Sequence[Step]) -> list[Place]:
    """Without frame memory, only those that the player would have been shown one by one."""
    if store.settings.frames == "on":
        places = [(step.turn, index) for step in steps for index in range(len(step.frames))]
    else:
        places = [(steps[-1].turn, index) for index in store.shown_of(steps[-1])]
    keys = [store.turns[turn].frames[index] for turn, index in places]
    differing = [place for place, key, following in zip(places, keys, keys[1:], strict=False) if key != following]
    room = len(layout_for(*store.frame(-1).size).corners)
    if len(differing) <= room:
        return differing
    last = len(differing) - min(LAST_MOMENTS, room // 2)
    earlier, latest = differing[:last], differing[last:]
    return [*(earlier[number] for number in evenly_spaced(len(earlier), room - len(latest))), *latest] if room else []


def motion_picture(store: FrameStore, places: Sequence[Place]) -> Frame:
    """The present frame keeps its size and its place at the top left. The others are in reading order beside it."""
    present = store.frame(-1).image.convert("RGB")
    layout = layout_for(*present.size)
    size, corners = layout.tile, layout.corners[: len(places)]
    width = max(present.width, *(x + size[0] for x, _ in corners))
    picture = Image.new("RGB", (width, max(present.height, corners[-1][1] + size[1] + LABEL)), BACKDROP)
    picture.paste(present)
    draw = ImageDraw.Draw(picture)
    for (turn, index), (x, y) in zip(places, corners, strict=True):
        draw.text((x, y), f"{turn}.{index}", "white", label_font(LABEL - 3))
        picture.paste(store.frame(turn, index).image.convert("RGB").resize(size, Image.Resampling.BOX), (x, y + LABEL))
    return Frame(picture)
