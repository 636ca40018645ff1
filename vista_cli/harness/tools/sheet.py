"""`sheet`."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from vista_cli.environments.frame import Frame
from vista_cli.harness.arguments import Mistake
from vista_cli.harness.frames import Workbench
from vista_cli.harness.screen import Region, evenly_spaced, stored_box

MAX_TILES = 25
SHEET_SIDE = 1024
LABEL = 16
MARGIN = 4


def sheet(frames: Workbench, turn: int, end_turn: int | None = None, region: Region | None = None) -> list[str | Frame]:
    """One labelled image of a turn's animation or, with end_turn, of each turn's last frame."""
    store = frames.store
    count = frames.count(turn)
    if end_turn is None or end_turn == turn:
        places = [(turn, index) for index in range(count)]
    elif frames.locate(end_turn)[0] > turn:
        places = [frames.locate(each) for each in range(turn, end_turn + 1)]
    else:
        raise Mistake("end_turn must not come before turn.")
    frame = store.frame(turn)
    box = stored_box(region, frame, frames.scale)
    keys = [store.turns[each].frames[index] for each, index in places]
    fresh = [place for n, place in enumerate(places) if n == 0 or not frames.decoded.alike(keys[n - 1], keys[n], box)]
    chosen = [fresh[n] for n in evenly_spaced(len(fresh), MAX_TILES)]
    tiles = [(f"{each}.{index}", store.frame(each, index).image.crop(box)) for each, index in chosen]
    caption = f"{len(chosen)} of {len(places)} frames, labelled turn.frame; repeats of the frame before are dropped"
    if len(chosen) < len(fresh):
        caption += f", and the other {len(fresh)} are thinned evenly"
    return [f"{caption}.", contact_sheet(tiles, max(256, max(frame.size) * frames.scale))]


def contact_sheet(tiles: Sequence[tuple[str, Image.Image]], largest: int) -> Frame:
    """Labelled tiles in reading order, each at most `largest` pixels on its longer side."""
    width, height = tiles[0][1].size
    columns = min(len(tiles), math.ceil(math.sqrt(len(tiles) * height / width)))
    rows = math.ceil(len(tiles) / columns)
    factor = min(SHEET_SIDE / (columns * width), SHEET_SIDE / (rows * height), largest / max(width, height))
    factor = math.floor(factor) or factor
    size = (max(1, round(width * factor)), max(1, round(height * factor)))
    pitch = (max(size[0], 3 * LABEL) + MARGIN, size[1] + LABEL + MARGIN)
    sheet = Image.new("RGB", (columns * pitch[0] + MARGIN, rows * pitch[1] + MARGIN), "#505860")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(LABEL - 3)
    for index, (label, tile) in enumerate(tiles):
        x, y = MARGIN + index % columns * pitch[0], MARGIN + index // columns * pitch[1]
        draw.text((x, y), label, "white", font)
        resampling = Image.Resampling.NEAREST if factor >= 1 else Image.Resampling.BOX
        sheet.paste(tile.convert("RGB").resize(size, resampling), (x, y + LABEL))
    return Frame(sheet)
