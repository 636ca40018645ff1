"""One picture from a game."""

import io
import struct
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

type Pixels = NDArray[np.uint8]
type Colours = NDArray[np.uint32]


def encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


class Frame:
    """Made from pixels or from PNG bytes. The other form is derived only when something asks for it."""

    def __init__(self, source: Image.Image | bytes) -> None:
        self._source = source

    @classmethod
    def from_png(cls, png: bytes) -> Self:
        return cls(png)

    @classmethod
    def from_rgb(cls, pixels: Pixels) -> Self:
        """From a height x width x 3 array."""
        return cls(Image.fromarray(pixels))

    @classmethod
    def from_cells(cls, cells: Pixels, palette: bytes) -> Self:
        """From a height x width array of indices into `palette`: red, green, blue for up to 128 colours."""
        image = Image.frombytes("P", cells.shape[::-1], cells.tobytes())
        image.putpalette(palette)
        return cls(image)

    @cached_property
    def png(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else encode_png(self._source)

    @cached_property
    def image(self) -> Image.Image:
        return Image.open(io.BytesIO(self._source)) if isinstance(self._source, bytes) else self._source

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return struct.unpack(">II", self._source[16:24]) if isinstance(self._source, bytes) else self._source.size

    @cached_property
    def colours(self) -> Colours:
        """A height x width array of 0xRRGGBB."""
        packed = self.image.convert("RGB").tobytes("raw", "BGRX")
        return np.frombuffer(packed, "<u4").reshape(self.size[::-1]) & np.uint32(0xFFFFFF)

    def same_pixels(self, other: "Frame") -> bool:
        return self.png == other.png or np.array_equal(self.colours, other.colours)
