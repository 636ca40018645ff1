"""A picture's connected areas of one colour."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vista_cli.environments.frame import Colours
from vista_cli.harness.changes.regions import Mask, inside, size_of
from vista_cli.harness.screen import Box

type Numbers = NDArray[np.intp]

# Past these, the picture is not made of flat shapes, and looking for them would only be slow.
MOST_RUNS = 20_000
MOST_PATCHES = 160


@dataclass(frozen=True, eq=False)
class Patch:
    colour: int
    box: Box
    area: int
    rows: Numbers  # of each of its runs
    starts: Numbers
    stops: Numbers

    @cached_property
    def mask(self) -> Mask:
        """Within its box."""
        width, height = size_of(self.box)
        if self.area == width * height:
            return np.ones((height, width), bool)
        edges = np.zeros((height, width + 1), bool)
        edges[self.rows - self.box[1], self.starts - self.box[0]] = True
        edges[self.rows - self.box[1], self.stops - self.box[0]] = True
        return np.logical_xor.accumulate(edges, axis=1)[:, :-1]

    def meets(self, mask: Mask) -> bool:
        return bool((mask[inside(self.box)] & self.mask).any())


def patches_at(colours: Colours, wanted: Mask) -> list[Patch]:
    """The patches that have a wanted pixel. They are found as runs of one colour along a row, joined across rows."""
    width = colours.shape[1]
    begins_run = np.ones(colours.shape, bool)
    begins_run[:, 1:] = colours[:, 1:] != colours[:, :-1]
    if np.count_nonzero(begins_run) > MOST_RUNS:
        return []
    offsets = np.flatnonzero(begins_run)
    contacts = np.flatnonzero((colours[1:] == colours[:-1]) & (begins_run[1:] | begins_run[:-1]))
    upper, lower = (np.searchsorted(offsets, each, "right") - 1 for each in (contacts, contacts + width))
    labels = joined(len(offsets), upper, lower)
    chosen = np.unique(labels[np.logical_or.reduceat(wanted.ravel(), offsets)])
    if not 0 < len(chosen) <= MOST_PATCHES:
        return []
    runs = np.flatnonzero(np.isin(labels, chosen))
    runs = runs[np.argsort(labels[runs], kind="stable")]
    lengths = np.diff(offsets, append=colours.size)[runs]
    rows, starts = np.divmod(offsets[runs], width)
    stops, firsts = starts + lengths, np.searchsorted(labels[runs], chosen)
    sides = (np.minimum, starts), (np.minimum, rows), (np.maximum, stops), (np.maximum, rows + 1)
    boxes = zip(*(extreme.reduceat(values, firsts).tolist() for extreme, values in sides), strict=True)
    shades, areas = colours[rows[firsts], starts[firsts]].tolist(), np.add.reduceat(lengths, firsts).tolist()
    own_runs = map(slice, firsts.tolist(), [*firsts[1:].tolist(), len(runs)])
    return [
        Patch(colour, box, area, rows[own], starts[own], stops[own])
        for colour, box, area, own in zip(shades, boxes, areas, own_runs, strict=True)
    ]


def joined(count: int, ones: Numbers, others: Numbers) -> Numbers:
    """For each of `count` items, the lowest that it is linked to, where `ones[n]` is linked to `others[n]`."""
    labels = np.arange(count)
    while not np.array_equal(one := labels[ones], other := labels[others]):
        np.minimum.at(labels, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(onward := labels[labels], labels):
            labels = onward
    return labels
