"""The things that a frame is made of. A scene is a list of them, in units that `scale` turns into pixels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from vista_cli.api import Frame
from vista_cli.environments.visual_memory.drawing.masks import panel_mask, shape_mask, text_mask
from vista_cli.environments.visual_memory.drawing.palette import BACKGROUND, INK, Colour

WIDTH, HEIGHT = 504, 392  # whole 28-pixel patches, by which an image is priced

type Tile = tuple[tuple[Colour, ...], ...]  # rows of pixels


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def scaled(self, scale: int) -> "Box":
        return Box(*(value * scale for value in self))

    def grown(self, margin: int) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)


@dataclass(frozen=True, slots=True)
class Shape:
    name: str
    centre: tuple[int, int]
    size: int
    colour: Colour

    def paint(self, image: Image.Image, scale: int) -> None:
        left, top = ((value - self.size // 2) * scale for value in self.centre)
        image.paste(self.colour, (left, top), shape_mask(self.name, self.size * scale))


@dataclass(frozen=True, slots=True)
class Panel:
    box: Box
    colour: Colour
    radius: int = 10

    def paint(self, image: Image.Image, scale: int) -> None:
        x, y, width, height = self.box.scaled(scale)
        image.paste(self.colour, (x, y), panel_mask(width, height, self.radius * scale))


@dataclass(frozen=True, slots=True)
class Text:
    words: str
    place: tuple[int, int]
    size: int
    colour: Colour = INK
    align: Literal["left", "centre", "right"] = "centre"

    def paint(self, image: Image.Image, scale: int) -> None:
        mask = text_mask(self.words, self.size * scale)
        shift = {"left": 0, "centre": mask.width // 2, "right": mask.width}[self.align]
        x, y = self.place
        image.paste(self.colour, (x * scale - shift, y * scale - mask.height // 2), mask)


@dataclass(frozen=True, slots=True)
class Mosaic:
    """Small tiles that fill a box, exact to the pixel. `cells` gives each one's index in `tiles`, row by row."""

    box: Box
    tiles: tuple[Tile, ...]
    cells: bytes

    def paint(self, image: Image.Image, scale: int) -> None:
        tiles = np.array(self.tiles, np.uint8).repeat(scale, 1).repeat(scale, 2)
        x, y, width, height = self.box.scaled(scale)
        cells = np.frombuffer(self.cells, np.uint8).reshape(height // tiles.shape[1], -1)
        pixels = tiles[cells].swapaxes(1, 2).reshape(height, width, 3)
        image.paste(Image.fromarray(pixels), (x, y))


type Scene = list[Shape | Panel | Text | Mosaic]


def paint(scene: Scene, scale: int) -> Frame:
    image = Image.new("RGB", (WIDTH * scale, HEIGHT * scale), BACKGROUND)
    for mark in scene:
        mark.paint(image, scale)
    return Frame(image)
