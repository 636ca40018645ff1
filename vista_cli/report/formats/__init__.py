"""What `vista score` and `vista compare` print, in each format."""

from collections.abc import Sequence

from vista_cli.data import Json
from vista_cli.report.formats.comparison import brief_comparison_blocks, comparison_blocks, comparison_rows
from vista_cli.report.formats.latex import as_latex
from vista_cli.report.formats.render import as_csv, as_markdown, as_text
from vista_cli.report.formats.scores import score_blocks, score_rows
from vista_cli.report.readers import for_readers
from vista_cli.report.run_result import RunResult
from vista_cli.report.scores import as_json

FOR_READERS = {"table": as_text, "markdown": as_markdown, "latex": as_latex}


def format_scores(scores: Json, runs: Sequence[RunResult], format: str) -> str:
    if format == "json":
        return as_json(scores)
    if format == "csv":
        return as_csv(list(score_rows(scores)))
    return FOR_READERS[format](list(score_blocks(for_readers(scores, runs))))


def format_comparison(comparison: Json, format: str) -> str:
    if format == "json":
        return as_json(comparison)
    if format == "csv":
        return as_csv(list(comparison_rows(comparison)))
    return FOR_READERS[format](list(comparison_blocks(comparison)))


def format_comparison_briefly(comparison: Json) -> str:
    """To follow the scores of both runs, which it does not repeat."""
    return as_text(list(brief_comparison_blocks(comparison)))
