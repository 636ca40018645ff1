"""The first turn at which two finished episodes' actions differ."""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from vista_cli.data import Json
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.results.events import Step
from vista_cli.results.log import LOG, DamagedLog, parse, read_lines

FORFEIT: Json = {"forfeit": True}
REMEMBERED = 8192  # pairs; the viewer compares again whenever any log grows

type Version = tuple[Path, int, int]  # an episode's folder, with its log's size and time


def parting(a: EpisodeResult, b: EpisodeResult) -> Json:
    """`turn`, and each one's action there, or None if it had ended. With no turn, they are the `same` or unreadable."""
    try:
        return first_difference(version_of(a), version_of(b))
    except (DamagedLog, OSError):
        return {"turn": None, "a": None, "b": None, "same": False}


def version_of(episode: EpisodeResult) -> Version:
    status = os.stat(episode.folder / LOG)
    return episode.folder.absolute(), status.st_size, status.st_mtime_ns


@lru_cache(REMEMBERED)
def first_difference(a: Version, b: Version) -> Json:
    for turn, (ours, theirs) in enumerate(zip_longest(moves(a[0]), moves(b[0])), 1):
        if ours != theirs:
            return {"turn": turn, "a": ours, "b": theirs, "same": False}
    return {"turn": None, "a": None, "b": None, "same": True}


def moves(folder: Path) -> Iterator[Json]:
    before = None
    for line in read_lines(folder):
        if b'"step"' not in line:  # most of a log is replies, which are slow to parse
            continue
        step = parse(line)
        if isinstance(step, Step):
            if before:
                yield move(before, step)
            before = step


def move(before: Step, step: Step) -> Json:
    """Some models fill in `x` and `y` for an action that takes none, and the game ignores them."""
    if step.action is None:
        return FORFEIT
    if step.action.get("action") in before.available:
        return {key: value for key, value in step.action.items() if key not in ("x", "y")}
    return step.action
