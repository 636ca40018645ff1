"""Which regions are counters, learned from an episode's own frames.

A wrong guess would hide a real change and stop a plan, so only two plain kinds are learned: bars and dials.
"""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from vista_cli.environments.frame import Colours
from vista_cli.harness.changes.regions import Mask, around, boxes_of, distance, extent_of, inside, shifted, size_of
from vista_cli.harness.screen import Box

BAR_TICKS, DIAL_TICKS = 3, 6
# Shares of the frame's shorter side.
HAIRLINE, THICKEST, LONGEST_TICK, LARGEST_DIAL, MARGIN = 1 / 32, 1 / 16, 1 / 8, 1 / 6, 1 / 5
MOST_TRAILS = 32


@dataclass(frozen=True, slots=True, kw_only=True)
class Tick:
    """A small change that stands alone."""

    turn: int
    action: str  # its kind, whatever its arguments
    box: Box
    before: Colours
    after: Colours
    fill: tuple[int, int] | None  # if it is all one colour that became another, and nowhere did the reverse happen


@dataclass(frozen=True, slots=True)
class Counter:
    box: Box
    colours: list[int]  # between which it changes
    grows: bool  # as a bar does. A dial that grew would swallow a scrolling scene of its own colours.


class Counters:
    """Both kinds lie near an edge of the frame.

    A bar is a strip that one colour keeps filling. A dial, such as a number, changes in place on every action.
    """

    def __init__(self, scale: int) -> None:
        self._scale = scale
        self._known: list[Counter] = []
        self._bars: deque[list[Tick]] = deque(maxlen=MOST_TRAILS)  # ticks that may turn out to be one
        self._dials: list[list[Tick]] = []

    def split(self, before: Colours, after: Colours, changed: Mask) -> tuple[Mask, dict[int, Box]]:
        """The changes beyond the counters; and, by counter, a box around its own."""
        rest = changed.copy()
        ticks = {number: take_tick(counter, before, after, rest) for number, counter in enumerate(self._known)}
        return rest, {number: box for number, box in ticks.items() if box}

    def learn(self, before: Colours, after: Colours, changed: Mask, turn: int, action: str) -> Mask:
        """Gives the changes beyond the counters, as they are known after this turn."""
        rest, ticked = self.split(before, after, changed)
        for number, box in ticked.items():
            if (counter := self._known[number]).grows:
                self._known[number] = replace(counter, box=around([counter.box, box]))
        self._dials = [trail for trail in self._dials if trail[-1].turn == turn - 1]
        for box in boxes_of(rest, self._scale)[-MOST_TRAILS:]:
            if max(size_of(box)) <= LARGEST_DIAL * min(rest.shape) and near_an_edge(box, rest.shape):
                old, new = before[inside(box)].copy(), after[inside(box)].copy()
                fill = fill_of(old, new, before, after, rest)
                tick = Tick(turn=turn, action=action, box=box, before=old, after=new, fill=fill)
                if found := self._bar_with(tick, rest.shape) or self._dial_with(tick, rest.shape):
                    self._known.append(found)
                    rest[inside(box)] = False
        return rest

    def _bar_with(self, tick: Tick, shape: tuple[int, ...]) -> Counter | None:
        side = min(shape)
        if tick.fill is None or max(size_of(tick.box)) > LONGEST_TICK * side:
            return None
        trail = next((trail for trail in self._bars if extends_bar(trail, tick, side)), None)
        if trail is None:
            self._bars.append([tick])
            return None
        trail.append(tick)
        box = around(each.box for each in trail)
        # A thick strip that grows under only one action may be something that the player extends.
        if len(trail) >= BAR_TICKS and (min(size_of(box)) <= HAIRLINE * side or under_several_actions(trail)):
            return Counter(box, list(tick.fill), grows=True)
        return None

    def _dial_with(self, tick: Tick, shape: tuple[int, ...]) -> Counter | None:
        trail = next((trail for trail in self._dials if distance(trail[-1].box, tick.box) < 0), None)
        if trail is None or any(undoes(tick, earlier) for earlier in trail):
            self._dials = [*(other for other in self._dials if other is not trail), [tick]]
            return None
        trail.append(tick)
        box = around(each.box for each in trail)
        in_place = max(size_of(box)) <= LARGEST_DIAL * min(shape) and not any(map(is_a_move, trail[-2:]))
        if len(trail) >= DIAL_TICKS and in_place and under_several_actions(trail):
            pixels = [crop.ravel() for each in trail for crop in (each.before, each.after)]
            return Counter(box, np.unique(np.concatenate(pixels)).tolist(), grows=False)
        return None


def fill_of(old: Colours, new: Colours, before: Colours, after: Colours, changed: Mask) -> tuple[int, int] | None:
    was, now = int(old[0, 0]), int(new[0, 0])
    if (old != was).any() or (new != now).any():
        return None
    moved = (changed & (before == now) & (after == was)).any()  # the front of a piece, whose back has left too
    return None if moved else (was, now)


def extends_bar(trail: list[Tick], tick: Tick, side: int) -> bool:
    last = trail[-1]
    if last.fill != tick.fill or not 0 <= distance(last.box, tick.box) <= HAIRLINE * side:
        return False
    boxes = [each.box for each in (*trail, tick)]
    rows, columns = {(box[1], box[3]) for box in boxes}, {(box[0], box[2]) for box in boxes}
    return any(len(span) == 1 and stop - start <= THICKEST * side for span in (rows, columns) for start, stop in span)


def undoes(tick: Tick, earlier: Tick) -> bool:
    """As a switch does, and a counter does not."""
    return tick.box == earlier.box and np.array_equal(tick.after, earlier.before)


def is_a_move(tick: Tick) -> bool:
    """The same pixels are there, in other places."""
    return np.array_equal(np.sort(tick.before, axis=None), np.sort(tick.after, axis=None))


def under_several_actions(trail: list[Tick]) -> bool:
    return len({tick.action for tick in trail}) > 1


def near_an_edge(box: Box, shape: tuple[int, ...]) -> bool:
    return min(box[2], box[3], shape[1] - box[0], shape[0] - box[1]) <= MARGIN * min(shape)


def take_tick(counter: Counter, before: Colours, after: Colours, changed: Mask) -> Box | None:
    """Clear from `changed` what changed between the counter's colours, in its strip or just beyond either end."""
    left, top, right, bottom = counter.box
    reach = round(LONGEST_TICK * min(changed.shape))
    if right - left >= bottom - top:
        strip = (max(0, left - reach), top, right + reach, bottom)
    else:
        strip = (left, max(0, top - reach), right, bottom + reach)
    here = changed[inside(strip)]
    if not here.any():
        return None
    ticked = here & np.isin(before[inside(strip)], counter.colours) & np.isin(after[inside(strip)], counter.colours)
    if not ticked.any():
        return None
    here &= ~ticked
    return shifted(extent_of(ticked), strip[0], strip[1])
