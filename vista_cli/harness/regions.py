"""Where two frames differ, as a few boxes."""

import numpy as np
from numpy.typing import NDArray

from vista_cli.environments.frame import Frame
from vista_cli.harness.screen import Box

type Mask = NDArray[np.bool_]

GAP = 8  # shown pixels: changes closer than this are one region
MAX_CUTS = 256


def changed_boxes(before: Frame, after: Frame, scale: int) -> list[Box]:
    """Disjoint, tight boxes that cover every changed pixel, largest first. Made by cutting along unchanged bands."""
    if before.size != after.size:
        return [(0, 0, *after.size)]
    mask, gap = before.colours != after.colours, -(-GAP // scale)
    boxes: list[Box] = []
    waiting: list[Box] = [(0, 0, *after.size)] if mask.any() else []
    while waiting:
        left, top, right, bottom = waiting.pop()
        part = mask[top:bottom, left:right]
        rows, columns = bands(part.any(1), top, gap), bands(part.any(0), left, gap)
        (left, right), (top, bottom) = (columns[0][0], columns[-1][1]), (rows[0][0], rows[-1][1])
        if len(rows) == len(columns) == 1 or len(boxes) + len(waiting) >= MAX_CUTS:
            boxes.append((left, top, right, bottom))
        elif len(rows) > 1:
            waiting += [(left, start, right, stop) for start, stop in rows]
        else:
            waiting += [(start, top, stop, bottom) for start, stop in columns]
    return sorted(boxes, key=lambda box: (-(box[2] - box[0]) * (box[3] - box[1]), box[1], box[0]))


def bands(changed: Mask | np.bool_, offset: int, gap: int) -> list[tuple[int, int]]:
    """The stretches of a line that hold changes, split wherever `gap` or more are unchanged."""
    at: list[int] = (np.flatnonzero(changed) + offset).tolist()
    breaks = [index for index in range(1, len(at)) if at[index] - at[index - 1] > gap]
    return [(at[first], at[stop - 1] + 1) for first, stop in zip([0, *breaks], [*breaks, len(at)], strict=True)]


def changed_regions(before: Frame, after: Frame, scale: int, most: int) -> str:
    """The boxes in shown pixels, each as `x,y WxH`."""
    boxes = changed_boxes(before, after, scale)
    listed = [f"{x * scale},{y * scale} {(r - x) * scale}x{(b - y) * scale}" for x, y, r, b in boxes[:most]]
    if len(boxes) > most:
        listed.append(f"{len(boxes) - most} smaller")
    return "; ".join(listed) or "nothing"
