"""The layout of a run's folder: its record, its episodes and their earlier attempts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vista_cli.data import Json
from vista_cli.environments.base import Task
from vista_cli.errors import UserError, explain
from vista_cli.files import write_atomic
from vista_cli.results.events import FORMAT, NoteName
from vista_cli.results.log import LOG

RECORD = "run.json"
REDONE = "_redone"


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRecord:
    """What a run, or one arm of it, plans. Scores count every episode planned here, played or not."""

    format: int = FORMAT
    name: str
    arm: str | None
    benchmark: str
    config: Json
    versions: dict[str, str]
    games: int  # in the whole benchmark
    left_out: int = 0  # tasks of its games that it does not play
    changed: Json = field(default_factory=dict)  # the agent's settings and limits that are not its preset's
    repeats: int
    tasks: list[Task]
    inputs: dict[str, dict[str, str]]  # by task, digests of what else its score depends on

    def episodes(self) -> Iterator[tuple[Task, int]]:
        return ((task, repeat) for task in self.tasks for repeat in range(self.repeats))


@cache
def codec() -> TypeAdapter[RunRecord]:
    return TypeAdapter(RunRecord)


def read_record(folder: Path) -> RunRecord:
    try:
        record = codec().validate_json((folder / RECORD).read_bytes())
    except ValidationError as error:
        raise UserError(f"{folder / RECORD} is damaged: {explain(error)}") from None
    if record.format > FORMAT:
        raise UserError(f"{folder / RECORD} has format {record.format}, which needs a newer vista.")
    return record


def write_record(folder: Path, record: RunRecord) -> None:
    write_atomic(folder / RECORD, codec().dump_json(record, indent=1) + b"\n")


def episode_name(task: str, repeat: int) -> str:
    return f"{task}.r{repeat}" if repeat else task


def note_path(episode: Path, role: int, name: NoteName) -> Path:
    return (episode / f"role-{role + 1}" if role else episode) / f"{name.upper()}.md"


def earlier_attempts(episode: Path) -> list[Path]:
    shelf = episode.parent / REDONE / episode.name
    return sorted(path for path in shelf.iterdir() if path.is_dir()) if os.path.isdir(shelf) else []


def shelve(episode: Path) -> None:
    """Move an episode aside, whole, so that it starts again."""
    number = max((int(path.name) for path in earlier_attempts(episode) if path.name.isdigit()), default=0) + 1
    shelf = episode.parent / REDONE / episode.name / f"{number:03}"
    shelf.parent.mkdir(parents=True, exist_ok=True)
    episode.rename(shelf)


def walk(root: Path) -> Iterator[Path]:
    """Every run and episode folder at or under `root`, parents first, without listing any episode's frames."""
    if os.path.isfile(root / LOG):
        yield root
        return
    if os.path.isfile(root / RECORD):
        yield root
    with os.scandir(root) as entries:
        names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    for name in names:
        if not name.startswith("."):
            yield from walk(root / name)
