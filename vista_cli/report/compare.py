"""The paired difference between two runs or arms."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean
from typing import Any

from vista_cli.data import Json, differing_keys
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.report.caveats import cautions, inheritance, limits, scope
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.parting import parting
from vista_cli.report.rubric import without_baselines
from vista_cli.report.run_result import RunResult
from vista_cli.report.scores import run_entry
from vista_cli.report.statistics import MIN_GAMES, aggregate, interval
from vista_cli.results.events import Inherited
from vista_cli.terminal import count, listed

IRRELEVANT = ("name", "games", "jobs", "executor", "assets", "limits.usd")
TIE = 1e-9


def check_comparable(a: RunResult, b: RunResult, shared: bool) -> None:
    ours, theirs = ({task.id: task.version for task in run.record.tasks} for run in (a, b))
    unshared = sorted(ours.keys() ^ theirs.keys())
    reasons = []
    if a.record.benchmark != b.record.benchmark:
        reasons.append(f"they are of different benchmarks, {a.record.benchmark} and {b.record.benchmark}")
    elif not ours.keys() & theirs.keys():
        reasons.append("they have no game in common")
    elif unshared and not shared:
        reasons.append(f"their games differ: only one of them has {listed(unshared)} (--shared compares the rest)")
    elif changed := [task for task in ours if task in theirs and ours[task] != theirs[task]]:
        reasons.append(f"they played different versions of {listed(changed)}")
    if a.record.versions["protocol"] != b.record.versions["protocol"]:
        reasons.append("they used different versions of the benchmark's protocol")
    if reasons:
        raise UserError(f"{a.label} and {b.label} are not comparable: {'; '.join(reasons)}.")


def on_equal_terms(a: RunResult, b: RunResult) -> tuple[RunResult, RunResult, list[str]]:
    """Both on the tasks that they share and with one metric, and the tasks that this leaves out."""
    ours, theirs = ({task.id for task in run.record.tasks} for run in (a, b))
    a, b = a.only(theirs), b.only(ours)
    unscored = without_baselines([*a.episodes, *b.episodes])
    return a.as_scored(unscored), b.as_scored(unscored), sorted(ours ^ theirs)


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


def unequal_starts(a: RunResult, b: RunResult, parted: list[Json]) -> list[str]:
    """Why two branches from one place are no fair test of their settings, as earlier releases could leave them."""
    if not a.record.config["branch"]["from"] or a.record.config["branch"]["from"] != b.record.config["branch"]["from"]:
        return []
    theirs = {(episode.task.id, episode.repeat): episode for episode in b.episodes}
    turns = {(each["task"], each["repeat"]): each["turn"] for each in parted}
    reasons: dict[str, list[str]] = {}
    for first in a.episodes:
        key = (first.task.id, first.repeat)
        if key not in theirs or not (first.versions and theirs[key].versions):
            continue
        ours, other = (episode.totals.inherited or Inherited() for episode in (first, theirs[key]))
        guides = {run.record.inputs.get(first.task.id, {}).get("guide") for run in (a, b)}
        own_sources = all(each.source.endswith(f"/{run.record.arm}") for each, run in ((ours, a), (other, b)))
        if own_sources:
            apart = ours.player != other.player and a.record.config["model"] == b.record.config["model"]
        else:
            apart = ours.actions != other.actions or 0 < (turns.get(key) or 0) <= ours.actions
        if apart and a.record.config["branch"] != b.record.config["branch"]:
            continue  # as the listed settings say
        if apart:
            reason = "they started from different play"
        elif ours.source and other.source and ours.fresh_context != other.fresh_context:
            reason = "one kept the source's conversation and the other opened a fresh context"
        elif ours.source and not own_sources and len(guides) > 1:
            reason = "both got the source's guide, whatever agent.guides says"
        else:
            continue
        reasons.setdefault(reason, []).append(first.folder.name)
    return [f"Not a fair comparison: {reason}, in {listed(names)}." for reason, names in reasons.items()]


def differences(a: RunResult, b: RunResult) -> dict[str, tuple[Any, Any]]:
    """Every setting, file and version in which the two differ."""
    keys = differing_keys(a.record.config, b.record.config) | differing_keys(a.record.own_files, b.record.own_files)
    keys |= differing_keys(a.versions, b.versions, "version of ")
    for name, key in (("trace", "model.traces"), ("guide", "agent.guides")):
        ours, theirs = ([run.record.inputs.get(task.id, {}).get(name) for task in a.record.tasks] for run in (a, b))
        if key not in keys and ours != theirs:  # one path, whose content has changed
            keys[f"{key} content"] = (digest(repr(ours).encode()), digest(repr(theirs).encode()))
    return {key: pair for key, pair in keys.items() if key not in IRRELEVANT}


def cost_difference(a: RunResult, b: RunResult, bases: dict[str, str]) -> Json:
    """Dollars that are not known are not zero."""
    found = difference(a, b, lambda repeats: fmean(e.totals.usd for e in repeats), "arithmetic")
    for side, basis in bases.items():
        if basis == "unknown":
            found |= dict.fromkeys((side, "difference", "interval"))
    return found


def partings(a: RunResult, b: RunResult) -> list[Json]:
    """For each episode that both have begun, where they parted. The widest gap in score comes first."""
    theirs = {(episode.task.id, episode.repeat): episode for episode in b.episodes}
    found = []
    for first in a.episodes:
        second = theirs.get((first.task.id, first.repeat))
        if second is None or first.damaged or second.damaged:
            continue
        about = {"game": first.task.game, "task": first.task.id, "repeat": first.repeat}
        gap = (second.outcome.score or 0) - (first.outcome.score or 0)
        found.append(about | {"difference": gap} | parting(first, second))
    return sorted(found, key=lambda each: (-abs(each["difference"]), each["turn"] is None))


def game_rows(a: RunResult, b: RunResult, parted: list[Json]) -> dict[str, Json]:
    """Each game's scores, and the parting that goes furthest to explain their difference."""
    before, after = a.by_game(a.task_score) or {}, b.by_game(b.task_score) or {}
    candidates: dict[str, list[Json]] = {}
    for each in parted:
        candidates.setdefault(each["game"], []).append(each)
    rows = {}
    for game in (game for game in before if game in after):
        first, second = (aggregate([scores[game]], a.benchmark.mean) for scores in (before, after))
        pairs = candidates.get(game, [])
        alike = [each for each in pairs if each["difference"] * (second - first) > 0]
        rows[game] = {"a": first, "b": second, "parting": next(iter(alike or pairs), None)}
    return rows


def notes_on(a: RunResult, b: RunResult) -> list[str]:
    """What holds for both is said once, and the rest with its run's name."""
    ours, theirs = ([*scope(run), *inheritance(run), *cautions(run), *limits(run)] for run in (a, b))
    notes = [note for note in ours if note in theirs]
    notes += [f"{a.label}: {note}" for note in ours if note not in theirs]
    return notes + [f"{b.label}: {note}" for note in theirs if note not in ours]


def compare(a: RunResult, b: RunResult, shared: bool = False) -> Json:
    """B minus A, for runs as `read_run` gives them. Actions and dollars are means for an episode."""
    check_comparable(a, b, shared)
    a, b, left_out = on_equal_terms(a, b)
    complete = a.complete and b.complete
    planned = max(len(a.episodes), len(b.episodes))
    bases = {"a": run_entry(a)["usd_basis"], "b": run_entry(b)["usd_basis"]}
    notes = notes_on(a, b)
    a, b = finished_pairs(a, b)
    if not complete:
        episodes = count(planned, "episode")
        notes.append(f"Incomplete: this covers the {len(a.episodes)} of {episodes} that both have finished.")
    if a.games < MIN_GAMES:
        notes.append(f"Too few games for an interval, which needs {MIN_GAMES}.")
    parted = partings(a, b)
    games = game_rows(a, b, parted)
    unfair = unequal_starts(a, b, parted)
    return {
        "a": a.label,
        "b": b.label,
        "benchmark": a.record.benchmark,
        "metric": a.benchmark.metric,
        "complete": complete,
        "unfair": unfair,
        "games": a.games,
        "left_out": left_out,
        "score": difference(a, b, a.task_score, a.benchmark.mean),
        "actions": difference(a, b, lambda repeats: fmean(e.totals.actions for e in repeats), "arithmetic"),
        "usd": cost_difference(a, b, bases),
        "usd_basis": bases,
        "won": [game for game, row in games.items() if row["b"] - row["a"] > TIE],
        "lost": [game for game, row in games.items() if row["a"] - row["b"] > TIE],
        "tied": [game for game, row in games.items() if abs(row["b"] - row["a"]) <= TIE],
        "by_game": games,
        "partings": parted,
        "config": {key: {"a": pair[0], "b": pair[1]} for key, pair in differences(a, b).items()},
        "notes": [*unfair, *notes],
    }
