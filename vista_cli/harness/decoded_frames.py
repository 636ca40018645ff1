"""The pixels of all of an episode's frames, ready to search."""

import mmap
import tempfile
from typing import IO

import numpy as np
from PIL import Image

from vista_cli.environments.frame import Colours
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.screen import Box

SKIM = 16


class DecodedFrames:
    """Each distinct frame's pixels, in a scratch file: decoding every PNG for every search would take seconds."""

    def __init__(self, store: FrameStore) -> None:
        self._store = store
        self._file: IO[bytes] | None = None
        self._places: dict[str, tuple[int, int, int]] = {}  # offset, width, height
        self._pixels: Colours = np.empty(0, np.uint32)
        self._size = self._turns = 0

    def catch_up(self) -> None:
        # Beside the episode, since the system's temporary folder may be held in memory.
        self._file = self._file or tempfile.TemporaryFile(dir=self._store.pictures.folder)  # noqa: SIM115
        for step in self._store.turns[self._turns :]:
            for index, key in enumerate(step.frames):
                if key not in self._places:
                    frame = self._store.frame(step.turn, index)
                    self._file.write(frame.colours.data)
                    self._places[key] = (self._size, *frame.size)
                    self._size += frame.colours.size
        self._turns = len(self._store.turns)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Colours:
        if self._file and len(self._pixels) < self._size:
            self._file.flush()
            self._pixels = np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.uint32)
        offset, width, height = self._places[key]
        return self._pixels[offset : offset + width * height].reshape(height, width)

    def crop(self, key: str, box: Box) -> Colours:
        return self[key][box[1] : box[3], box[0] : box[2]]

    def image(self, key: str, box: Box) -> Image.Image:
        pixels = np.ascontiguousarray(self.crop(key, box))
        return Image.frombytes("RGB", pixels.shape[::-1], pixels.data, "raw", "BGRX")

    def alike(self, one: str, other: str, box: Box) -> bool:
        if one == other:
            return True
        first, second = self.crop(one, box), self.crop(other, box)
        # A few rows tell most frames apart, and the rest are then never read.
        return np.array_equal(first[::SKIM], second[::SKIM]) and np.array_equal(first, second)

    def close(self) -> None:
        self._pixels = np.empty(0, np.uint32)
        if self._file:
            self._file.close()
