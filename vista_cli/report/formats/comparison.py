"""A comparison as tables and lines, and as CSV rows."""

from collections.abc import Iterator

from vista_cli.data import Json
from vista_cli.report.compare import Comparison
from vista_cli.report.divergence import Divergence
from vista_cli.report.formats.blocks import (
    EQUIVALENT,
    LOOKED_AT,
    Block,
    Table,
    allowance_text,
    dollars,
    number,
    span,
    with_allowance,
)
from vista_cli.report.notes import setting
from vista_cli.results.layout import episode_name
from vista_cli.terminal import count, listed

SIGNED = "+,.2f"
SIDE_BY_SIDE = 24  # characters of a config value; longer ones go one under the other


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    yield from headline_blocks(comparison)
    if "api_equivalent" in comparison.usd_basis.values():
        yield EQUIVALENT
    won, lost, tied = map(len, (comparison.won, comparison.lost, comparison.tied))
    yield f"B won {count(won, 'game')}, lost {lost:,} and tied {tied:,}."
    if comparison.by_game:
        yield game_table(comparison)
    yield use_table(comparison)
    yield from comparison.notes
    yield from config_blocks(comparison)


def brief_comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    """Without the games' scores and the runs' notes."""
    yield from headline_blocks(comparison)
    for result, names in (("won", comparison.won), ("lost", comparison.lost)):
        games = [game_and_turn(game, comparison.by_game[game].divergence) for game in names]
        yield f"B {result} {count(len(games), 'game')}" + (f": {listed(games, 12)}." if games else ".")
    yield from comparison.unfair
    if not comparison.complete:
        yield "This covers only the episodes that both have finished."
    yield from config_blocks(comparison)


def headline_blocks(comparison: Comparison) -> Iterator[Block]:
    title = f"{comparison.b} (B) minus {comparison.a} (A), paired over {count(comparison.games, 'game')}"
    yield with_allowance(title, comparison.at)
    rows: list[tuple[str, ...]] = [
        (name, number(row.a), number(row.b), number(row.difference, SIGNED), span(row.interval, SIGNED))
        for name, row in ((comparison.metric, comparison.score), ("actions an episode", comparison.actions))
    ]
    usd, first, second = comparison.usd, comparison.usd_basis["a"], comparison.usd_basis["b"]
    weaker = max(first, second, key=("billed", "api_equivalent", "unknown").index)
    costs = (dollars(usd.a, first), dollars(usd.b, second), dollars(usd.difference, weaker, SIGNED))
    rows.append(("dollars an episode", *costs, span(usd.interval, SIGNED)))
    yield Table.of(("", "A", "B", "B - A", "95% interval"), rows)


def use_table(comparison: Comparison) -> Table:
    """How each used its frames, and which of its tools gave errors."""
    looks, errors = comparison.looks.values(), comparison.tool_errors.values()
    rows = [(f"looks at {place}", *(number(each[kind]) for each in looks)) for kind, place in LOOKED_AT.items()]
    beyond = ("unknown" if each is None else number(each) for each in comparison.looks_beyond_context.values())
    rows.append(("looks beyond the context", *beyond))
    for tool in dict.fromkeys(tool for each in errors for tool in each):
        rows.append((f"errors of {tool}", *(number(each.get(tool, 0)) for each in errors)))
    return Table.of(("in all", "A", "B"), rows)


def game_and_turn(game: str, divergence: Divergence | None) -> str:
    return f"{game} (from turn {divergence.turn:,})" if divergence and divergence.turn else game


def game_table(comparison: Comparison) -> Table:
    """The games won and then those lost, each by its margin, and last the ties."""
    tied = set(comparison.tied)
    games = sorted(comparison.by_game.items(), key=lambda game: (game[0] in tied, game[1].a - game[1].b))
    rows = [
        (game, number(row.a), number(row.b), number(row.b - row.a, SIGNED), divergence_text(row.divergence))
        for game, row in games
    ]
    return Table.of(("game", "A", "B", "B - A", "actions first differ"), rows)


def divergence_text(divergence: Divergence | None) -> str:
    if divergence is None or divergence.turn is None:
        return "never" if divergence and divergence.same else "-"
    text, episode = f"turn {divergence.turn:,}", episode_name(divergence.task, divergence.repeat)
    if episode != divergence.game:
        text += f" of {episode}"
    for side, action in (("A", divergence.a), ("B", divergence.b)):
        if action is None:
            text += f" ({side} had ended)"
    return text


def config_blocks(comparison: Comparison) -> Iterator[Block]:
    rows = [(key, setting(first), setting(second)) for key, (first, second) in comparison.config.items()]
    short = [row for row in rows if max(len(row[1]), len(row[2])) <= SIDE_BY_SIDE]
    if short:
        yield Table.of(("config key", "A", "B"), short)
    for key, first, second in (row for row in rows if row not in short):
        yield f"{key} in A: {first}"
        yield f"{key} in B: {second}"


def comparison_rows(comparison: Comparison) -> Iterator[Json]:
    looks: Json = {f"looks_{kind}_{side}": each[kind] for kind in LOOKED_AT for side, each in comparison.looks.items()}
    looks |= {f"looks_beyond_context_{side}": each for side, each in comparison.looks_beyond_context.items()}
    for measure, row in (("score", comparison.score), ("actions", comparison.actions), ("usd", comparison.usd)):
        low, high = row.interval or (None, None)
        yield {
            "run_a": comparison.a,
            "run_b": comparison.b,
            "complete": comparison.complete,
            "measure": measure,
            "a": row.a,
            "b": row.b,
            "difference": row.difference,
            "low": low,
            "high": high,
            "metric": comparison.metric,
            "usd_basis_a": comparison.usd_basis["a"],
            "usd_basis_b": comparison.usd_basis["b"],
            "fair": not comparison.unfair,
            "at": allowance_text(comparison.at),
        } | looks
