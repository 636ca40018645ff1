"""`vista list`, `vista fetch` and `vista schema`: what there is to play, and how to ask for it."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vista_cli.cli.common import ConfigOption
from vista_cli.config.env_file import load_keys
from vista_cli.errors import UserError
from vista_cli.terminal import listed

if TYPE_CHECKING:
    from vista_cli.report.formats.blocks import Table


class Kind(StrEnum):
    benchmarks = "benchmarks"
    games = "games"
    presets = "presets"
    configs = "configs"
    arms = "arms"


def listing(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", case_sensitive=False, help=f"{', '.join(Kind)}.")],
    benchmark: Annotated[
        str | None, typer.Argument(help="Whose games, or whose form of the presets. Default: practice.")
    ] = None,
    assets: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder of games. Default: the cache, filled on first use.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """List the benchmarks, a benchmark's games, the presets, the shipped configs or a config's arms."""
    from vista_cli.config.load import load_config
    from vista_cli.report.formats.render import as_text

    if benchmark and kind not in (Kind.games, Kind.presets):
        raise UserError(f"Only games and presets take a benchmark. Use `vista list {kind}`.")
    if assets and (kind != Kind.games or not benchmark):
        raise UserError("--assets goes with a benchmark's games, as in `vista list games arc-agi-3 --assets DIR`.")
    if config and kind != Kind.arms:
        raise UserError("--config goes with arms, as in `vista list arms --config my.yaml`.")
    name = (benchmark or "practice").lower()
    match kind:
        case Kind.arms:  # one name a line, for scripts
            print("".join(f"{arm}\n" for arm in load_config(config) if arm), end="")
            return
        case Kind.benchmarks:
            table = benchmark_table()
        case Kind.games:
            table = game_table(name, assets)
        case Kind.presets:
            table = preset_table(name)
        case Kind.configs:
            table = config_table()
    print(as_text([table]), end="")


def benchmark_table() -> "Table":
    from vista_cli.environments.registry import BUILT_IN, get_benchmark, plug_ins
    from vista_cli.report.formats.blocks import Table

    rows = [(name, get_benchmark(name).metric) for name in BUILT_IN]
    rows += [(name, "(a plug-in)") for name in plug_ins() if name not in BUILT_IN]
    return Table.of(("benchmark", "metric"), rows)


def game_table(benchmark: str, assets: Path | None) -> "Table":
    from vista_cli.config.load import resolve
    from vista_cli.plan.episodes import read_catalog
    from vista_cli.report.formats.blocks import Column, Table

    load_keys()
    _, catalog = read_catalog(resolve({"benchmark": benchmark, "assets": assets and assets.expanduser()}))
    columns = [Column("game", [task.game for task in catalog.tasks])]
    if any(task.id != task.game for task in catalog.tasks):
        columns.append(Column("task", [task.id for task in catalog.tasks]))
    return Table([*columns, Column("version", [task.version for task in catalog.tasks])])


def preset_table(benchmark: str) -> "Table":
    """The keys in which any two presets differ."""
    from vista_cli.config.load import resolve
    from vista_cli.config.presets import PRESETS
    from vista_cli.data import flatten
    from vista_cli.report.formats.blocks import Table
    from vista_cli.report.notes import setting

    configs = [flatten(resolve({"benchmark": benchmark, "agent": {"preset": name}}).as_json()) for name in PRESETS]
    for config in configs:
        for key in ("agent.diff", "agent.track", "agent.find"):
            config[key] &= config["agent.search"]  # they are among the search tools
        config["agent.note_tools"] &= config["agent.notes"]
    rows = [(key, *(setting(config[key]) for config in configs)) for key in configs[0] if key != "agent.preset"]
    return Table.of(("key", *PRESETS), [row for row in rows if len(set(row[1:])) > 1])


def config_table() -> "Table":
    from vista_cli.config.load import load_config
    from vista_cli.config.presets import shipped_configs
    from vista_cli.report.formats.blocks import Table

    rows = []
    for name, path in shipped_configs().items():
        arms = load_config(path)
        players = dict.fromkeys(config.model.name or config.model.provider for config in arms.values())
        rows.append((name, next(iter(arms.values())).benchmark, listed(players, 1), str(len(arms))))
    return Table.of(("config", "benchmark", "player", "arms"), rows)


def fetch(benchmark: Annotated[str, typer.Argument(help="arc-agi-3, gameworld, ai-gamestore or a plug-in.")]) -> None:
    """Download a benchmark's games, pinned, into the cache, and print their folder."""
    from vista_cli.environments.registry import cached_assets, get_benchmark

    load_keys()
    print(cached_assets(get_benchmark(benchmark.lower())))


def schema() -> None:
    """Print the JSON Schema of the run config, for editors."""
    import json

    from vista_cli.config.reference import json_schema

    print(json.dumps(json_schema(), indent=1))
