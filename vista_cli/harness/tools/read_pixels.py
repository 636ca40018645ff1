"""`read_pixels`."""

import os
from collections import ChainMap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
from pydantic import Field

from vista_cli.environments.frame import Colours, Frame
from vista_cli.harness.arguments import Mistake, compact
from vista_cli.harness.frames import Workbench
from vista_cli.harness.screen import shown_box
from vista_cli.harness.tools.inspect import Question, View
from vista_cli.results.looks import Place
from vista_cli.results.pictures import frame_path

MAX_SAMPLES = 4096
MAX_THREADS = 8

type Samples = list[list[int]]
type SampleSize = tuple[int, int]
type Row = Callable[[int], Colours]  # a frame's colours at one height


class SampledView(View):
    rows: int = Field(ge=1)
    columns: int = Field(ge=1)


def read_pixels(
    frames: Workbench,
    *,
    question: Question = "",
    views: Annotated[list[SampledView], Field(min_length=1, max_length=64)],
) -> str:
    """Read exact colours in {reach}. A view's region is split into rows by columns, and the centre of each part is
    sampled: up to 4096 samples a call. Gives a string of symbols for each row, and a legend. A colour always has the
    same symbol; once symbols run out, it appears as [RRGGBB].
    """
    if sum(view.rows * view.columns for view in views) > MAX_SAMPLES:
        raise Mistake(f"Rows times columns, over all views, must be at most {MAX_SAMPLES}.")
    places = [frames.view(view.turn, view.frame) for view in views]
    samples = sample_all(frames, views, places)
    colours = dict.fromkeys(colour for rows in samples for row in rows for colour in row)
    frames.legend.add(colours)
    known = frames.legend.symbols
    symbols = {colour: known.get(colour) or f"[{colour:06X}]" for colour in colours}
    answers = []
    for view, (turn, index), rows in zip(views, places, samples, strict=True):
        lines = ["".join(symbols[colour] for colour in row) for row in rows]
        answers.append({"label": view.label, "turn": turn, "frame": index, "rows": lines})
    legend = {known[colour]: f"#{colour:06X}" for colour in colours if colour in known}
    return compact({"legend": legend, "views": answers})


def sample_all(frames: Workbench, views: list[SampledView], places: list[Place]) -> list[Samples]:
    """Without the search tools' pixels, decoding is nearly all the work: once a frame, and several side by side."""

    def in_frame(place: Place) -> dict[int, Samples]:
        size, row = rows_of(frames, *place)
        return {n: sample(view, size, row, frames.scale) for n, view in enumerate(views) if places[n] == place}

    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        found = ChainMap(*pool.map(in_frame, dict.fromkeys(places)))
    return [found[number] for number in range(len(views))]


def rows_of(frames: Workbench, turn: int, index: int) -> tuple[SampleSize, Row]:
    key = frames.store.turns[turn].frames[index]
    if key in frames.decoded:
        pixels = frames.decoded[key]
        return (pixels.shape[1], pixels.shape[0]), lambda y: pixels[y]
    frame = Frame.from_png(frames.store.pictures.read(frame_path(turn, index)))
    # Converting only the sampled rows saves as much again as decoding takes.
    return frame.size, lambda y: Frame(frame.image.crop((0, y, frame.size[0], y + 1))).colours[0]


def sample(view: SampledView, size: SampleSize, row: Row, scale: int) -> Samples:
    """From the stored frame: a centre often falls on a cell's darkened edge, whose colour is not the game's."""
    left, top, right, bottom = shown_box(view.region, size, scale)
    xs = left + (2 * np.arange(view.columns) + 1) * (right - left) // (2 * view.columns)
    ys = top + (2 * np.arange(view.rows) + 1) * (bottom - top) // (2 * view.rows)
    return [row(y)[xs // scale].tolist() for y in (ys // scale).tolist()]
