"""One picture of a real-time game: the present frame, and the frames that led up to it."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

from vista_cli.environments.frame import Frame
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.frames import Place
from vista_cli.harness.screen import BACKDROP, LABEL, MARGIN, evenly_spaced, label_font
from vista_cli.results.events import Step

MOST_TILES = 12
LAST_MOMENTS = 4  # frames that are all shown, since speeds are read from them
LONGEST_SIDE = 1568  # above which some APIs shrink a picture, and its coordinates with it


def frames_leading_up(store: FrameStore, steps: Sequence[Step]) -> list[Place]:
    """Without frame memory, only those that the player would have been shown one by one."""
    if store.settings.frames == "on":
        places = [(step.turn, index) for step in steps for index in range(len(step.frames))]
    else:
        places = [(steps[-1].turn, index) for index in store.shown_of(steps[-1])]
    keys = [store.turns[turn].frames[index] for turn, index in places]
    differing = [place for place, key, following in zip(places, keys, keys[1:], strict=False) if key != following]
    earlier, latest = differing[:-LAST_MOMENTS], differing[-LAST_MOMENTS:]
    spread = [earlier[number] for number in evenly_spaced(len(earlier), MOST_TILES - len(latest))] if earlier else []
    return [*spread, *latest]


def motion_picture(store: FrameStore, places: Sequence[Place]) -> Frame:
    """The present frame keeps its size and its place at the top left. The others are in reading order beside it."""
    present = store.frame(-1).image.convert("RGB")
    beside = 2 * present.width + 3 * MARGIN <= LONGEST_SIDE
    shrink = 2 if beside else 4 if len(places) > 6 else 3
    size = (max(1, present.width // shrink), max(1, present.height // shrink))
    pitch = (size[0] + MARGIN, size[1] + LABEL)
    corners = [(present.width + MARGIN + x * pitch[0], y * pitch[1]) for y in (0, 1) for x in (0, 1)] if beside else []
    top, columns = max(present.height, 2 * pitch[1] if beside else 0), 4 if beside else shrink
    corners += [
        (x * pitch[0], top + y * pitch[1]) for y in range(math.ceil(MOST_TILES / columns)) for x in range(columns)
    ]
    corners = corners[: len(places)]
    width = max(present.width, *(x + size[0] for x, _ in corners))
    picture = Image.new("RGB", (width, max(present.height, corners[-1][1] + pitch[1])), BACKDROP)
    picture.paste(present)
    draw = ImageDraw.Draw(picture)
    for (turn, index), (x, y) in zip(places, corners, strict=True):
        draw.text((x, y), f"{turn}.{index}", "white", label_font(LABEL - 3))
        picture.paste(store.frame(turn, index).image.convert("RGB").resize(size, Image.Resampling.BOX), (x, y + LABEL))
    return Frame(picture)
