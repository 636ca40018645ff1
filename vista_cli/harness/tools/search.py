"""The tools of `agent.search`: `diff`, `track`, `find` and `sheet`."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched, groupby, islice
from typing import Annotated

import numpy as np
from PIL import ImageDraw
from pydantic import Field

from vista_cli.environments.frame import Colours, Frame
from vista_cli.harness.arguments import Mistake
from vista_cli.harness.changes.regions import changed_boxes, changed_regions
from vista_cli.harness.frames import Workbench
from vista_cli.harness.screen import Box, Region, contact_sheet, stored_box
from vista_cli.results.looks import Place

MAX_REGIONS = 16
MAX_SPANS = 40
MAX_PLACES = 24
CHUNK_PIXELS = 1 << 18

Everywhere = Annotated[bool, Field(description="Search all stored frames, newest first, and not just this one.")]
PAGE_TILES = 25
SIDE = 1024


def diff(
    frames: Workbench,
    from_turn: int,
    from_frame: int | None = None,
    to_turn: int | None = None,
    to_frame: int | None = None,
    image: Annotated[bool, Field(description="Also show the second frame with the regions marked.")] = False,
) -> list[str | Frame]:
    """The regions where two frames differ, each as `x,y WxH`."""
    before = frames.store.frame(*frames.view(from_turn, from_frame))
    after = frames.store.frame(*frames.view(to_turn, to_frame))
    parts: list[str | Frame] = [f"changed: {changed_regions(before, after, frames.scale, MAX_REGIONS)}"]
    if image and (boxes := changed_boxes(before, after, frames.scale)):
        parts.append(marked(frames.store.enlarged(after), boxes, frames.scale))
    return parts


def marked(shown: Frame, boxes: Sequence[Box], scale: int) -> Frame:
    image = shown.image.convert("RGB")
    draw = ImageDraw.Draw(image)
    for left, top, right, bottom in boxes:
        for offset, colour in ((1, "#FF00FF"), (2, "#FF00FF"), (3, "white")):  # one of the two shows on any ground
            corners = (
                left * scale - offset,
                top * scale - offset,
                right * scale + offset - 1,
                bottom * scale + offset - 1,
            )
            draw.rectangle(corners, outline=colour)
    return Frame(image)


def track(frames: Workbench, region: Region, end_turn: int | None = None) -> str:
    """The turns in which a region changed, and those when it looked as now."""
    turns, alike = frames.store.turns, frames.decoded.alike
    box = stored_box(region, frames.store.frame(-1), frames.scale)
    now, before = turns[-1].frames[-1], turns[0].frames[-1]
    changed, flickered, as_now = [], [], []
    frames.view(0, 0)
    for step in turns[: frames.locate(end_turn)[0] + 1]:
        last = step.frames[-1]
        if not alike(before, last, box):
            changed.append(step.turn)
        elif not all(alike(key, last, box) for key in set(step.frames)):
            flickered.append(step.turn)
        if alike(last, now, box):
            as_now.append(step.turn)
        before = last
    return f"changed: {spans(changed)}\nchanged only mid-animation: {spans(flickered)}\nas now: {spans(as_now)}"


def spans(turns: Sequence[int]) -> str:
    """Turn numbers as `3, 7-9`, the latest few."""
    groups: list[list[int]] = []
    for turn in turns:
        if not groups or groups[-1][-1] != turn - 1:
            groups.append([])
        groups[-1].append(turn)
    listed = [str(group[0]) if len(group) == 1 else f"{group[0]}-{group[-1]}" for group in groups[-MAX_SPANS:]]
    if earlier := sum(map(len, groups[:-MAX_SPANS])):
        listed.insert(0, f"({earlier} earlier)")
    return ", ".join(listed) or "none"


def find(
    frames: Workbench, region: Region, turn: int | None = None, frame: int | None = None, everywhere: Everywhere = False
) -> str:
    """The top-left corners where a region's exact pixels occur."""
    store, decoded, scale = frames.store, frames.decoded, frames.scale
    turn, frame = frames.view(turn, frame)
    source = store.turns[turn].frames[frame]
    box = stored_box(region, store.frame(turn, frame), scale)
    labels = {source: f"turn {turn}, frame {frame}"}
    if everywhere:
        frames.view(0, 0)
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
    frames.view(*shown[0])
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
