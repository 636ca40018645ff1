"""`run.json`: what a run plans, and with which settings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vista_cli.data import Json
from vista_cli.environments.base import Task
from vista_cli.errors import UserError, explain
from vista_cli.files import write_atomic
from vista_cli.results import migrations
from vista_cli.results.events import FORMAT
from vista_cli.results.layout import RECORD

BY_TASK = ("trace", "guide")  # the inputs that differ between tasks
ADDRESS_CHANGED = "the server's address"  # in a record's `mixed`


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """What an ARC recording says about the play that it holds, where it says so."""

    game_id: str | None = None  # with the version
    actions: int = 0  # of its first play
    levels_completed: int | None = None
    left_out: int = 0  # the actions of later plays


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRecord:
    """What a run, or one arm of it, plans. Scores count every episode planned here, played or not."""

    format: int = FORMAT
    name: str
    arm: str | None
    arms: list[str] = field(default_factory=list)  # all of the run's, in the config's order; not in early records
    benchmark: str
    config: Json
    versions: dict[str, list[str]]  # of vista, the protocol and so on: each that has played a part, in order
    games: int  # in the whole benchmark
    left_out: int = 0  # tasks of its games that it does not play
    changed: Json = field(default_factory=dict)  # the agent's settings and limits that are not its preset's
    chosen: list[str] = field(default_factory=list)  # the config keys that the user set; the rest were defaults
    mixed: list[str] = field(default_factory=list)  # what else than `versions` changed between its commands
    repeats: int
    tasks: list[Task]
    inputs: dict[str, dict[str, str]]  # by task, digests of the user's files that its score depends on
    wording: dict[str, dict[str, str]] = field(default_factory=dict)  # by task, of the prompts and the tools
    recordings: dict[str, Recorded] = field(default_factory=dict)  # by task, where its trace is an ARC recording

    def __post_init__(self) -> None:
        if len({task.id for task in self.tasks}) < len(self.tasks):
            raise ValueError("it lists a task twice")

    @property
    def own_files(self) -> dict[str, str]:
        """The digests of the user's prompt and code, which are the same for every task."""
        inputs = next(iter(self.inputs.values()), {})
        return {name: value for name, value in inputs.items() if name not in BY_TASK}

    def episodes(self) -> Iterator[tuple[Task, int]]:
        return ((task, repeat) for task in self.tasks for repeat in range(self.repeats))


@cache
def codec() -> TypeAdapter[RunRecord]:
    return TypeAdapter(RunRecord)


def read_record(folder: Path) -> RunRecord:
    try:
        stored = json.loads((folder / RECORD).read_bytes())
        if stored.get("format", FORMAT) > FORMAT:
            raise UserError(f"{folder / RECORD} has format {stored['format']}, which needs a newer vista.")
        return codec().validate_python(migrations.migrate_record(stored))
    except ValidationError as error:
        raise UserError(f"{folder / RECORD} is damaged: {explain(error)}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{folder / RECORD} is damaged: {error!r}") from None


def write_record(folder: Path, record: RunRecord) -> None:
    write_atomic(folder / RECORD, codec().dump_json(record, indent=1) + b"\n")
