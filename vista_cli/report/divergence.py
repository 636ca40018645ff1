"""The first turn at which two episodes' actions differ."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest

import orjson

from vista_cli.data import Json
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.results.log import LOG

FORFEIT: Json = {"forfeit": True}
REMEMBERED = 8192  # pairs; the viewer compares again whenever any log grows

type LogVersion = tuple[str, int | None, int, int]  # its path, the last turn that counts, and its size and time
type FirstDifference = tuple[int | None, Json | None, Json | None]  # the turn, and each one's action there


@dataclass(frozen=True)
class Divergence:
    game: str
    task: str
    repeat: int
    difference: float  # in score, B minus A
    turn: int | None  # None if the two are the `same`, or cannot be read
    a: Json | None  # its action at that turn, or None if it had ended
    b: Json | None
    same: bool


def divergences(a: RunResult, b: RunResult) -> list[Divergence]:
    """For each episode that both runs have. The widest gap in score comes first."""
    theirs = {(episode.task.id, episode.repeat): episode for episode in b.episodes}
    found = []
    for first in a.episodes:
        second = theirs.get((first.task.id, first.repeat))
        if second is None or first.damaged or second.damaged:
            continue
        try:
            turn, ours, other = first_difference(version_of(first), version_of(second))
            same = turn is None
        except (ValueError, LookupError, TypeError, OSError):
            turn, ours, other, same = None, None, None, False
        gap = (second.outcome.score or 0) - (first.outcome.score or 0)
        found.append(Divergence(first.task.game, first.task.id, first.repeat, gap, turn, ours, other, same))
    return sorted(found, key=lambda each: (-abs(each.difference), each.turn is None))


def version_of(episode: EpisodeResult) -> LogVersion:
    path = os.path.abspath(f"{episode.folder}/{LOG}")
    status = os.stat(path)
    return path, episode.stopped_after, status.st_size, status.st_mtime_ns


@lru_cache(REMEMBERED)
def first_difference(a: LogVersion, b: LogVersion) -> FirstDifference:
    both = (islice(moves(path), last_turn) for path, last_turn, *_ in (a, b))
    for turn, (ours, theirs) in enumerate(zip_longest(*both), 1):
        if ours != theirs:
            return turn, ours, theirs
    return None, None, None


def moves(log: str) -> Iterator[Json]:
    """Read as plain data, and only the steps, since most of a log is replies and a run may have thousands of logs."""
    available = None
    with open(log, "rb") as lines:
        for line in lines:
            if b'"step"' not in line or not isinstance(step := orjson.loads(line), dict) or step.get("type") != "step":
                continue
            if available is not None:
                yield move(step["action"], available)
            available = step["available"]


def move(action: Json | None, available: list[str]) -> Json:
    """Some models fill in `x` and `y` for an action that takes none, and the game ignores them."""
    if action is None:
        return FORFEIT
    if action.get("action") in available:
        return {key: value for key, value in action.items() if key not in ("x", "y")}
    return action
