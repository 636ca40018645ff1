from typing import Annotated

import typer

from vista_cli.config.env_file import load_keys


def fetch(benchmark: Annotated[str, typer.Argument(help="arc-agi-3, gameworld, ai-gamestore or a plug-in.")]) -> None:
    """Download a benchmark's games, pinned, into the cache, and print their folder."""
    from vista_cli.environments.registry import cached_assets, get_benchmark

    load_keys()
    print(cached_assets(get_benchmark(benchmark.lower())))
