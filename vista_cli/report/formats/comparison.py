"""A comparison as tables and lines, and as CSV rows."""

from collections.abc import Iterator

from vista_cli.data import Json
from vista_cli.report.caveats import setting
from vista_cli.report.formats.blocks import Block, Column, Heading, Table
from vista_cli.report.formats.figures import EQUIVALENT, dollars, number, span, weakest
from vista_cli.results.layout import episode_name
from vista_cli.terminal import count, listed

SIGNED = "+,.2f"
SIDE_BY_SIDE = 24  # characters of a config value; longer ones go one under the other


def comparison_blocks(comparison: Json) -> Iterator[Block]:
    yield from headline_blocks(comparison)
    if "api_equivalent" in comparison["usd_basis"].values():
        yield EQUIVALENT
    won, lost, tied = (len(comparison[result]) for result in ("won", "lost", "tied"))
    yield f"B won {count(won, 'game')}, lost {lost:,} and tied {tied:,}."
    if comparison["by_game"]:
        yield game_table(comparison)
    yield from comparison["notes"]
    yield from config_blocks(comparison["config"])


def brief_comparison_blocks(comparison: Json) -> Iterator[Block]:
    """Without the games' scores and the runs' notes."""
    yield from headline_blocks(comparison)
    for result in ("won", "lost"):
        games = [game_and_turn(game, comparison["by_game"][game]["parting"]) for game in comparison[result]]
        yield f"B {result} {count(len(games), 'game')}" + (f": {listed(games, 12)}." if games else ".")
    yield from comparison["unfair"]
    if not comparison["complete"]:
        yield "This covers only the episodes that both have finished."
    yield from config_blocks(comparison["config"])


def headline_blocks(comparison: Json) -> Iterator[Block]:
    games = count(comparison["games"], "game")
    yield Heading(f"{comparison['b']} (B) minus {comparison['a']} (A), paired over {games}")
    rows: list[tuple[str, ...]] = []
    for key, name in (("score", comparison["metric"]), ("actions", "actions an episode")):
        row = comparison[key]
        gain = number(row["difference"], SIGNED)
        rows.append((name, number(row["a"]), number(row["b"]), gain, span(row["interval"], SIGNED)))
    usd, bases = comparison["usd"], comparison["usd_basis"]
    costs = [dollars(usd[side], bases[side]) for side in "ab"]
    extra = dollars(usd["difference"], weakest(*bases.values()), SIGNED)
    rows.append(("dollars an episode", *costs, extra, span(usd["interval"], SIGNED)))
    yield Table.of(("", "A", "B", "B - A", "95% interval"), rows)


def game_and_turn(game: str, parting: Json | None) -> str:
    return f"{game} (from turn {parting['turn']:,})" if parting and parting["turn"] else game


def game_table(comparison: Json) -> Table:
    """The games won and then those lost, each by its margin, and last the ties."""
    rows, tied = comparison["by_game"], set(comparison["tied"])
    games = sorted(rows, key=lambda game: (game in tied, rows[game]["a"] - rows[game]["b"]))
    partings = [rows[game]["parting"] for game in games]
    return Table(
        [
            Column("game", games),
            Column("A", [number(rows[game]["a"]) for game in games]),
            Column("B", [number(rows[game]["b"]) for game in games]),
            Column("B - A", [number(rows[game]["b"] - rows[game]["a"], SIGNED) for game in games]),
            Column("actions first differ", [parting_text(parting) for parting in partings]),
        ]
    )


def parting_text(parting: Json | None) -> str:
    if parting and parting["same"]:
        return "never"
    if not parting or parting["turn"] is None:
        return "-"
    text = f"turn {parting['turn']:,}"
    episode = episode_name(parting["task"], parting["repeat"])
    if episode != parting["game"]:
        text += f" of {episode}"
    for side in "ab":
        if parting[side] is None:
            text += f" ({side.upper()} had ended)"
    return text


def config_blocks(config: Json) -> Iterator[Block]:
    rows = [(key, setting(pair["a"]), setting(pair["b"])) for key, pair in config.items()]
    short = [row for row in rows if max(len(row[1]), len(row[2])) <= SIDE_BY_SIDE]
    if short:
        yield Table.of(("config key", "A", "B"), short)
    for key, first, second in (row for row in rows if row not in short):
        yield f"{key} in A: {first}"
        yield f"{key} in B: {second}"


def comparison_rows(comparison: Json) -> Iterator[Json]:
    for measure in ("score", "actions", "usd"):
        row = comparison[measure]
        low, high = row["interval"] or (None, None)
        yield {
            "run_a": comparison["a"],
            "run_b": comparison["b"],
            "complete": comparison["complete"],
            "measure": measure,
            "a": row["a"],
            "b": row["b"],
            "difference": row["difference"],
            "low": low,
            "high": high,
            "metric": comparison["metric"],
            "usd_basis_a": comparison["usd_basis"]["a"],
            "usd_basis_b": comparison["usd_basis"]["b"],
            "fair": not comparison["unfair"],
        }
