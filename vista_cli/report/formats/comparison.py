"""A comparison as tables and lines, and as CSV rows."""

from collections.abc import Iterator

from vista_cli.data import Json
from vista_cli.report.caveats import setting
from vista_cli.report.formats.render import Block, Heading, Table, number, span
from vista_cli.terminal import count


def comparison_blocks(comparison: Json) -> Iterator[Block]:
    names = {"score": comparison["metric"], "actions": "actions an episode", "usd": "dollars an episode"}
    yield Heading(
        f"{comparison['b']} (B) minus {comparison['a']} (A), paired over {count(comparison['games'], 'game')}"
    )
    yield Table(
        ("", "A", "B", "B - A", "95% interval"),
        [
            (
                name,
                number(row["a"]),
                number(row["b"]),
                number(row["difference"], "+,.2f"),
                span(row["interval"], "+,.2f"),
            )
            for key, name in names.items()
            if (row := comparison[key])
        ],
    )
    for result in ("won", "lost"):
        games = comparison[result]
        yield f"B {result} {count(len(games), 'game')}" + (f": {', '.join(games)}." if games else ".")
    yield from comparison["notes"]
    if comparison["config"]:
        keys = comparison["config"].items()
        yield Table(("config key", "A", "B"), [(key, setting(pair["a"]), setting(pair["b"])) for key, pair in keys])


def comparison_rows(comparison: Json) -> Iterator[Json]:
    for measure in ("score", "actions", "usd"):
        row = comparison[measure]
        low, high = row["interval"] or (None, None)
        shared = {"run_a": comparison["a"], "run_b": comparison["b"], "complete": comparison["complete"]}
        yield shared | {
            "measure": measure,
            "a": row["a"],
            "b": row["b"],
            "difference": row["difference"],
            "low": low,
            "high": high,
        }
