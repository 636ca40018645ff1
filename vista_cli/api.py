"""What Python code uses: running and loading results, and all that a benchmark, tool, context strategy or player of
your own imports. Everything else in the package may change between releases.
"""

import asyncio
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from vista_cli.agent.chat import Chat
from vista_cli.agent.strategies import ContextStrategy
from vista_cli.environments.base import (
    Arguments,
    Benchmark,
    Catalog,
    Game,
    GameError,
    InvalidAction,
    Observation,
    Options,
    Outcome,
    Published,
    Role,
    Status,
    Task,
    select,
)
from vista_cli.environments.frame import Frame
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.harness.arguments import Mistake
from vista_cli.harness.frames import Frames
from vista_cli.harness.screen import Region
from vista_cli.models.base import ModelTurn, OutOfMoves, Player, Request, Seat, UserTurn
from vista_cli.models.faults import CallError
from vista_cli.models.keyless.scripted import ScriptedPlayer
from vista_cli.report.rows import Results
from vista_cli.report.run_result import read_runs
from vista_cli.results.events import Call, Picture, Reply
from vista_cli.results.totals import Usage
from vista_cli.terminal import Redacting

__all__ = [
    "Arguments",
    "Benchmark",
    "Call",
    "CallError",
    "Catalog",
    "Chat",
    "ContextStrategy",
    "Frame",
    "Frames",
    "Game",
    "GameError",
    "InvalidAction",
    "Mistake",
    "ModelTurn",
    "Observation",
    "Options",
    "OutOfMoves",
    "Outcome",
    "Picture",
    "Player",
    "Published",
    "Region",
    "Reply",
    "Request",
    "Results",
    "Role",
    "ScriptedPlayer",
    "Seat",
    "Shared",
    "Status",
    "Task",
    "Usage",
    "UserError",
    "UserTurn",
    "conformance_faults",
    "load",
    "run",
    "select",
]

type Location = str | os.PathLike[str]


def run(config: Location | Mapping[str, Any], out: Location = "results", redo: Sequence[str] = ()) -> Results:
    """Play a config, given as a file or a dict, or continue it, as `vista run` does.

    Bad input raises `UserError`. A run that stops early gives a warning with the cause, and results that are not
    `complete`.
    """
    from vista_cli.config.env_file import load_keys
    from vista_cli.config.load import load_config
    from vista_cli.plan.episodes import make_plan
    from vista_cli.runner.background import run_in_thread

    load_keys()
    plan = make_plan(load_config(config if isinstance(config, Mapping) else Path(config)), Path(out))
    with redirect_stdout(Redacting(sys.stdout)), redirect_stderr(Redacting(sys.stderr)):  # own code may print a key
        control = run_in_thread(plan, redo)
    for message in control.warnings:
        warnings.warn(message, stacklevel=2)
    if control.halt:
        warnings.warn(f"The run stopped: {control.halt.cause}", stacklevel=2)
    return load(plan.folder)


def load(path: Location) -> Results:
    """The results at or under a path: a results folder, a run, an arm or an episode. No code of the user's is run."""
    runs, problems = read_runs([Path(path)])
    return Results([run.as_scored() for run in runs], problems)


def conformance_faults(benchmark: Benchmark, options: Options | None = None) -> list[str]:
    """The checks of `vista check` on each of a benchmark's tasks, for its own tests. Empty if all is well."""
    from vista_cli.checks.conformance import conformance_of

    chosen = options or Options()

    async def check() -> list[str]:
        async with Shared() as shared:
            await benchmark.prepare(chosen, shared)
            return [
                f"{task.id} {fault}"
                for task in benchmark.catalog(chosen.assets, None).tasks
                for fault in (await conformance_of(benchmark, task, chosen, shared)).faults
            ]

    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs an event loop
        return thread.submit(asyncio.run, check()).result()
