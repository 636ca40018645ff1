"""What `vista score` and `vista compare` print, in each format."""

from collections.abc import Sequence

from vista_cli.report.compare import Comparison
from vista_cli.report.formats.comparison import brief_comparison_blocks, comparison_blocks, comparison_rows
from vista_cli.report.formats.latex import as_latex
from vista_cli.report.formats.render import as_csv, as_markdown, as_text
from vista_cli.report.formats.scores import score_blocks, score_rows
from vista_cli.report.run_result import RunResult, in_config_order
from vista_cli.report.scores import as_json, score_run, scores_json

FOR_READERS = {"table": as_text, "markdown": as_markdown, "latex": as_latex}


def format_scores(runs: Sequence[RunResult], format: str, problems: Sequence[str] = ()) -> str:
    """People are shown the arms in the order of their config."""
    if format == "json":
        return as_json(scores_json([score_run(run) for run in runs], problems))
    if format == "csv":
        return as_csv(list(score_rows([score_run(run) for run in runs])))
    return FOR_READERS[format](list(score_blocks([score_run(run) for run in in_config_order(runs)], problems)))


def format_comparison(comparison: Comparison, format: str) -> str:
    if format == "json":
        return as_json(comparison.as_json())
    if format == "csv":
        return as_csv(list(comparison_rows(comparison)))
    return FOR_READERS[format](list(comparison_blocks(comparison)))


def format_comparison_briefly(comparison: Comparison) -> str:
    """To follow the scores of both runs, which it does not repeat."""
    return as_text(list(brief_comparison_blocks(comparison)))
