"""The scores of runs, as the plain data of `scores.json`."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from vista_cli.data import Json
from vista_cli.files import write_atomic
from vista_cli.report.episodes import EpisodeResult
from vista_cli.report.runs import RunResult, read_runs
from vista_cli.report.statistics import MIN_GAMES, aggregate, interval
from vista_cli.results.events import Usage
from vista_cli.terminal import count

SCORES = "scores.json"
PLAYERS = {
    "explorer": "Played by the keyless explorer: it checks the pipeline, and is no evidence about frames or any model.",
    "replay": "A replay of recorded actions, not a model's play.",
    "mcp": "Played by an outside client through MCP; its model, tokens and dollars are not known here.",
}


def tokens(usage: Usage) -> Json:
    return {
        "input": usage.input,
        "cache_read": usage.cache_read,
        "cache_write": usage.cache_write,
        "output": usage.output,
    }


def episode_entry(episode: EpisodeResult) -> Json:
    task, totals = episode.task, episode.totals
    entry = {
        "game": task.game,
        "task": None if task.id == task.game else task.id,
        "repeat": episode.repeat,
        "score": episode.outcome.score if episode.final else None,
        "actions": totals.actions,
        "end": episode.end,
        "model_calls": totals.model_calls,
        "usd": episode.usd,
        "folder": episode.folder.name,
        "tokens": tokens(totals.usage),
        "handoffs": totals.handoffs,
        "mistakes": totals.mistakes,
        "seconds": totals.seconds,
        "redone": episode.redone,
    }
    if not episode.final:
        entry |= {"score_so_far": episode.outcome.score, "cause": episode.cause, "damaged": episode.damaged}
    return episode.outcome.details | entry


def run_entry(run: RunResult) -> Json:
    record, benchmark, episodes = run.record, run.benchmark, run.episodes
    games = run.by_game(run.task_score)
    score = aggregate(list(games.values()), benchmark.mean) if games else None
    usage = sum((episode.totals.usage for episode in episodes), Usage())
    baselines = [episode.outcome.details.get("baseline_actions") for episode in episodes]
    published = benchmark.published(record.tasks)
    tools: Counter[str] = Counter()
    for episode in episodes:
        tools.update(episode.totals.tools)
    entry = {
        "name": record.name,
        "arm": record.arm,
        "benchmark": record.benchmark,
        "metric": benchmark.metric,
        "score": score if run.complete else None,
        "complete": run.complete,
        "interval": interval(list(games.values()), benchmark.mean) if games and run.complete else None,
        "lower_bound": None if run.complete else score,
        "missing": sum(not episode.final for episode in episodes),
        "games": len({task.game for task in record.tasks}),
        "games_in_benchmark": record.games,
        "provider": record.config["model"]["provider"],
        "model": record.config["model"]["name"],
        "preset": record.config["agent"]["preset"],
        "clock": record.config["clock"] if benchmark.clocked else None,
        "first_encounter": record.config["agent"]["guides"] is None,
        "versions": record.versions,
        "actions": sum(episode.totals.actions for episode in episodes),
        "baseline": benchmark.baseline if all(baselines) else None,
        "baseline_actions": sum(sum(levels or ()) for levels in baselines) if all(baselines) else None,
        "model_calls": sum(episode.totals.model_calls for episode in episodes),
        "tokens": tokens(usage),
        "cache_rate": usage.cache_read / usage.input if usage.input else None,
        "usd": sum(episode.usd for episode in episodes),
        "usd_estimated": sum(episode.totals.usd_estimated for episode in episodes),
        "redone": sum(episode.redone for episode in episodes),
        "tools": dict(tools.most_common()),
        "ends": dict(Counter(episode.end for episode in episodes).most_common()),
        "breakdown": benchmark.breakdown([(episode.task, episode.outcome) for episode in episodes]),
        "published": [asdict(figure) for figure in published],
        "departures": list(benchmark.departures) if published else [],
    }
    return entry | {"notes": notes(run, entry), "episodes": [episode_entry(episode) for episode in episodes]}


def notes(run: RunResult, entry: Json) -> list[str]:
    """What a reader must know before quoting the score."""
    found = [PLAYERS[entry["provider"]]] if entry["provider"] in PLAYERS else []
    if entry["games"] < entry["games_in_benchmark"]:
        found.append(f"A subset: {entry['games']} of {entry['games_in_benchmark']} games.")
    if not run.complete:
        found.append(f"Incomplete: {entry['missing']} of {count(len(run.episodes), 'episode')} missing.")
    if unscored := [task for task, repeats in run.by_task().items() if run.task_score(repeats) is None]:
        found.append(f"No {entry['metric']}: there is no baseline for each level of {', '.join(unscored[:8])}.")
    elif run.complete and entry["interval"] is None:
        found.append(f"Too few games for an interval, which needs {MIN_GAMES}.")
    if entry["provider"] == "replay" and (refused := [e for e in run.episodes if e.totals.mistakes]):
        listed = ", ".join(f"{episode.totals.mistakes} in {episode.folder.name}" for episode in refused[:8])
        found.append(f"Some of the trace's entries were refused as invalid: {listed}.")
    if not entry["first_encounter"]:
        found.append("Not a first encounter: each game started from its guide in an earlier run.")
    if redone := [episode for episode in run.episodes if episode.redone]:
        names, usd = ", ".join(episode.folder.name for episode in redone), sum(e.redone_usd for e in redone)
        found.append(
            f"Redone: {names}. The {count(entry['redone'], 'earlier attempt')} cost ${usd:,.2f}, counted here."
        )
    if suspect := [episode.folder.name for episode in run.episodes if episode.totals.suspect]:
        found.append(f"The server seemed to be dropping images or history during: {', '.join(suspect)}.")
    if overflows := sum(episode.totals.overflows for episode in run.episodes):
        found.append(f"The server found {count(overflows, 'request')} too large, so some contexts ended early.")
    if entry["usd_estimated"]:
        found.append(f"${entry['usd_estimated']:,.2f} of the cost is an estimate, for calls that reported no usage.")
    limit = run.record.config["limits"]["actions"]
    if limit not in (None, run.benchmark.actions):
        found.append(
            f"Limited to {count(limit, 'action')} an episode; the benchmark's limit is {run.benchmark.actions:,}."
        )
    if entry["clock"]:
        found.append(f"Played on the {entry['clock']} clock.")
    return found


def score_runs(runs: Sequence[RunResult], problems: Sequence[str] = ()) -> Json:
    return {"runs": [run_entry(run) for run in runs]} | ({"problems": list(problems)} if problems else {})


def as_json(data: Json) -> str:
    return json.dumps(data, indent=1) + "\n"


def save_scores(folder: Path) -> None:
    """Write `scores.json` for a run and for each of its arms."""
    scores = score_runs(*(found := read_runs([folder])))
    write_atomic(folder / SCORES, as_json(scores).encode())
    for run, entry in zip(found[0], scores["runs"], strict=True):
        if run.folder != folder and run.record.arm:
            write_atomic(run.folder / SCORES, as_json({"runs": [entry]}).encode())
