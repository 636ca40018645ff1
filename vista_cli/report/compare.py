"""The paired difference between two runs or arms."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from vista_cli.data import Json, differing_keys
from vista_cli.errors import UserError
from vista_cli.report.caveats import cautions, scope
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.report.statistics import MIN_GAMES, aggregate, interval

IRRELEVANT = ("name", "games", "jobs", "executor", "assets", "limits.usd")
TIE = 1e-9


def check_comparable(a: RunResult, b: RunResult) -> None:
    ours, theirs = ({task.id: task.version for task in run.record.tasks} for run in (a, b))
    reasons = []
    if a.record.benchmark != b.record.benchmark:
        reasons.append(f"they are of different benchmarks, {a.record.benchmark} and {b.record.benchmark}")
    elif unshared := sorted(ours.keys() ^ theirs.keys()):
        reasons.append(f"their games differ: only one of them has {', '.join(unshared[:8])}")
    elif changed := [task for task in ours if ours[task] != theirs[task]]:
        reasons.append(f"they played different versions of {', '.join(changed[:8])}")
    if a.record.versions["protocol"] != b.record.versions["protocol"]:
        reasons.append("they used different versions of the benchmark's protocol")
    if reasons:
        raise UserError(f"{a.label} and {b.label} are not comparable: {'; '.join(reasons)}.")


def finished_pairs(a: RunResult, b: RunResult) -> tuple[RunResult, RunResult]:
    """Of unfinished runs, only the episodes that both have finished."""
    if a.complete and b.complete:
        return a, b
    ours, theirs = ({(e.task.id, e.repeat) for e in run.episodes if e.final} for run in (a, b))
    first, second = (
        replace(run, episodes=[e for e in run.episodes if (e.task.id, e.repeat) in ours & theirs]) for run in (a, b)
    )
    return first, second


def difference(a: RunResult, b: RunResult, value: Callable[[list[EpisodeResult]], float | None], mean: str) -> Json:
    before, after = a.by_game(value), b.by_game(value)
    if not before or not after:
        return dict.fromkeys(("a", "b", "difference", "interval"))
    ours, theirs = list(before.values()), list(after.values())
    first, second = aggregate(ours, mean), aggregate(theirs, mean)
    return {"a": first, "b": second, "difference": second - first, "interval": interval(theirs, mean, minus=ours)}


def compare(a: RunResult, b: RunResult) -> Json:
    """B minus A. Actions and dollars are means for an episode."""
    check_comparable(a, b)
    complete, mean = a.complete and b.complete, a.benchmark.mean
    planned = max(len(a.episodes), len(b.episodes))
    notes = list(dict.fromkeys([*scope(a), *scope(b)]))
    notes += [f"{run.label}: {caution}" for run in (a, b) for caution in cautions(run)]
    a, b = finished_pairs(a, b)
    before, after = a.by_game(a.task_score) or {}, b.by_game(b.task_score) or {}
    games = {
        game: (aggregate([before[game]], mean), aggregate([after[game]], mean)) for game in before if game in after
    }
    paired = a.games
    if not complete:
        notes.append(f"Incomplete: this covers the {len(a.episodes)} of {planned} episodes that both have finished.")
    if paired < MIN_GAMES:
        notes.append(f"Too few games for an interval: {paired}, where {MIN_GAMES} are needed.")
    keys = differing_keys(a.record.config, b.record.config) | differing_keys(a.record.own_files, b.record.own_files)
    return {
        "a": a.label,
        "b": b.label,
        "benchmark": a.record.benchmark,
        "metric": a.benchmark.metric,
        "complete": complete,
        "games": paired,
        "score": difference(a, b, a.task_score, mean),
        "actions": difference(a, b, lambda repeats: fmean(e.totals.actions for e in repeats), "arithmetic"),
        "usd": difference(a, b, lambda repeats: fmean(e.totals.usd for e in repeats), "arithmetic"),
        "won": [game for game, (first, second) in games.items() if second - first > TIE],
        "lost": [game for game, (first, second) in games.items() if first - second > TIE],
        "tied": [game for game, (first, second) in games.items() if abs(second - first) <= TIE],
        "by_game": {game: {"a": first, "b": second} for game, (first, second) in games.items()},
        "config": {key: {"a": pair[0], "b": pair[1]} for key, pair in keys.items() if key not in IRRELEVANT},
        "notes": notes,
    }
