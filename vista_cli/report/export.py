"""`vista export`: an episode as a GIF, as frames or as a trace."""

import io
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from PIL import Image

from vista_cli.config.stored import read_config
from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.errors import UserError
from vista_cli.files import write_atomic
from vista_cli.harness.screen import enlarge
from vista_cli.report.run_result import find_folders, require_start
from vista_cli.results.events import Step
from vista_cli.results.layout import results_folder
from vista_cli.results.log import LOG, DamagedLog, read_events
from vista_cli.results.pictures import frame_path, read_picture

MAX_PIXELS = 2_000_000_000  # Pillow holds every frame until the end, at a byte a pixel
MAX_DELAY = 600_000  # milliseconds; the format holds none above 655,350
MAX_SIDE = 8192
ANIMATION_DELAY, CLOSING_DELAY = 60, 1500  # milliseconds; browsers stretch a delay below 20 to 100


def as_gif(frames: Iterator[Frame], delays: Sequence[int], scale: int) -> bytes:
    first = with_palette(enlarge(next(frames), scale).image)
    most = MAX_PIXELS // (first.width * first.height)
    if len(delays) > most:
        raise UserError(
            f"--gif: {len(delays):,} frames, and at this size the limit is {most:,}. "
            "Use --turns, --last-frames or a smaller --scale."
        )
    images = (enlarge(frame, scale).image.resize(first.size, Image.Resampling.NEAREST) for frame in frames)
    buffer = io.BytesIO()
    durations = [min(delay, MAX_DELAY) for delay in delays]
    first.save(buffer, "GIF", append_images=map(with_palette, images), save_all=True, duration=durations, loop=0)
    return buffer.getvalue()


def with_palette(image: Image.Image) -> Image.Image:
    """Exact up to 256 colours, and otherwise reduced quickly."""
    if image.mode == "P":
        return image
    exact = image.getcolors(256) is not None
    return image.convert("RGB").quantize(method=Image.Quantize.MEDIANCUT if exact else Image.Quantize.FASTOCTREE)


def turn_range(text: str) -> tuple[int, int | None]:
    if not (found := re.fullmatch(r"(\d{0,9})([:-](\d{0,9}))?", text.strip())):
        raise UserError(f"--turns: give FIRST:LAST, such as 10:20, and not {text[:40]}.")
    last = found[3] if found[2] else found[1]
    return int(found[1] or 0), int(last) if last else None


def episode_folder(path: Path) -> Path:
    folder = results_folder(path)
    if not (folder / LOG).is_file():
        example = next(find_folders([folder])[0].glob(f"*/{LOG}"), None)
        raise UserError(f"{path} is not an episode." + (f" Name one, such as {example.parent}." if example else ""))
    return folder


class EpisodeExport:
    """The chosen turns of an episode. Frames are read one at a time, as they are written out."""

    def __init__(self, path: Path, turns: str, last_frames: bool, scale: int | None) -> None:
        first, last = turn_range(turns)
        self._folder = episode_folder(path)
        self._start = require_start(self._folder)
        self._config = read_config(self._start.config)
        self._scale = scale or self._config.agent.scale or 1
        steps = (event for event in read_events(self._folder) if isinstance(event, Step))
        try:
            self._steps = list(islice(steps, None if last is None else last + 1))
        except DamagedLog as error:
            raise UserError(f"{path} is damaged: {error}. With --turns you can export what comes before.") from None
        if first >= len(self._steps):
            raise UserError(f"--turns: {path} has no turn in {turns}.")
        self._frames = [
            (frame_path(step.turn, index), key, index == len(step.frames) - 1)
            for step in self._steps[first:]
            for index, key in enumerate(step.frames)
            if not last_frames or index == len(step.frames) - 1
        ]

    def check_free(self, paths: Sequence[Path], force: bool) -> None:
        """Before anything is written, so that a refusal leaves nothing behind."""
        for parent in {path.parent.resolve() for path in paths}:
            if parent.name in ("frames", "images") and (parent.parent / LOG).is_file():
                raise UserError(f"{parent} is part of an episode's record. Export to somewhere else.")
        for path in filter(os.path.lexists, paths):
            if path.is_dir():
                raise UserError(f"{path} is a folder. Name a file.")
            if path.name == LOG:
                raise UserError(f"{path} is an episode's record. Export to somewhere else.")
            if not force:
                raise UserError(f"{path} is already there. Add --force to replace it.")

    def _read(self, name: str) -> Frame:
        try:
            frame = Frame.from_png(read_picture(self._folder, name) or b"")
            frame.image.load()
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            raise UserError(f"{self._folder / name} is missing, linked or damaged.") from None
        if max(frame.size) * self._scale > MAX_SIDE:
            raise UserError(f"--scale {self._scale} would make pictures of more than {MAX_SIDE} pixels a side.")
        return frame

    def png_paths(self, folder: Path) -> list[Path]:
        return [folder / Path(name).name for name, _, _ in self._frames]

    def write_pngs(self, folder: Path) -> None:
        previous, png = None, b""
        for (name, key, _), path in zip(self._frames, self.png_paths(folder), strict=True):
            if key != previous:
                previous, png = key, enlarge(self._read(name), self._scale).png
            write_atomic(path, png)

    def write_gif(self, path: Path, speed: int) -> None:
        names, delays = self._timed(1000 // speed)
        write_atomic(path, as_gif((self._read(name) for name in names), delays, self._scale))

    def _timed(self, turn_delay: int) -> tuple[list[str], list[int]]:
        """Each frame that differs from the one before, and how long it is shown."""
        names, delays = [], []
        for _, group in groupby(self._frames, lambda frame: frame[1]):
            same = list(group)
            names.append(same[0][0])
            delays.append(sum(turn_delay if last else min(turn_delay, ANIMATION_DELAY) for _, _, last in same))
        delays[-1] += CLOSING_DELAY
        return names, delays

    def trace_path(self, path: Path) -> Path:
        """In a folder, the name carries a version that is a hash, so that `replay` refuses another game's."""
        if path.suffix.lower() == ".json":
            return path
        task = self._start.task
        version = re.match(r"[0-9a-f]{8}(?=\+|$)", task.version)
        name = f"{task.id}-{version[0]}.json" if version else f"{task.id}.json"
        if (path / name).name != name:
            raise UserError(f"--trace: the task's id, {task.id[:60]}, is not a file name. Name a .json file.")
        return path / name

    def write_trace(self, path: Path) -> None:
        """Always from the opening. No game's `play` has a `forfeit` argument, so that entry costs its turn again."""
        start = self._start
        actions = ({"forfeit": step.refusal} if step.action is None else step.action for step in self._steps[1:])
        about: Json = {"benchmark": start.benchmark, "task": start.task.id, "version": start.task.version}
        about |= {"seed": self._config.seed, "repeat": start.seeded_by}
        lines = ",\n".join(map(json.dumps, actions))
        write_atomic(path, f'{json.dumps(about)[:-1]}, "actions": [\n{lines}\n]}}\n'.encode())

    def how_to_replay(self, path: Path) -> str:
        start, config = self._start, self._config
        keys = {
            "name": f"replay-{start.task.id}",
            "benchmark": start.benchmark,
            "games": start.task.id,
            "assets": config.assets,
            "seed": config.seed or None,
            "repeats": start.seeded_by + 1 if start.seeded_by else None,
            "clock": None if config.clock == "virtual" else config.clock,
            "limits.actions": config.limits.actions,
            "limits.level_cutoff": config.limits.level_cutoff,
            "model.provider": "replay",
            "model.traces": path.parent,
        }
        options = [word for key, value in keys.items() if value is not None for word in ("--set", f"{key}={value}")]
        named = path == self.trace_path(path.parent) or path.stem == start.task.id
        return f"To replay it{'' if named else f', name it {start.task.id}.json'}: vista run {shlex.join(options)}"
