"""`inspect`."""

from typing import Annotated

from pydantic import Field

from vista_cli.environments.base import Arguments
from vista_cli.harness.frames import Workbench
from vista_cli.harness.screen import Region, is_thin, shown_box
from vista_cli.results.events import Part

Question = Annotated[str, Field(description="What you want to find out.")]


class View(Arguments):
    label: str = Field(default="view", max_length=200)
    turn: int | None = Field(default=None, description="Default: the latest.")
    frame: int | None = Field(default=None, description="Default: the turn's last.")
    region: Region | None = None


def inspect(
    frames: Workbench, *, question: Question = "", views: Annotated[list[View], Field(min_length=1, max_length=16)]
) -> list[Part]:
    """Look again at {reach}, whole or with a region enlarged. Gives one image for each view."""
    parts: list[Part] = []
    for view in views:
        turn, index = frames.view(view.turn, view.frame)
        caption, box = f"{view.label}: turn {turn}, frame {index}", None
        if view.region or frames.store.settings.zoom_size:
            box = shown_box(view.region, frames.store.frame(turn, index).size, frames.scale)
        if box and view.region:
            caption += f", x {box[0]} to {box[2] - 1}, y {box[1]} to {box[3] - 1}"
            if is_thin((view.region.width, view.region.height)):
                caption += ", padded with grey"
        parts += [caption, frames.store.show(turn, index, box)]
    return parts
