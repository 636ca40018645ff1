"""Which earlier frames of a call are worth a picture: animations of a new kind, and ground that has left the view."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby

import numpy as np

from vista_cli.harness.accounts.animation import KEY_FRAMES, Animation, animation_of, best_frames
from vista_cli.harness.changes.regions import extent_of, size_of
from vista_cli.harness.changes.watcher import Change
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.screen import evenly_spaced
from vista_cli.results.events import Step
from vista_cli.results.looks import Place

MOST_TILES = 6
NEW_GROUND = 0.04  # of a frame


class NewAnimations:
    """Goes through the calls in order, so a continued episode has shown what an unbroken one would have."""

    def __init__(self, store: FrameStore) -> None:
        self._store, self._turns = store, store.turns
        self._shown_kinds: set[Hashable] = set()
        self._next_turn = 1  # the first whose kinds are not among those
        self._found: dict[int, tuple[Hashable, Animation] | None] = {}  # by turn, from then on

    def of(self, steps: Sequence[Step]) -> list[Animation]:
        """Those of the latest call that are unlike any shown before."""
        for _, earlier in groupby(self._turns[self._next_turn : steps[0].turn], lambda step: step.call):
            self._shown_kinds.update(self._new_in(list(earlier)))
        self._next_turn = steps[0].turn
        self._found = {turn: found for turn, found in self._found.items() if turn >= self._next_turn}
        return list(self._new_in(steps).values())

    def _new_in(self, steps: Sequence[Step]) -> dict[Hashable, Animation]:
        if steps[-1].levels_completed > self._turns[steps[0].turn - 1].levels_completed:
            return {}
        new: dict[Hashable, Animation] = {}
        for step in steps:
            if step.turn not in self._found:
                self._found[step.turn] = self._with_kind(step)
            if (found := self._found[step.turn]) and found[0] not in self._shown_kinds and len(new) < MOST_TILES:
                new.setdefault(*found)
        return new

    def _with_kind(self, step: Step) -> tuple[Hashable, Animation] | None:
        """Two are alike if the same colours came and went, over about as large an area, wherever that was."""
        if len(step.frames) == 1:
            return None
        animation = animation_of(self._store, step.turn, [len(step.frames) - 1])
        if not animation.key_frames:
            return None
        first, last = self._store.frame(step.turn - 1).colours, self._store.frame(step.turn).colours
        frames = [self._store.frame(step.turn, index).colours for index in animation.key_frames]
        if any(frame.shape != last.shape for frame in (first, *frames)):
            return step.turn, animation
        stack = np.stack(frames)
        passing = (stack != first) & (stack != last)
        box = extent_of(passing.any(0))
        kind = np.unique(stack[passing]).tobytes(), max(size_of(box)).bit_length()
        if np.array_equal(first, last):  # the animation is all that the action gave, so its place is news too
            return (kind, box), animation
        return kind, animation


def ground_passed(store: FrameStore, steps: Sequence[Step], changes: Mapping[int, Change]) -> list[Place]:
    """Turns that show much which neither the last one chosen nor the present frame does, as in fog or a scroll."""
    chosen, seen, present = [], store.frame(steps[0].turn - 1).colours, store.frame(-1).colours
    for step in steps[:-1]:
        change = changes.get(step.turn)
        if change and not (change.scroll or change.spots):
            continue  # the words say it all
        now = store.frame(step.turn).colours
        comparable = now.shape == seen.shape == present.shape
        if not comparable or np.count_nonzero((now != seen) & (now != present)) >= NEW_GROUND * now.size:
            chosen.append((step.turn, len(step.frames) - 1))
            seen = now
    return chosen


def key_frames(animations: Sequence[Animation], ground: Sequence[Place]) -> list[Place]:
    places = best_frames(animations, max(len(animations), KEY_FRAMES))
    room = MOST_TILES - len(places)
    if ground and room:
        places += [ground[number] for number in evenly_spaced(len(ground), room)]
    return sorted(places)
