"""What a plan may test in the pixels after an action."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from vista_cli.environments.base import Arguments
from vista_cli.environments.frame import Frame
from vista_cli.harness.screen import Region, stored_box

MOST_CHECKS = 16
Colour = Annotated[str | None, Field(pattern="^#?[0-9A-Fa-f]{6}$")]


class Expect(Arguments):
    """After the action, the region holds `color`, or has `changed` (or not). The default region is one pixel."""

    x: int
    y: int
    width: int = Field(default=1, ge=1)
    height: int = Field(default=1, ge=1)
    color: Colour = Field(default=None, description="Exact, as #RRGGBB.")
    changed: bool | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        tests = [name for name in type(self).model_fields if name not in Region.model_fields]
        if all(getattr(self, name) is None for name in tests):
            raise ValueError(f"give {' or '.join(tests)}")
        return self

    @property
    def region(self) -> Region:
        return Region(x=self.x, y=self.y, width=self.width, height=self.height)

    def miss(self, before: Frame, after: Frame, scale: int) -> str | None:
        """How it failed, if it did."""
        if before.size != after.size:
            return "the frame changed size"
        left, top, right, bottom = stored_box(self.region, after, scale)
        now = after.colours[top:bottom, left:right]
        changed = not np.array_equal(now, before.colours[top:bottom, left:right])
        if self.changed not in (None, changed):
            return "the region changed" if changed else "the region did not change"
        return None if self._has_its_colours(now) else f"found {commonest_colours(now)}"

    def _has_its_colours(self, pixels: np.ndarray) -> bool:
        return self.color is None or int(self.color[-6:], 16) in pixels


class Check(Expect):
    # The description of `play` explains it once, for both `expect` and `until`.
    color: Colour = None
    no_color: Colour = None

    def _has_its_colours(self, pixels: np.ndarray) -> bool:
        return super()._has_its_colours(pixels) and (self.no_color is None or int(self.no_color[-6:], 16) not in pixels)


Checks = Annotated[
    list[Check],
    Field(max_length=MOST_CHECKS),
    BeforeValidator(lambda given: [given] if isinstance(given, dict) else given),
]


def commonest_colours(pixels: np.ndarray) -> str:
    found, counts = np.unique(pixels, return_counts=True)
    return " ".join(f"#{colour:06X}" for colour in found[np.argsort(-counts, kind="stable")[:3]])
