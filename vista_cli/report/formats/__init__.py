"""What `vista score` and `vista compare` print, in each format."""

from collections.abc import Callable, Iterator

from vista_cli.data import Json
from vista_cli.report.formats.comparison import comparison_blocks, comparison_rows
from vista_cli.report.formats.render import Block, as_csv, as_markdown, as_text
from vista_cli.report.formats.scores import score_blocks, score_rows
from vista_cli.report.scores import as_json


def format_scores(scores: Json, format: str) -> str:
    return formatted(scores, format, score_blocks, score_rows)


def format_comparison(comparison: Json, format: str) -> str:
    return formatted(comparison, format, comparison_blocks, comparison_rows)


def formatted(
    data: Json, format: str, blocks: Callable[[Json], Iterator[Block]], rows: Callable[[Json], Iterator[Json]]
) -> str:
    if format == "json":
        return as_json(data)
    if format == "csv":
        return as_csv(list(rows(data)))
    return (as_markdown if format == "markdown" else as_text)(list(blocks(data)))
