"""What a plug-in benchmark imports. Everything else in the package may change between releases."""

import asyncio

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

__all__ = [
    "Arguments",
    "Benchmark",
    "Catalog",
    "Frame",
    "Game",
    "GameError",
    "InvalidAction",
    "Observation",
    "Options",
    "Outcome",
    "Published",
    "Role",
    "Shared",
    "Status",
    "Task",
    "conformance_faults",
    "select",
]


def conformance_faults(benchmark: Benchmark, options: Options | None = None) -> list[str]:
    """The checks of `vista check` on each of a benchmark's tasks, for its own tests. Empty if all is well."""
    from vista_cli.runner.conformance import task_faults

    chosen = options or Options()

    async def check() -> list[str]:
        async with Shared() as shared:
            await benchmark.prepare(chosen, shared)
            return [
                f"{task.id} {fault}"
                for task in benchmark.catalog(chosen.assets, None).tasks
                for fault in await task_faults(benchmark, task, chosen, shared)
            ]

    return asyncio.run(check())
