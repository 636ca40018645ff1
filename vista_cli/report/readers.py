"""Scores as people are shown them, in tables and in the viewer."""

from collections.abc import Sequence

from vista_cli.data import Json
from vista_cli.report.run_result import RunResult, in_config_order


def for_readers(scores: Json, runs: Sequence[RunResult]) -> Json:
    """With arms in the order of their config."""
    entries = {run.folder: entry for run, entry in zip(runs, scores["runs"], strict=True)}
    return scores | {"runs": [entries[run.folder] for run in in_config_order(runs)]}
