"""`inspect` and `read_pixels`."""

import string
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from vista_cli.environments.base import Arguments
from vista_cli.harness.memory import Memory
from vista_cli.harness.screen import Region, shown_box
from vista_cli.harness.tools import Mistake, Tool, compact
from vista_cli.results.events import Event, Legend, Part
from vista_cli.results.log import EventLog

MAX_SAMPLES = 4096
SYMBOLS = string.ascii_uppercase + string.ascii_lowercase + string.digits


class View(Arguments):
    label: str = Field(default="view", max_length=200)
    turn: int | None = Field(default=None, description="Default: the latest.")
    frame: int | None = Field(default=None, description="Default: the turn's last.")
    region: Region | None = None


class Inspect(Arguments):
    question: str = Field(default="", description="What you want to find out.")
    views: list[View] = Field(min_length=1, max_length=16)


class SampledView(View):
    rows: int = Field(ge=1)
    columns: int = Field(ge=1)


class ReadPixels(Arguments):
    question: str = Field(default="", description="What you want to find out.")
    views: list[SampledView] = Field(min_length=1, max_length=64)


class Looking:
    def __init__(self, memory: Memory, log: EventLog) -> None:
        self._memory, self._log = memory, log
        self._symbols: dict[int, str] = {}
        log.follow(self._apply)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Legend):
            self._symbols.update(zip(event.colours, SYMBOLS[len(self._symbols) :], strict=False))

    def tools(self) -> Iterator[Tool]:
        settings = self._memory.settings
        reach = "any stored frame" if settings.frames == "on" else "the latest frame"
        if settings.frames != "off":
            description = f"Look again at {reach}, whole or with a region enlarged. Gives one image for each view."
            yield Tool("inspect", description, Inspect, self.inspect)
        if settings.read_pixels:
            description = (
                f"Read exact colours in {reach}. A view's region is split into rows by columns, and the centre of "
                f"each part is sampled: up to {MAX_SAMPLES} samples a call. Gives a string of symbols for each row, "
                "and a legend. A colour always has the same symbol; once symbols run out, it appears as [RRGGBB]."
            )
            yield Tool("read_pixels", description, ReadPixels, self.read_pixels)

    def inspect(self, call: Inspect) -> list[Part]:
        memory = self._memory
        places = [memory.locate(view.turn, view.frame) for view in call.views]
        boxes = [
            shown_box(view.region, memory.frame(*place), memory.scale) if view.region else None
            for view, place in zip(call.views, places, strict=True)
        ]
        parts: list[Part] = []
        for view, (turn, index), box in zip(call.views, places, boxes, strict=True):
            where = f", x {box[0]} to {box[2] - 1}, y {box[1]} to {box[3] - 1}" if box else ""
            parts += [f"{view.label}: turn {turn}, frame {index}{where}", memory.show(turn, index, box)]
        return parts

    def read_pixels(self, call: ReadPixels) -> list[Part]:
        if sum(view.rows * view.columns for view in call.views) > MAX_SAMPLES:
            raise Mistake(f"Rows times columns, over all views, must be at most {MAX_SAMPLES}.")
        places = [self._memory.locate(view.turn, view.frame) for view in call.views]
        samples = [self._sample(view, *place) for view, place in zip(call.views, places, strict=True)]
        colours = dict.fromkeys(colour for rows in samples for row in rows for colour in row)
        if new := [colour for colour in colours if colour not in self._symbols][: len(SYMBOLS) - len(self._symbols)]:
            self._log.append(Legend(colours=tuple(new)))
        symbols = {colour: self._symbols.get(colour) or f"[{colour:06X}]" for colour in colours}
        views = [
            {
                "label": view.label,
                "turn": turn,
                "frame": index,
                "rows": ["".join(map(symbols.__getitem__, row)) for row in rows],
            }
            for view, (turn, index), rows in zip(call.views, places, samples, strict=True)
        ]
        legend = {self._symbols[colour]: f"#{colour:06X}" for colour in colours if colour in self._symbols}
        return [compact({"legend": legend, "views": views})]

    def _sample(self, view: SampledView, turn: int, index: int) -> list[list[int]]:
        """From the stored frame: a centre often falls on a cell's darkened edge, whose colour is not the game's."""
        frame, scale = self._memory.frame(turn, index), self._memory.scale
        left, top, right, bottom = shown_box(view.region, frame, scale)
        xs = left + (2 * np.arange(view.columns) + 1) * (right - left) // (2 * view.columns)
        ys = top + (2 * np.arange(view.rows) + 1) * (bottom - top) // (2 * view.rows)
        rows: list[list[int]] = frame.colours[np.ix_(ys // scale, xs // scale)].tolist()
        return rows
