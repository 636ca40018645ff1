"""One picture from a game."""

import io
import struct
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from zlib_ng import zlib_ng

type Pixels = NDArray[np.uint8]
type Colours = NDArray[np.uint32]

LEVEL = 3  # of compression; higher ones take twice as long for little gain


class Grid(NamedTuple):
    cells: Pixels
    palette: bytes


def plain_png(pixels: Pixels, palette: bytes | None = None) -> bytes:
    """Of cells with a palette, or else of RGB. Rows mostly repeat the one above, so all get PNG's "up" filter. Pillow
    tries every filter on RGB and none with a palette, and takes five times as long to make a file that is no smaller.
    """
    height, width = pixels.shape[:2]
    lines = pixels.reshape(height, -1)
    rows = np.empty((height, 1 + lines.shape[1]), np.uint8)
    rows[:, 0], rows[0, 1:] = 2, lines[0]
    np.subtract(lines[1:], lines[:-1], out=rows[1:, 1:])
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2 if palette is None else 3, 0, 0, 0)]
    if palette is not None:
        chunks.append(b"PLTE" + palette)
    chunks += [b"IDAT" + zlib_ng.compress(rows.data, LEVEL), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib_ng.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


class Frame:
    """Made from pixels or from PNG bytes. Each other form is derived only when something asks for it."""

    def __init__(self, source: Image.Image | Grid | bytes) -> None:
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
        return cls(Grid(cells.astype(np.uint8), palette))  # a copy, since a game may draw on its array again

    @classmethod
    def from_encoded(cls, grid: Grid, png: bytes) -> Self:
        """From a grid whose PNG has been made already."""
        frame = cls(grid)
        frame.png = png
        return frame

    @cached_property
    def png(self) -> bytes:
        if isinstance(self._source, bytes):
            return self._source
        if isinstance(self._source, Grid):
            return plain_png(*self._source)
        if self._source.mode == "RGB":
            return plain_png(np.asarray(self._source))
        self._source.save(buffer := io.BytesIO(), "PNG", compress_level=LEVEL)
        return buffer.getvalue()

    @cached_property
    def image(self) -> Image.Image:
        if isinstance(self._source, Grid):
            image = Image.frombytes("P", self.size, self._source.cells.tobytes())
            image.putpalette(self._source.palette)
            return image
        return Image.open(io.BytesIO(self._source)) if isinstance(self._source, bytes) else self._source

    @property
    def grid(self) -> Grid | None:
        """The cells and palette, if the frame has them."""
        if isinstance(self._source, Grid):
            return self._source
        return Grid(np.asarray(self.image), bytes(self.image.getpalette() or ())) if self.image.mode == "P" else None

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        if isinstance(self._source, Grid):
            return self._source.cells.shape[1], self._source.cells.shape[0]
        return struct.unpack(">II", self._source[16:24]) if isinstance(self._source, bytes) else self._source.size

    @cached_property
    def colours(self) -> Colours:
        """A height x width array of 0xRRGGBB."""
        packed = self.image.convert("RGB").tobytes("raw", "BGRX")
        return np.frombuffer(packed, "<u4").reshape(self.size[::-1]) & np.uint32(0xFFFFFF)

    def same_pixels(self, other: "Frame") -> bool:
        return self.png == other.png or np.array_equal(self.colours, other.colours)
