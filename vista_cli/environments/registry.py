"""Benchmarks by name, and where their games are kept."""

import pkgutil
from functools import cache
from pathlib import Path

from vista_cli.environments.base import Benchmark
from vista_cli.errors import UserError, suggest
from vista_cli.files import cache_folder, staged_folder

BUILT_IN = {
    "practice": "vista_cli.environments.practice.benchmark:Practice",
    "visual-memory": "vista_cli.environments.visual_memory.benchmark:VisualMemory",
    "arc-agi-3": "vista_cli.environments.arc.benchmark:ArcAgi3",
    "gameworld": "vista_cli.environments.gameworld.benchmark:GameWorld",
    "ai-gamestore": "vista_cli.environments.gamestore.benchmark:GameStore",
}
ENTRY_POINTS = "vista.benchmarks"


@cache
def get_benchmark(name: str) -> Benchmark:
    known = BUILT_IN if name in BUILT_IN else {**plug_ins(), **BUILT_IN}
    if name not in known:
        raise UserError(f"benchmark: there is no {name[:100]}. {suggest(name, known)}")
    try:
        benchmark = pkgutil.resolve_name(known[name])()
    except Exception as error:
        raise UserError(f"benchmark: {name} ({known[name]}) failed to load: {error!r}") from None
    if not isinstance(benchmark, Benchmark) or benchmark.name != name:
        raise UserError(f"benchmark: {known[name]} must be a Benchmark whose name is {name}.")
    return benchmark


def plug_ins() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


def plug_in_module(name: str) -> str | None:
    """None for a benchmark of ours."""
    return None if name in BUILT_IN else plug_ins()[name].partition(":")[0].strip()


def cached_assets(benchmark: Benchmark) -> Path:
    """The benchmark's folder in the user's cache, downloaded now if it is missing."""
    folder = cache_folder() / f"{benchmark.name}-{benchmark.protocol}"
    if not folder.is_dir():
        with staged_folder(folder) as draft:
            benchmark.fetch(draft)
    return folder
