"""What each turn of an episode changed, in the light of the turns before it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vista_cli.environments.frame import Colours
from vista_cli.harness.changes.counters import Counters
from vista_cli.harness.changes.moves import Move, find_moves
from vista_cli.harness.changes.regions import Mask, boxes_of, inside
from vista_cli.harness.changes.scroll import Scroll, find_scroll
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.screen import Box
from vista_cli.results.events import Step

EXAMINED = 24  # of a turn's regions, the largest


@dataclass(frozen=True, slots=True)
class Spot:
    """A region that changed in no way that is simpler to say."""

    box: Box
    first: bool = False  # none of its changed pixels had changed before in this level
    colour: int | None = None  # that they all have now


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """Every changed pixel is in one of these."""

    scroll: Scroll | None = None
    moves: list[Move] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    counters: dict[int, Box] = field(default_factory=dict)  # by the counter's number


class Watcher:
    """Learns from the stored frames in order, so a continued episode knows what an unbroken one would."""

    def __init__(self, store: FrameStore) -> None:
        self._store, self._turns = store, store.turns
        self._counters = Counters(store.scale)
        self._idle = [False]  # by turn
        self._first_changes: NDArray[np.int32] = np.zeros((0, 0), np.int32)  # the turn of each pixel's, or 0
        self._level = 0

    def had_no_effect(self, turn: int) -> bool:
        """Whether it left all but the counters as they were."""
        self._catch_up()
        return self._idle[turn]

    def change(self, turn: int) -> Change:
        """Of a turn of the latest call. A counter that was learned later in that call is set apart here too."""
        self._catch_up()
        before, after = self._store.frame(turn - 1).colours, self._store.frame(turn).colours
        if before.shape != after.shape:
            return Change(spots=[Spot((0, 0, after.shape[1], after.shape[0]))])
        changed, counters = self._counters.split(before, after, before != after)
        if not changed.any():
            return Change(counters=counters)
        moves, rest = find_moves(before, after, changed)
        if 4 * np.count_nonzero(rest) > np.count_nonzero(changed) and (found := find_scroll(before, after, changed)):
            return Change(scroll=found[0], spots=self._spots(turn, after, found[1]), counters=counters)
        return Change(moves=moves, spots=self._spots(turn, after, rest), counters=counters)

    def _spots(self, turn: int, after: Colours, changed: Mask) -> list[Spot]:
        boxes, spots = boxes_of(changed, self._store.scale), []
        comparable = self._first_changes.shape == changed.shape
        for box in boxes[:EXAMINED]:
            pixels = changed[inside(box)]
            colours = after[inside(box)][pixels]
            first = comparable and bool((self._first_changes[inside(box)][pixels] == turn).all())
            spots.append(Spot(box, first, int(colours[0]) if (colours == colours[0]).all() else None))
        return spots + [Spot(box) for box in boxes[EXAMINED:]]

    def _catch_up(self) -> None:
        for step in self._turns[len(self._idle) :]:
            self._idle.append(self._learn(step))

    def _learn(self, step: Step) -> bool:
        before, after = self._store.frame(step.turn - 1).colours, self._store.frame(step.turn).colours
        level = self._turns[step.turn - 1].levels_completed
        if before.shape != after.shape or step.levels_completed > level:
            return False
        if level != self._level or self._first_changes.shape != after.shape:
            self._level, self._first_changes = level, np.zeros(after.shape, np.int32)
        changed = before != after
        np.copyto(self._first_changes, step.turn, where=changed & (self._first_changes == 0))
        if step.attempt_end:  # which puts things back, and so shows nothing about counters
            return False
        kind = str((step.action or {}).get("action"))
        return not self._counters.learn(before, after, changed, step.turn, kind).any()
