"""`find`."""

from collections.abc import Iterator, Sequence
from itertools import batched, groupby, islice
from typing import Annotated

import numpy as np
from pydantic import Field

from vista_cli.environments.frame import Colours
from vista_cli.harness.frames import Workbench
from vista_cli.harness.screen import Region, stored_box

MAX_PLACES = 24
CHUNK_PIXELS = 1 << 18

Everywhere = Annotated[bool, Field(description="Search all stored frames, newest first, and not just this one.")]


def find(
    frames: Workbench, region: Region, turn: int | None = None, frame: int | None = None, everywhere: Everywhere = False
) -> str:
    """The top-left corners where a region's exact pixels occur."""
    store, decoded, scale = frames.store, frames.decoded, frames.scale
    turn, frame = frames.locate(turn, frame)
    source = store.turns[turn].frames[frame]
    box = stored_box(region, store.frame(turn, frame), scale)
    labels = {source: f"turn {turn}, frame {frame}"}
    if everywhere:
        for step in reversed(store.turns):
            for index in reversed(range(len(step.frames))):
                labels.setdefault(step.frames[index], f"turn {step.turn}, frame {index}")
    shape = decoded[source].shape
    searched = [(pixels, label) for key, label in labels.items() if (pixels := decoded[key]).shape == shape]
    hits = occurrences(decoded.crop(source, box), [pixels for pixels, _ in searched])
    found = list(islice((hit for hit in hits if hit[1:] != box[:2]), MAX_PLACES + 1))
    # The corner is given as the player cut it, which need not be on the edge of a cell.
    dx, dy = region.x % scale, region.y % scale
    lines = []
    for number, in_frame in groupby(found[:MAX_PLACES], lambda hit: hit[0]):
        corners = "; ".join(f"{x * scale + dx},{y * scale + dy}" for _, x, y in in_frame)
        lines.append(f"{searched[number][1]}: {corners}")
    if len(found) > MAX_PLACES:
        lines.append("and more")
    return "\n".join(lines) or "Nowhere else."


def occurrences(patch: Colours, frames: Sequence[Colours]) -> Iterator[tuple[int, int, int]]:
    """Each place where `patch` occurs, once: the index of the first frame that has it there, then x and y.

    The frames share one size. A candidate that fails shows a pixel on which to thin out all the others.
    """
    height, width = patch.shape
    rows, columns = frames[0].shape[0] - height + 1, frames[0].shape[1] - width + 1
    probes = rare_pixels(patch, frames[0])
    unreported = np.ones((rows, columns), bool)
    first = 0
    for chunk in batched(frames, max(1, CHUNK_PIXELS // frames[0].size)):
        stack = np.stack(chunk) if len(chunk) > 1 else chunk[0][None]
        possible = unreported[None]
        for dy, dx in probes:
            possible = possible & (stack[:, dy : dy + rows, dx : dx + columns] == patch[dy, dx])
            if not possible.any():
                break
        ns, ys, xs = np.unravel_index(np.flatnonzero(possible), possible.shape)
        while len(ns):
            n, y, x = int(ns[0]), int(ys[0]), int(xs[0])
            wrong = stack[n, y : y + height, x : x + width] != patch
            if wrong.any():
                dy, dx = divmod(int(wrong.argmax()), width)
                keep = stack[ns, ys + dy, xs + dx] == patch[dy, dx]
                if len(ns) > 1000:
                    probes.append((dy, dx))
            else:
                yield first + n, x, y
                unreported[y, x] = False
                keep = (ys != y) | (xs != x)
            ns, ys, xs = ns[keep], ys[keep], xs[keep]
        first += len(chunk)


def rare_pixels(patch: Colours, frame: Colours) -> list[tuple[int, int]]:
    """Places in the patch, of the colours that the frame has least."""
    colours, firsts = np.unique(patch, return_index=True)
    sample = np.sort(frame.ravel()[:: max(1, frame.size // 20_000)])
    counts = np.searchsorted(sample, colours, "right") - np.searchsorted(sample, colours, "left")
    return [divmod(int(firsts[index]), patch.shape[1]) for index in np.argsort(counts, kind="stable")[:3]]
