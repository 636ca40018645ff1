"""The scores of runs, as the plain data of `scores.json`."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from vista_cli.config.parts import PLAYERS
from vista_cli.data import Json, total
from vista_cli.errors import UserError
from vista_cli.files import write_atomic
from vista_cli.report.caveats import notes
from vista_cli.report.client_play import client_versions, usd_basis
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult, find_folders, read_runs, record_plugin_scoring
from vista_cli.report.statistics import aggregate, interval
from vista_cli.results.events import Usage
from vista_cli.results.layout import RECORD

SCORES = "scores.json"


def tokens(usage: Usage | None) -> Json:
    return {kind: usage and getattr(usage, kind) for kind in ("input", "cache_read", "cache_write", "output")}


def like_a_published_run(run: RunResult) -> bool:
    """Finished, by a model that met each game afresh and played all of it, with the benchmark's full allowance."""
    config, benchmark = run.record.config, run.benchmark
    provider, limits = config["model"]["provider"], config["limits"]
    if provider in PLAYERS:
        script = PLAYERS[provider].script
    else:
        script = all(episode.usage == Usage() and episode.usd == 0 for episode in run.episodes)
    if script or not run.complete or config["agent"]["guides"]:
        return False
    if any(episode.totals.inherited or episode.end == "time_limit" for episode in run.episodes):
        return False
    if limits["levels"] or limits["episode_usd"] or limits["actions"] not in (None, benchmark.actions):
        return False
    return limits["level_cutoff"] in (None, benchmark.native.get("limits", {}).get("level_cutoff"))


def episode_entry(episode: EpisodeResult) -> Json:
    task, totals = episode.task, episode.totals
    entry = {
        "game": task.game,
        "task": None if task.id == task.game else task.id,
        "repeat": episode.repeat,
        "score": episode.outcome.score if episode.final else None,
        "actions": totals.actions,
        "end": episode.end,
        "model_calls": episode.model_calls,
        "usd": episode.usd,
        "folder": episode.folder.name,
        "tokens": tokens(episode.usage),
        "handoffs": totals.handoffs,
        "mistakes": totals.mistakes,
        "seconds": totals.seconds,
        "redone": episode.redone,
        "inherited_actions": totals.inherited.actions if totals.inherited else 0,
    }
    if not episode.final:
        entry |= {"score_so_far": episode.outcome.score, "cause": episode.cause, "damaged": episode.damaged}
    return episode.outcome.details | entry


def run_entry(run: RunResult) -> Json:
    record, benchmark, episodes = run.record, run.benchmark, run.episodes
    games = run.by_game(run.task_score)
    score = aggregate(list(games.values()), benchmark.mean) if games else None
    usages = [episode.usage for episode in episodes]
    usage = sum(filter(None, usages), Usage()) if all(usages) else None
    usd = total(episode.usd for episode in episodes)
    baselines = [episode.outcome.baselines for episode in episodes]
    inherited = [episode.totals.inherited for episode in episodes if episode.totals.inherited]
    published = benchmark.published(record.tasks) if like_a_published_run(run) else ()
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
        "games": run.games,
        "games_in_benchmark": record.games,
        "provider": record.config["model"]["provider"],
        "model": record.config["model"]["name"],
        "preset": record.config["agent"]["preset"],
        "clock": record.config["clock"] if benchmark.clocked else None,
        "first_encounter": record.config["agent"]["guides"] is None,
        "files": record.own_files,
        "versions": run.versions | client_versions(run),
        "actions": sum(episode.totals.actions for episode in episodes),
        "baseline": benchmark.baseline_of(record.tasks) if all(baselines) else None,
        "baseline_actions": sum(sum(levels or ()) for levels in baselines) if all(baselines) else None,
        "model_calls": total(episode.model_calls for episode in episodes),
        "tokens": tokens(usage),
        "cache_rate": usage.cache_read / usage.input if usage and usage.input else None,
        "usd": usd,
        "usd_basis": usd_basis(run),
        **{
            part: None if usd is None else sum(getattr(episode.totals, part) for episode in episodes)
            for part in ("usd_unbilled", "usd_estimated", "usd_discarded")
        },
        "usd_inherited": total(each.usd for each in inherited),
        "inherited_actions": sum(each.actions for each in inherited),
        "redone": sum(episode.redone for episode in episodes),
        "tools": dict(tools.most_common()),
        "ends": dict(Counter(episode.end for episode in episodes).most_common()),
        "breakdown": benchmark.breakdown([(episode.task, episode.outcome) for episode in episodes]),
        "published": [asdict(figure) for figure in published],
        "departures": list(benchmark.departures) if published else [],
    }
    return entry | {"notes": notes(run), "episodes": [episode_entry(episode) for episode in episodes]}


def score_runs(runs: Sequence[RunResult], problems: Sequence[str] = ()) -> Json:
    return {"runs": [run_entry(run) for run in runs]} | ({"problems": list(problems)} if problems else {})


def as_json(data: Json) -> str:
    return json.dumps(data, indent=1) + "\n"


def save_scores(folder: Path) -> None:
    """Write `scores.json` for a run and for each of its arms."""
    for arm in find_folders([folder]):
        if (arm / RECORD).is_file():
            with suppress(UserError):  # named among the problems below
                record_plugin_scoring(arm)
    scores = score_runs(*(found := read_runs([folder])))
    write_atomic(folder / SCORES, as_json(scores).encode())
    for run, entry in zip(found[0], scores["runs"], strict=True):
        if run.folder != folder and run.record.arm:
            write_atomic(run.folder / SCORES, as_json({"runs": [entry]}).encode())
