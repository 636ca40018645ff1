"""The layout of a run's folder: its record, its episodes and their earlier attempts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vista_cli.data import Json
from vista_cli.environments.base import Task
from vista_cli.errors import UserError, explain
from vista_cli.files import write_atomic
from vista_cli.results.events import FORMAT, NoteName
from vista_cli.results.log import LOG
from vista_cli.results.migrations import chosen_in_format_1, split_inputs_of_format_1

RECORD = "run.json"
REDONE = "_redone"
ADDRESS = "the server's address"  # in a record's `mixed`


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
    chosen: list[str] = field(default_factory=list)  # the config keys that the user set; the rest were defaults
    mixed: list[str] = field(default_factory=list)  # what else than `versions` changed between its commands
    repeats: int
    tasks: list[Task]
    inputs: dict[str, dict[str, str]]  # by task, digests of the user's files that its score depends on
    wording: dict[str, dict[str, str]] = field(default_factory=dict)  # by task, of the prompts and the tools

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
    if record.format == 1:
        inputs, wording = split_inputs_of_format_1(record.inputs)
        chosen = chosen_in_format_1(record.config, record.changed)
        return replace(record, chosen=chosen, inputs=inputs, wording=wording)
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
    if episode.is_symlink():  # a relative link would break if it moved
        shelf.symlink_to(episode.resolve(), target_is_directory=True)
        episode.unlink()
    else:
        if (episode / LOG).is_symlink():
            log = (episode / LOG).resolve()
            (episode / LOG).unlink()
            (episode / LOG).symlink_to(log)
        episode.rename(shelf)


def broken_link(folder: Path) -> str | None:
    """Why the folder cannot be read, if it or its log has been moved to somewhere that is now missing."""
    for path in (os.fspath(folder), os.path.join(folder, LOG)):
        if not os.path.exists(path) and os.path.islink(path):
            return f"{path} is a link to {os.readlink(path)}, which is missing"
    return None


def walk(root: Path, follow_links: bool = True) -> Iterator[Path]:
    """Every run and episode folder at or under `root`, once, parents first, without listing any episode's frames.

    A broken link is given too, since it may have been either.
    """
    seen = set()

    def visit(folder: Path) -> Iterator[Path]:
        if broken_link(folder):
            yield folder
            return
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        is_episode = os.path.isfile(folder / LOG)
        if is_episode or os.path.isfile(folder / RECORD):
            yield folder
        if not is_episode:
            for name in subfolders(folder, follow_links):
                yield from visit(folder / name)

    return visit(root)


def subfolders(folder: Path, follow_links: bool) -> list[str]:
    """Real folders come before links, so that one reached both ways goes by its own name."""
    folders, links = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif follow_links and entry.is_symlink():
                leads_back_up = folder.resolve().is_relative_to(os.path.realpath(entry))
                if not leads_back_up and not os.path.isfile(entry):
                    links.append(entry.name)
    return sorted(folders) + sorted(links)
