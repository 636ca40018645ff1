"""A field of many small cells, of which one is asked about."""

from dataclasses import dataclass
from random import Random

from vista_cli.environments.visual_memory.catalog import OPTIONS
from vista_cli.environments.visual_memory.drawing.layout import FIELD
from vista_cli.environments.visual_memory.drawing.marks import Box


@dataclass(frozen=True, slots=True)
class Grid:
    """As many cells of this size as fit the stage, numbered row by row."""

    cell_width: int
    cell_height: int

    @property
    def columns(self) -> int:
        return FIELD.width // self.cell_width

    @property
    def rows(self) -> int:
        return FIELD.height // self.cell_height

    @property
    def count(self) -> int:
        return self.columns * self.rows

    @property
    def box(self) -> Box:
        width, height = self.columns * self.cell_width, self.rows * self.cell_height
        x, y = FIELD.centre
        return Box(x - width // 2, y - height // 2, width, height)

    def cell(self, index: int) -> Box:
        row, column = divmod(index, self.columns)
        x, y, _, _ = self.box
        return Box(x + column * self.cell_width, y + row * self.cell_height, self.cell_width, self.cell_height)

    def fill(self, rng: Random, answer: int) -> tuple[bytes, int]:
        """A random option, from 0, for every cell; and the cell that holds the answer."""
        cells = rng.choices(range(OPTIONS), k=self.count)
        # Near an edge, a cell could be found by eye, or be among the few that a note lists.
        row = rng.randrange(self.rows // 6, self.rows - self.rows // 6)
        column = rng.randrange(self.columns // 6, self.columns - self.columns // 6)
        asked = row * self.columns + column
        cells[asked] = answer - 1
        return bytes(cells), asked
