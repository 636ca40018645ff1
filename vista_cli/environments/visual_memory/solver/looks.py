"""Asking `inspect` and `read_pixels` for parts of frames, and turning their answers back into pixels."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from vista_cli.api import Frame
from vista_cli.environments.visual_memory.drawing.marks import Box

type Pixels = NDArray[np.int16]  # height x width x 3, signed so that they can be subtracted

INSPECT, READ_PIXELS = "inspect", "read_pixels"
SYMBOL = re.compile(r"\[\w{6}\]|\w")


@dataclass(frozen=True, slots=True)
class Look:
    turn: int
    frame: int
    box: Box | None = None  # `read_pixels` needs one


def arguments(tool: str, looks: Sequence[Look]) -> dict[str, Any]:
    views = []
    for look in looks:
        view: dict[str, Any] = {"turn": look.turn, "frame": look.frame}
        if look.box:
            view["region"] = look.box._asdict()
            if tool == READ_PIXELS:
                view |= {"rows": look.box.height, "columns": look.box.width}
        views.append(view)
    return {"views": views}


def pixels_of(frame: Frame, box: Box | None = None) -> Pixels:
    """With a box, the frame is that box enlarged, and is brought back to its own size."""
    image = frame.image.convert("RGB")
    if box:
        image = image.resize((box.width, box.height), Image.Resampling.NEAREST)
    return np.asarray(image, np.int16)


def seen(tool: str, looks: Sequence[Look], parts: Sequence[str | Frame]) -> list[Pixels] | None:
    """The pixels of each look, or None if the tool did not give them all. Captions are not read: only pixels count."""
    if tool == INSPECT:
        frames = [part for part in parts if isinstance(part, Frame)]
        if len(frames) != len(looks):
            return None
        return [pixels_of(frame, look.box) for frame, look in zip(frames, looks, strict=True)]
    if not isinstance(parts[0], str) or not parts[0].startswith("{"):
        return None
    answer = json.loads(parts[0])
    return [sampled(view["rows"], answer["legend"]) for view in answer["views"]]


def sampled(rows: Sequence[str], legend: dict[str, str]) -> Pixels:
    def colour(symbol: str) -> tuple[int, ...]:
        return ImageColor.getrgb(legend.get(symbol) or f"#{symbol.strip('[]')}")

    return np.array([[colour(symbol) for symbol in SYMBOL.findall(row)] for row in rows], np.int16)
