"""`sheet`."""

import math
from typing import Annotated

from pydantic import Field

from vista_cli.environments.frame import Frame
from vista_cli.harness.arguments import Mistake
from vista_cli.harness.contact_sheet import contact_sheet
from vista_cli.harness.frames import Place, Workbench
from vista_cli.harness.screen import Box, Region, stored_box

PAGE_TILES = 25
SIDE = 1024


def sheet(
    frames: Workbench,
    turn: int,
    end_turn: int | None = None,
    region: Region | None = None,
    page: Annotated[int, Field(ge=1)] = 1,
) -> list[str | Frame]:
    """One labelled image of a turn's animation or, with end_turn, of each turn's last frame. 25 frames a page."""
    count = frames.count(turn)
    if end_turn is None or end_turn == turn:
        places = [(turn, index) for index in range(count)]
    elif frames.locate(end_turn)[0] > turn:
        places = [frames.locate(each) for each in range(turn, end_turn + 1)]
    else:
        raise Mistake("end_turn must not come before turn.")
    frame = frames.store.frame(turn)
    box = stored_box(region, frame, frames.scale)
    differing = without_repeats(frames, places, box if region else None)
    pages = math.ceil(len(differing) / PAGE_TILES)
    if page > pages:
        raise Mistake(f"There is no such page: the last is {pages}.")
    shown = differing[(page - 1) * PAGE_TILES : page * PAGE_TILES]
    tiles = [
        (f"{each}.{index}", frames.decoded.image(frames.store.turns[each].frames[index], box)) for each, index in shown
    ]
    caption = f"Frames {tiles[0][0]} to {tiles[-1][0]}, each labelled turn.frame."
    if len(differing) < len(places):
        caption += " A frame that is left out is the same as the one before it."
    if pages > 1:
        caption += f" This is page {page} of {pages}."
    return [caption, contact_sheet(tiles, max(256, max(frame.size) * frames.scale), SIDE)]


def without_repeats(frames: Workbench, places: list[Place], box: Box | None) -> list[Place]:
    """Whole frames are told apart by their digests, with no need to decode them."""
    keys = [frames.store.turns[turn].frames[index] for turn, index in places]
    kept = places[:1]
    for place, before, key in zip(places[1:], keys, keys[1:], strict=False):
        if not (frames.decoded.alike(before, key, box) if box else before == key):
            kept.append(place)
    return kept
