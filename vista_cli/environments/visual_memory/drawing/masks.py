"""Anti-aliased masks of shapes, panels and words. Each is drawn once, and then only pasted."""

import math
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

type Outline = list[tuple[float, float]]  # within -1 to 1, with y down

OVERSAMPLE = 4
ROUND = [2 * math.pi * step / 96 for step in range(96)]


def star() -> Outline:
    points = []
    for step in range(10):
        radius, angle = (1, 0.42)[step % 2], step * math.pi / 5
        points.append((radius * math.sin(angle), 0.08 - radius * math.cos(angle)))
    return points


def heart() -> Outline:
    points = []
    for angle in ROUND:
        height = 13 * math.cos(angle) - 5 * math.cos(2 * angle) - 2 * math.cos(3 * angle) - math.cos(4 * angle)
        points.append((math.sin(angle) ** 3, -(height + 2.5) / 16))
    return points


def cross() -> Outline:
    points = [(-0.3, -0.3), (-0.3, -1.0), (0.3, -1.0)]
    while len(points) < 12:
        x, y = points[-3]
        points.append((-y, x))
    return points


OUTLINES: dict[str, Outline] = {
    "circle": [(0.95 * math.cos(angle), 0.95 * math.sin(angle)) for angle in ROUND],
    "square": [(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
    "triangle": [(0, -0.9), (1, 0.85), (-1, 0.85)],
    "diamond": [(0, -1), (0.75, 0), (0, 1), (-0.75, 0)],
    "cross": cross(),
    "heart": heart(),
    "star": star(),
    "cup": [(-0.55, -0.9), (0.55, -0.9), (0.82, 0.75), (1, 0.75), (1, 1), (-1, 1), (-1, 0.75), (-0.82, 0.75)],
    "arrowhead": [(-1, -1), (1, -1), (0, 1)],
    "tower": [(-0.16, -1), (0.16, -1), (0.28, 1), (-0.28, 1)],
    "beams": [(-1, -0.2), (1, 0.2), (1, -0.2), (-1, 0.2)],
    "boat": [(-1, 0.4), (-0.1, 0.4), (-0.1, -1), (0.8, 0.25), (0, 0.25), (0, 0.4), (1, 0.4), (0.6, 0.9), (-0.6, 0.9)],
}


@cache
def shape_mask(name: str, size: int) -> Image.Image:
    side = size * OVERSAMPLE
    mask = Image.new("L", (side, side))
    half = (side - 1) / 2
    ImageDraw.Draw(mask).polygon([(half + x * half, half + y * half) for x, y in OUTLINES[name]], fill=255)
    return mask.reduce(OVERSAMPLE)


@lru_cache(maxsize=128)
def panel_mask(width: int, height: int, radius: int) -> Image.Image:
    mask = Image.new("L", (width * OVERSAMPLE, height * OVERSAMPLE))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, mask.width - 1, mask.height - 1), radius * OVERSAMPLE, fill=255)
    return mask.reduce(OVERSAMPLE)


@lru_cache(maxsize=256)
def text_mask(words: str, size: int) -> Image.Image:
    """Always two sizes high, so that all words of a size sit on one line."""
    large = size * OVERSAMPLE  # at its own size, the font is spaced unevenly
    font = ImageFont.load_default(large)
    mask = Image.new("L", (math.ceil(font.getlength(words)) + 2 * OVERSAMPLE, 2 * large))
    ImageDraw.Draw(mask).text((OVERSAMPLE, large), words, fill=255, font=font, anchor="lm")
    return mask.reduce(OVERSAMPLE)
