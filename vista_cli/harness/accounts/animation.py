"""What happened in the frames of a turn that the player is not shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.screen import evenly_spaced
from vista_cli.results.looks import Place

KEY_FRAMES = 4


@dataclass(frozen=True, slots=True)
class Animation:
    """A turn's frames, set against the one before the turn and the turn's last."""

    turn: int
    frames: int
    distinct: int
    key_frames: list[int]  # that hold something which neither of those two does, the most telling first


def animation_of(store: FrameStore, turn: int, shown: Sequence[int]) -> Animation:
    keys = store.turns[turn].frames
    first, last = store.frame(turn - 1).colours, store.frame(turn).colours
    passing: dict[int, int] = {}  # by frame, the pixels that only the animation has
    jumps: dict[int, int] = {}  # by frame, the pixels that change in the next
    after = last
    for index in reversed(range(len(keys) - 1)):
        if keys[index] == keys[index + 1]:
            continue
        now = store.frame(turn, index).colours
        if not now.shape == first.shape == last.shape == after.shape:
            passing[index] = jumps[index] = now.size
        elif pixels := int(np.count_nonzero((now != first) & (now != last))):
            passing[index], jumps[index] = pixels, int(np.count_nonzero(now != after))
        after = now
    unseen = sorted(index for index in passing if index not in shown)
    return Animation(turn, len(keys), len(set(keys)), most_telling(unseen, passing, jumps, keys))


def most_telling(unseen: list[int], passing: dict[int, int], jumps: dict[int, int], keys: Sequence[str]) -> list[int]:
    """The frame before the largest jump, as at a reset or a new level; the last; the fullest; then an even spread."""
    if not unseen:
        return []
    spread = [unseen[number] for number in evenly_spaced(len(unseen), KEY_FRAMES)]
    ranked = [max(reversed(unseen), key=jumps.__getitem__), unseen[-1], max(unseen, key=passing.__getitem__), *spread]
    by_picture: dict[str, int] = {}
    for index in ranked:
        by_picture.setdefault(keys[index], index)
    return list(by_picture.values())


def best_frames(animations: Sequence[Animation], room: int) -> list[Place]:
    """Each turn's best frame comes before any turn's second, and a later turn's before an earlier one's."""
    ranked = [(rank, -each.turn, index) for each in animations for rank, index in enumerate(each.key_frames)]
    return [(-later, index) for _, later, index in sorted(ranked)[:room]]
