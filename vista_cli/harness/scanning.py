"""Exact searches over all of an episode's frames."""

import mmap
import tempfile
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import IO

import numpy as np

from vista_cli.environments.frame import Colours
from vista_cli.harness.memory import Memory

CHUNK_PIXELS = 1 << 18


class Decoded:
    """Each distinct frame's pixels, in a scratch file: decoding every PNG for every search would take seconds."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._file: IO[bytes] | None = None
        self._places: dict[str, tuple[int, int, int]] = {}  # offset, width, height
        self._pixels: Colours = np.empty(0, np.uint32)
        self._size = self._turns = 0

    def catch_up(self) -> None:
        # Beside the episode, since the system's temporary folder may be held in memory.
        self._file = self._file or tempfile.TemporaryFile(dir=self._memory.pictures.folder)  # noqa: SIM115
        for step in self._memory.turns[self._turns :]:
            for index, key in enumerate(step.frames):
                if key not in self._places:
                    frame = self._memory.frame(step.turn, index)
                    self._file.write(frame.colours.data)
                    self._places[key] = (self._size, *frame.size)
                    self._size += frame.colours.size
        self._turns = len(self._memory.turns)

    def __getitem__(self, key: str) -> Colours:
        if self._file and len(self._pixels) < self._size:
            self._file.flush()
            self._pixels = np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.uint32)
        offset, width, height = self._places[key]
        return self._pixels[offset : offset + width * height].reshape(height, width)

    def close(self) -> None:
        self._pixels = np.empty(0, np.uint32)
        if self._file:
            self._file.close()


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
