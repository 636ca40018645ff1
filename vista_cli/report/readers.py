"""Scores as people are shown them, in tables and in the viewer."""

from collections.abc import Sequence

from vista_cli.config.parts import PLAYERS
from vista_cli.data import Json
from vista_cli.report.run_result import RunResult, in_config_order


def for_readers(scores: Json, runs: Sequence[RunResult]) -> Json:
    """With arms in the order of their config, and published figures only where they can be compared."""
    entries = {run.folder: entry for run, entry in zip(runs, scores["runs"], strict=True)}
    shown = []
    for run in in_config_order(runs):
        entry = entries[run.folder]
        if not like_a_published_run(run):
            entry = entry | {"published": [], "departures": []}
        shown.append(entry)
    return scores | {"runs": shown}


def like_a_published_run(run: RunResult) -> bool:
    """Finished, by a model that met each game afresh, with the benchmark's full allowance."""
    config = run.record.config
    player = PLAYERS.get(config["model"]["provider"])
    if not run.complete or (player and player.script) or config["agent"]["guides"]:
        return False
    return config["limits"]["actions"] in (None, run.benchmark.actions)
