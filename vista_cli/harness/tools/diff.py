"""`diff`."""

from collections.abc import Sequence
from typing import Annotated

from PIL import ImageDraw
from pydantic import Field

from vista_cli.environments.frame import Frame
from vista_cli.harness.frames import Workbench
from vista_cli.harness.regions import changed_boxes, changed_regions
from vista_cli.harness.screen import Box, enlarge

MAX_REGIONS = 16


def diff(
    frames: Workbench,
    from_turn: int,
    from_frame: int | None = None,
    to_turn: int | None = None,
    to_frame: int | None = None,
    image: Annotated[bool, Field(description="Also show the second frame with the regions marked.")] = False,
) -> list[str | Frame]:
    """The regions where two frames differ, each as `x,y WxH`."""
    before = frames.store.frame(*frames.locate(from_turn, from_frame))
    after = frames.store.frame(*frames.locate(to_turn, to_frame))
    parts: list[str | Frame] = [f"changed: {changed_regions(before, after, frames.scale, MAX_REGIONS)}"]
    if image and (boxes := changed_boxes(before, after, frames.scale)):
        parts.append(marked(enlarge(after, frames.scale), boxes, frames.scale))
    return parts


def marked(shown: Frame, boxes: Sequence[Box], scale: int) -> Frame:
    image = shown.image.convert("RGB")
    draw = ImageDraw.Draw(image)
    for left, top, right, bottom in boxes:
        for offset, colour in ((1, "#FF00FF"), (2, "#FF00FF"), (3, "white")):  # one of the two shows on any ground
            corners = (
                left * scale - offset,
                top * scale - offset,
                right * scale + offset - 1,
                bottom * scale + offset - 1,
            )
            draw.rectangle(corners, outline=colour)
    return Frame(image)
