"""Where two frames differ, as a few boxes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vista_cli.environments.frame import Frame
from vista_cli.harness.screen import Box

type Mask = NDArray[np.bool_]

GAP = 8  # shown pixels: changes closer than this are one region
MAX_CUTS = 256


def size_of(box: Box) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


def area_of(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def inside(box: Box) -> tuple[slice, slice]:
    """The box as an index into an array of pixels."""
    return slice(box[1], box[3]), slice(box[0], box[2])


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def shifted(box: Box, dx: int, dy: int) -> Box:
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy


def distance(one: Box, other: Box) -> int:
    """The pixels between them: 0 if they touch, and less if they overlap."""
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])


def extent_of(mask: Mask) -> Box:
    """The box around a mask that is not empty."""
    xs, ys = np.flatnonzero(mask.any(0)), np.flatnonzero(mask.any(1))
    return int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1


def box_text(box: Box, scale: int) -> str:
    """In shown pixels, as `x,y WxH`."""
    width, height = size_of(box)
    return f"{box[0] * scale},{box[1] * scale} {width * scale}x{height * scale}"


def changed_boxes(before: Frame, after: Frame, scale: int) -> list[Box]:
    if before.size != after.size:
        return [(0, 0, *after.size)]
    return boxes_of(before.colours != after.colours, scale)


def boxes_of(mask: Mask, scale: int) -> list[Box]:
    """Disjoint, tight boxes that cover the mask, largest first. Made by cutting along empty bands."""
    gap = -(-GAP // scale)
    boxes: list[Box] = []
    waiting: list[Box] = [(0, 0, mask.shape[1], mask.shape[0])] if mask.any() else []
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
    return sorted(boxes, key=lambda box: (-area_of(box), box[1], box[0]))


def bands(changed: Mask | np.bool_, offset: int, gap: int) -> list[tuple[int, int]]:
    """The stretches of a line that hold changes, split wherever `gap` or more are unchanged."""
    at: list[int] = (np.flatnonzero(changed) + offset).tolist()
    breaks = [index for index in range(1, len(at)) if at[index] - at[index - 1] > gap]
    return [(at[first], at[stop - 1] + 1) for first, stop in zip([0, *breaks], [*breaks, len(at)], strict=True)]


def changed_regions(before: Frame, after: Frame, scale: int, most: int) -> str:
    boxes = changed_boxes(before, after, scale)
    listed = [box_text(box, scale) for box in boxes[:most]]
    if len(boxes) > most:
        listed.append(f"{len(boxes) - most} smaller")
    return "; ".join(listed) or "nothing"
