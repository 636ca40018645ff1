"""A view that has scrolled."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from vista_cli.environments.frame import Colours
from vista_cli.harness.changes.regions import Mask, extent_of, inside, shifted, size_of
from vista_cli.harness.screen import Box

CANDIDATES = 6  # along each axis
SAMPLE = 1000
MOST_WRONG = 0.25  # the pixels that do not follow the scroll, for each one that it explains


@dataclass(frozen=True, slots=True)
class Scroll:
    """Within `view`, the picture moved by this much. What it left behind is new ground."""

    view: Box
    dx: int
    dy: int


def find_scroll(before: Colours, after: Colours, changed: Mask) -> tuple[Scroll, Mask] | None:
    """The scroll, and the changed pixels that it leaves unexplained. What stayed still, such as a panel, may."""
    view = extent_of(changed)
    width, height = size_of(view)
    if 2 * width < changed.shape[1] or 2 * height < changed.shape[0]:
        return None
    old, new, moving = before[inside(view)], after[inside(view)], changed[inside(view)]
    dx, dy = likeliest_offset(old, new, moving)
    kept = (max(0, dx), max(0, dy), width + min(0, dx), height + min(0, dy))
    wrong = new[inside(kept)] != old[inside(shifted(kept, -dx, -dy))]
    explained = np.count_nonzero(moving[inside(kept)] & ~wrong)
    if np.count_nonzero(wrong) >= MOST_WRONG * explained:
        return None
    rest = np.zeros_like(changed)
    rest[inside(view)][inside(kept)] = wrong & moving[inside(kept)]
    return Scroll(view, dx, dy), rest


def likeliest_offset(old: Colours, new: Colours, changed: Mask) -> tuple[int, int]:
    """Of the offsets that line up the two pictures' edges, the one that explains most of a sample of the changes."""
    height, width = old.shape
    places = np.flatnonzero(changed)
    ys, xs = np.divmod(places[:: 1 + len(places) // SAMPLE], width)
    offsets = np.array(list(product(likely_shifts(old, new), likely_shifts(old.T, new.T))))
    from_xs, from_ys = xs - offsets[:, :1], ys - offsets[:, 1:]
    in_view = (from_xs >= 0) & (from_xs < width) & (from_ys >= 0) & (from_ys < height)
    same = old[from_ys % height, from_xs % width] == new[ys, xs]
    score = np.count_nonzero(in_view & same, axis=1) - np.count_nonzero(in_view & ~same, axis=1) / MOST_WRONG
    dx, dy = offsets[score.argmax()].tolist()
    return dx, dy


def likely_shifts(old: Colours, new: Colours) -> list[int]:
    """Sideways, by up to three quarters of the width. No shift is always among them."""
    if old.shape[1] < 2:
        return [0]
    stride = 1 + len(old) // 256
    counts = [np.count_nonzero(each[::stride, 1:] != each[::stride, :-1], axis=0) for each in (new, old)]
    fit = np.correlate(counts[0] - counts[0].mean(), counts[1] - counts[1].mean(), "full")
    shifts = np.arange(len(fit)) - len(fit) // 2
    allowed = 4 * abs(shifts) <= 3 * old.shape[1]
    return [0, *shifts[allowed][np.argsort(-fit[allowed], kind="stable")[:CANDIDATES]].tolist()]
