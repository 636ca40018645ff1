"""Several frames as one labelled picture."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from vista_cli.environments.frame import Frame

LABEL = 16
MARGIN = 4


def contact_sheet(tiles: Sequence[tuple[str, Image.Image]], largest: int, side: int) -> Frame:
    """Labelled tiles in reading order, each at most `largest` pixels long, and together about `side`."""
    width, height = tiles[0][1].size
    columns = min(len(tiles), math.ceil(math.sqrt(len(tiles) * height / width)))
    rows = math.ceil(len(tiles) / columns)
    factor = min(side / (columns * width), side / (rows * height), largest / max(width, height))
    factor = math.floor(factor) or factor
    size = (max(1, round(width * factor)), max(1, round(height * factor)))
    pitch = (max(size[0], 3 * LABEL) + MARGIN, size[1] + LABEL + MARGIN)
    sheet = Image.new("RGB", (columns * pitch[0] + MARGIN, rows * pitch[1] + MARGIN), "#505860")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(LABEL - 3)
    for index, (label, tile) in enumerate(tiles):
        x, y = MARGIN + index % columns * pitch[0], MARGIN + index // columns * pitch[1]
        draw.text((x, y), label, "white", font)
        resampling = Image.Resampling.NEAREST if factor >= 1 else Image.Resampling.BOX
        rgb = tile if tile.mode == "RGB" else tile.convert("RGB")
        sheet.paste(rgb.resize(size, resampling, reducing_gap=1), (x, y + LABEL))
    return Frame(sheet)
