"""A grid's frame, large enough to plan from, with its coordinates along two edges."""

import numpy as np
from PIL import Image, ImageDraw

from vista_cli.environments.frame import Colours, Frame
from vista_cli.harness.screen import BACKDROP, label_font

SIDE = 512  # at least, without the rulers
RULER = 20  # along the bottom; the one on the right is wider, for its digits
WIDE_RULER = 28
LABEL_PITCH = 24  # the least distance between two numbers
USUAL_PITCH, PITCHES = 4, range(16, 2, -1)  # in cells
LEAST_FIT, NEAR_BEST = 0.5, 0.9  # 0 is what chance gives, and 1 has every edge on the lattice
LINE_CONTRAST = 28


def enlargement(size: tuple[int, int], scale: int) -> int:
    """How many pixels of the overview one shown pixel takes."""
    return max(1, SIDE // (max(size) * scale))


def overview(frame: Frame, scale: int) -> Frame:
    """The origin stays at the top left. Faint lines lead to the numbers, and are drawn only across flat colour."""
    colours, cell = frame.colours, scale * enlargement(frame.size, scale)
    xs, ys = lattice(colours)
    pixels = np.array(frame.image.convert("RGB").resize([side * cell for side in frame.size], Image.Resampling.NEAREST))
    plain = pixels.copy()
    rule(pixels, plain, colours, xs, cell)
    rule(pixels.swapaxes(0, 1), plain.swapaxes(0, 1), colours.T, ys, cell)
    height, width = pixels.shape[:2]
    picture = Image.new("RGB", (width + WIDE_RULER, height + RULER), BACKDROP)
    picture.paste(Image.fromarray(pixels))
    draw, font = ImageDraw.Draw(picture), label_font(11)
    for x in xs[:: -(-LABEL_PITCH // (xs.step * cell))]:
        draw.line((x * cell, height, x * cell, height + 4), "white")
        draw.text((x * cell, height + 6), str(x * scale), "white", font, anchor="mt" if x * cell > 4 else "lt")
    for y in ys[:: -(-LABEL_PITCH // (ys.step * cell))]:
        draw.line((width, y * cell, width + 4, y * cell), "white")
        draw.text((width + 6, y * cell), str(y * scale), "white", font, anchor="lm" if y * cell > 4 else "lt")
    return Frame(picture)


def frame_within(picture: Colours, enlarged: int) -> Colours:
    """An overview without its rulers, at the size of any other frame."""
    return picture[enlarged - 1 : -RULER : enlarged, enlarged - 1 : -WIDE_RULER : enlarged]


def rule(pixels: np.ndarray, plain: np.ndarray, colours: Colours, xs: range, cell: int) -> None:
    for x in (x for x in xs if x):
        flat = (colours[:, x] == colours[:, x - 1]).repeat(cell)
        line = plain[flat, x * cell].astype(np.int16)
        towards_grey = np.where(line.mean(axis=1, keepdims=True) > 110, -LINE_CONTRAST, LINE_CONTRAST)
        pixels[flat, x * cell] = np.clip(line + towards_grey, 0, 255)


def lattice(colours: Colours) -> tuple[range, range]:
    """The columns and rows on which the frame's tiles begin, or else every few."""
    edges = [np.count_nonzero(each[:, 1:] != each[:, :-1], axis=0) for each in (colours, colours.T)]
    fits, starts = {}, {}
    for pitch in PITCHES:
        by_start = [np.bincount(np.arange(1, len(each) + 1) % pitch, each, pitch) for each in edges]
        share = sum(each.max() for each in by_start) / max(1, sum(each.sum() for each in by_start))
        fits[pitch], starts[pitch] = (share * pitch - 1) / (pitch - 1), [int(each.argmax()) for each in by_start]
    # Half of the true pitch fits at least as well, so the largest that fits nearly as well as any is taken.
    good = [pitch for pitch, fit in fits.items() if fit >= max(LEAST_FIT, NEAR_BEST * max(fits.values()))]
    pitch, (left, top) = (good[0], starts[good[0]]) if good else (USUAL_PITCH, (0, 0))
    return range(left, colours.shape[1], pitch), range(top, colours.shape[0], pitch)
