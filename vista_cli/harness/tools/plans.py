"""Checked plans: several actions in one `play`, each with an expectation that pixels can test."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from pydantic import Field, create_model, model_validator

from vista_cli.environments.base import Arguments
from vista_cli.environments.frame import Frame
from vista_cli.harness.arguments import Mistake
from vista_cli.harness.screen import Region, stored_box

MAX_ACTIONS = 32
DESCRIPTION = (
    f"Give up to {MAX_ACTIONS} actions, repeats included; each one counts, and gets a line in the result. They stop at "
    "the first failed `expect`, completed level, death or unavailable action. Keep a checked region clear of anything "
    "that changes by itself, such as a counter."
)


class Expect(Arguments):
    """After the action, the region holds `color`, or has `changed` (or not). The default region is one pixel."""

    x: int
    y: int
    width: int = Field(default=1, ge=1)
    height: int = Field(default=1, ge=1)
    color: str | None = Field(default=None, pattern="^#?[0-9A-Fa-f]{6}$", description="Exact, as #RRGGBB.")
    changed: bool | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.color is None and self.changed is None:
            raise ValueError("give color or changed")
        return self

    @property
    def region(self) -> Region:
        return Region(x=self.x, y=self.y, width=self.width, height=self.height)


type PlannedActions = list[tuple[Arguments, Expect | None]]


@cache
def planned(action: type[Arguments]) -> type[Arguments]:
    """An entry of a plan. A game whose action has a `repeat` of its own keeps that."""
    fields: dict[str, Any] = {"expect": (Expect | None, None)}
    if "repeat" not in action.model_fields:
        about = "Play it this many times; `expect` is checked after the last."
        fields["repeat"] = (int | None, Field(default=None, ge=1, le=MAX_ACTIONS, description=about))
    return create_model("Planned", __base__=action, **fields)


@cache
def plan_of(action: type[Arguments]) -> type[Arguments]:
    actions: Any = list[planned(action)]  # type: ignore[misc]
    return create_model("Plan", __base__=Arguments, actions=(actions, Field(min_length=1, max_length=MAX_ACTIONS)))


def unrolled(entries: Sequence[Any], action: type[Arguments]) -> PlannedActions:
    plan: PlannedActions = []
    for entry in entries:
        times = 1 if "repeat" in action.model_fields else entry.repeat or 1
        plan += [(entry, None)] * (times - 1)
        plan.append((entry, entry.expect))
    if len(plan) > MAX_ACTIONS:
        raise Mistake(f"With its repeats that is {len(plan)} actions, and a plan has up to {MAX_ACTIONS}.")
    return plan


def miss(expect: Expect, before: Frame, after: Frame, scale: int) -> str | None:
    """How the expectation failed, if it did."""
    if before.size != after.size:
        return "the frame changed size"
    left, top, right, bottom = stored_box(expect.region, after, scale)
    now = after.colours[top:bottom, left:right]
    changed = not np.array_equal(now, before.colours[top:bottom, left:right])
    if expect.changed not in (None, changed):
        return "the region changed" if changed else "the region did not change"
    if expect.color is not None and int(expect.color[-6:], 16) not in now:
        found, counts = np.unique(now, return_counts=True)
        return f"found {' '.join(f'#{colour:06X}' for colour in found[np.argsort(-counts, kind='stable')[:3]])}"
    return None
