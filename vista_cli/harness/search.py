"""The four tools that search stored frames and answer in a few tokens."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np
from pydantic import Field

from vista_cli.environments.base import Arguments
from vista_cli.environments.frame import Colours
from vista_cli.harness.memory import Memory
from vista_cli.harness.regions import changed_boxes, changed_regions
from vista_cli.harness.scanning import Decoded, occurrences
from vista_cli.harness.screen import Box, Region, enlarge, evenly_spaced, stored_box
from vista_cli.harness.sheets import contact_sheet, marked
from vista_cli.harness.tools import Mistake, Tool
from vista_cli.results.events import Part

MAX_REGIONS = 16
MAX_PLACES = 24
MAX_SPANS = 40
MAX_TILES = 25


class Diff(Arguments):
    from_turn: int
    from_frame: int | None = None
    to_turn: int | None = None
    to_frame: int | None = None
    image: bool = Field(default=False, description="Also show the second frame with the regions marked.")


class Track(Arguments):
    region: Region
    end_turn: int | None = None


class Find(Arguments):
    region: Region
    turn: int | None = None
    frame: int | None = None
    everywhere: bool = Field(
        default=False, description="Search all stored frames, newest first, and not just this one."
    )


class Sheet(Arguments):
    turn: int
    end_turn: int | None = None
    region: Region | None = None


def spans(turns: Sequence[int]) -> str:
    """Turn numbers as `3, 7-9`, the latest few."""
    groups = [[turn for _, turn in group] for _, group in groupby(enumerate(turns), lambda pair: pair[1] - pair[0])]
    listed = [str(group[0]) if len(group) == 1 else f"{group[0]}-{group[-1]}" for group in groups[-MAX_SPANS:]]
    earlier = sum(map(len, groups[:-MAX_SPANS]))
    return ", ".join([f"({earlier} earlier)"] * (earlier > 0) + listed) or "none"


class Search:
    def __init__(self, memory: Memory, decoded: Decoded) -> None:
        self._memory, self._decoded, self._scale = memory, decoded, memory.scale

    def tools(self) -> Iterator[Tool]:
        """The descriptions are short because every call pays for them."""
        yield Tool("diff", "The regions where two frames differ, each as `x,y WxH`.", Diff, self.diff)
        yield Tool("track", "The turns in which a region changed, and those when it looked as now.", Track, self.track)
        yield Tool("find", "The top-left corners where a region's exact pixels occur.", Find, self.find)
        description = "One labelled image of a turn's animation or, with end_turn, of each turn's last frame."
        yield Tool("sheet", description, Sheet, self.sheet)

    def diff(self, call: Diff) -> list[Part]:
        memory = self._memory
        before = memory.frame(*memory.locate(call.from_turn, call.from_frame))
        after = memory.frame(*memory.locate(call.to_turn, call.to_frame))
        parts: list[Part] = [f"changed: {changed_regions(before, after, self._scale, MAX_REGIONS)}"]
        if call.image and (boxes := changed_boxes(before, after, self._scale)):
            parts.append(memory.keep(marked(enlarge(after, self._scale), boxes, self._scale)))
        return parts

    def _crop(self, key: str, box: Box) -> Colours:
        return self._decoded[key][box[1] : box[3], box[0] : box[2]]

    def _alike(self, one: str, other: str, box: Box) -> bool:
        return one == other or np.array_equal(self._crop(one, box), self._crop(other, box))

    def track(self, call: Track) -> list[Part]:
        memory = self._memory
        box = stored_box(call.region, memory.frame(-1), self._scale)
        now, before = memory.turns[-1].frames[-1], memory.turns[0].frames[-1]
        changed, flickered, as_now = [], [], []
        for step in memory.turns[: memory.locate(call.end_turn, None)[0] + 1]:
            last = step.frames[-1]
            if not self._alike(before, last, box):
                changed.append(step.turn)
            elif not all(self._alike(key, last, box) for key in set(step.frames)):
                flickered.append(step.turn)
            if self._alike(last, now, box):
                as_now.append(step.turn)
            before = last
        return [f"changed: {spans(changed)}\nchanged only mid-animation: {spans(flickered)}\nas now: {spans(as_now)}"]

    def find(self, call: Find) -> list[Part]:
        memory = self._memory
        turn, index = memory.locate(call.turn, call.frame)
        source = memory.turns[turn].frames[index]
        box = stored_box(call.region, memory.frame(turn, index), self._scale)
        places = {source: (turn, index)}
        for step in reversed(memory.turns) if call.everywhere else ():
            for index in reversed(range(len(step.frames))):
                places.setdefault(step.frames[index], (step.turn, index))
        shape = self._decoded[source].shape
        frames = [(pixels, place) for key, place in places.items() if (pixels := self._decoded[key]).shape == shape]
        search = occurrences(self._crop(source, box), [pixels for pixels, _ in frames])
        found = list(islice((hit for hit in search if hit[1:] != box[:2]), MAX_PLACES + 1))
        # The corner is given as the player cut it, which need not be on the edge of a cell.
        dx, dy = call.region.x % self._scale, call.region.y % self._scale
        lines = []
        for n, hits in groupby(found[:MAX_PLACES], lambda hit: hit[0]):
            corners = "; ".join(f"{x * self._scale + dx},{y * self._scale + dy}" for _, x, y in hits)
            lines.append(f"turn {frames[n][1][0]}, frame {frames[n][1][1]}: {corners}")
        return ["\n".join(lines + ["and more"] * (len(found) > MAX_PLACES)) or "Nowhere else."]

    def sheet(self, call: Sheet) -> list[Part]:
        memory = self._memory
        turn, last = memory.locate(call.turn, None)
        if call.end_turn in (None, turn):
            places = [(turn, index) for index in range(last + 1)]
        elif (end := memory.locate(call.end_turn, None)[0]) > turn:
            places = [memory.locate(each, None) for each in range(turn, end + 1)]
        else:
            raise Mistake("end_turn must not come before turn.")
        frame = memory.frame(turn)
        box = stored_box(call.region, frame, self._scale)
        keys = [memory.turns[each].frames[index] for each, index in places]
        fresh = [place for n, place in enumerate(places) if n == 0 or not self._alike(keys[n - 1], keys[n], box)]
        chosen = [fresh[n] for n in evenly_spaced(len(fresh), MAX_TILES)]
        tiles = [(f"{each}.{index}", memory.frame(each, index).image.crop(box)) for each, index in chosen]
        text = f"{len(chosen)} of {len(places)} frames, labelled turn.frame; repeats of the frame before are dropped"
        thinned = f", and the other {len(fresh)} are thinned evenly." if len(chosen) < len(fresh) else "."
        return [text + thinned, memory.keep(contact_sheet(tiles, max(256, max(frame.size) * self._scale)))]
