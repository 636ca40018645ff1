"""What a reader must know before quoting a score."""

import json
from collections.abc import Iterator

from vista_cli.report.runs import RunResult
from vista_cli.report.statistics import MIN_GAMES
from vista_cli.terminal import count

PLAYERS = {
    "explorer": "Played by the keyless explorer: it checks the pipeline, and is no evidence about frames or any model.",
    "replay": "A replay of recorded actions, not a model's play.",
    "mcp": "Played by an outside client through MCP; its model, tokens and dollars are not known here.",
}


def notes(run: RunResult) -> list[str]:
    return [*scope(run), *standing(run), *cautions(run), *settings(run)]


def scope(run: RunResult) -> Iterator[str]:
    """Who played, and how much of the benchmark."""
    record = run.record
    if player := PLAYERS.get(record.config["model"]["provider"]):
        yield player
    if (games := run.games) < record.games:
        yield f"A subset: {games} of {record.games} games."
    if record.left_out:
        yield f"A subset: {len(record.tasks)} of the {len(record.tasks) + record.left_out} tasks of its games."
    yield from run.benchmark.cautions(record.tasks)


def standing(run: RunResult) -> Iterator[str]:
    if missing := sum(not episode.final for episode in run.episodes):
        yield f"Incomplete: {missing} of {count(len(run.episodes), 'episode')} missing."
    if unscored := [task for task, repeats in run.by_task().items() if run.task_score(repeats) is None]:
        yield f"No {run.benchmark.metric}: there is no baseline for each level of {', '.join(unscored[:8])}."
    elif run.complete and run.games < MIN_GAMES:
        yield f"Too few games for an interval, which needs {MIN_GAMES}."


def cautions(run: RunResult) -> Iterator[str]:
    """What happened in play that bears on the score."""
    config, episodes = run.record.config, run.episodes
    if config["model"]["provider"] == "replay" and (refused := [e for e in episodes if e.totals.mistakes]):
        listed = ", ".join(f"{episode.totals.mistakes} in {episode.folder.name}" for episode in refused[:8])
        yield f"Some of the trace's entries were refused as invalid: {listed}."
    if config["agent"]["guides"]:
        yield "Not a first encounter: each game started from its guide in an earlier run."
    if redone := [episode for episode in episodes if episode.redone]:
        names, usd = ", ".join(episode.folder.name for episode in redone), sum(e.redone_usd for e in redone)
        attempts = count(sum(episode.redone for episode in redone), "earlier attempt")
        yield f"Redone: {names}. The {attempts} cost ${usd:,.2f}, which the run's cost includes."
    if suspect := [episode.folder.name for episode in episodes if episode.totals.suspect]:
        yield f"The server seemed to be dropping images or history during: {', '.join(suspect)}."
    if overflows := sum(episode.totals.overflows for episode in episodes):
        yield f"The server found {count(overflows, 'request')} too large, so some contexts ended early."
    if estimated := sum(episode.totals.usd_estimated for episode in episodes):
        yield f"${estimated:,.3f} of the cost is an estimate, for calls that reported no usage."


def settings(run: RunResult) -> Iterator[str]:
    config, usual = run.record.config, run.benchmark.actions
    if (limit := config["limits"]["actions"]) not in (None, usual):
        yield f"Limited to {count(limit, 'action')} an episode; the benchmark's limit is {usual:,}."
    if changed := run.record.changed:
        yield f"Unlike the preset: {', '.join(f'{key} {setting(value)}' for key, value in changed.items())}."
    if run.benchmark.clocked:
        yield f"Played on the {config['clock']} clock."


def setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else json.dumps(value)
