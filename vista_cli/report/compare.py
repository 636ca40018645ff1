"""The paired difference between two runs or arms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from vista_cli.config.stored import shown_values
from vista_cli.data import Json, differing_keys, nest
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.report.divergence import Divergence, divergences
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.notes import notes_for_comparison
from vista_cli.report.run_result import RunResult
from vista_cli.report.statistics import MIN_GAMES, aggregate, interval
from vista_cli.results.totals import Basis, Inherited
from vista_cli.terminal import count, listed

IRRELEVANT = ("name", "games", "jobs", "executor", "assets", "limits.usd")
TIE = 1e-9


@dataclass(frozen=True)
class Difference:
    """One measure of both runs. Each part is None where it is not known."""

    a: float | None = None
    b: float | None = None
    difference: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class GameScores:
    a: float
    b: float
    divergence: Divergence | None  # of the pair of episodes that does most to explain the difference


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """B minus A. Actions and dollars are means for an episode."""

    a: str
    b: str
    benchmark: str
    metric: str
    at: dict[str, float] | None
    complete: bool
    unfair: list[str]  # why it is no fair test of the settings, if it is not
    games: int
    left_out: list[str]
    score: Difference
    actions: Difference
    usd: Difference
    usd_basis: dict[str, Basis]
    # These three are totals, for "a" and for "b".
    looks: dict[str, dict[str, int]]
    looks_beyond_context: dict[str, int | None]
    tool_errors: dict[str, dict[str, int]]
    won: list[str]
    lost: list[str]
    tied: list[str]
    by_game: dict[str, GameScores]
    partings: list[Divergence]
    config: dict[str, tuple[Any, Any]]  # each setting, file and version that differs
    notes: list[str]

    def as_json(self) -> Json:
        by_game = {
            game: {"a": row.a, "b": row.b, "parting": row.divergence and vars(row.divergence)}
            for game, row in self.by_game.items()
        }
        return vars(self) | {
            **{measure: vars(getattr(self, measure)) for measure in ("score", "actions", "usd")},
            "by_game": by_game,
            "partings": [vars(each) for each in self.partings],
            "config": {key: {"a": first, "b": second} for key, (first, second) in self.config.items()},
        }


def compare(a: RunResult, b: RunResult, shared: bool = False) -> Comparison:
    """Of runs as `read_run` gives them. With `shared`, they are compared on the tasks that both have."""
    check_comparable(a, b, shared)
    ours, theirs = ({task.id for task in run.record.tasks} for run in (a, b))
    both = (a.only(theirs), b.only(ours))
    a, b = (run.as_scored(together_with=both) for run in both)
    complete, planned = a.complete and b.complete, max(len(a.episodes), len(b.episodes))
    bases, notes = {"a": a.usd_basis, "b": b.usd_basis}, notes_on(a, b)
    if not complete:
        a, b = finished_pairs(a, b)
        episodes = count(planned, "episode")
        notes.append(f"Incomplete: this covers the {len(a.episodes)} of {episodes} that both have finished.")
    if a.games < MIN_GAMES:
        notes.append(f"Too few games for an interval, which needs {MIN_GAMES}.")
    parted = divergences(a, b)
    games, unfair = game_scores(a, b, parted), unequal_starts(a, b, parted)
    return Comparison(
        a=a.label,
        b=b.label,
        benchmark=a.record.benchmark,
        metric=a.scoring.metric,
        at=a.allowance.as_json() if a.allowance else None,
        complete=complete,
        unfair=unfair,
        games=a.games,
        left_out=sorted(ours ^ theirs),
        score=difference(a, b, a.task_score, a.scoring.mean),
        actions=difference(a, b, lambda repeats: fmean(episode.totals.actions for episode in repeats)),
        usd=cost_difference(a, b, bases),
        usd_basis=bases,
        looks={"a": a.looks, "b": b.looks},
        looks_beyond_context={"a": a.looks_beyond_context, "b": b.looks_beyond_context},
        tool_errors={"a": a.tool_errors, "b": b.tool_errors},
        won=[game for game, row in games.items() if row.b - row.a > TIE],
        lost=[game for game, row in games.items() if row.a - row.b > TIE],
        tied=[game for game, row in games.items() if abs(row.b - row.a) <= TIE],
        by_game=games,
        partings=parted,
        config=differences(a, b),
        notes=[*unfair, *notes],
    )


def check_comparable(a: RunResult, b: RunResult, shared: bool) -> None:
    ours, theirs = ({task.id: task.version for task in run.record.tasks} for run in (a, b))
    unshared = sorted(ours.keys() ^ theirs.keys())
    reasons = []
    if a.record.benchmark != b.record.benchmark:
        reasons.append(f"they are of different benchmarks, {a.record.benchmark} and {b.record.benchmark}")
    elif a.scoring.protocol and b.scoring.protocol and a.scoring.protocol != b.scoring.protocol:
        reasons.append(f"they were played under different protocols, {a.scoring.protocol} and {b.scoring.protocol}")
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


def notes_on(a: RunResult, b: RunResult) -> list[str]:
    """What holds for both is said once, and the rest with its run's name."""
    ours, theirs = notes_for_comparison(a), notes_for_comparison(b)
    notes = [note for note in ours if note in theirs]
    notes += [f"{a.label}: {note}" for note in ours if note not in theirs]
    return notes + [f"{b.label}: {note}" for note in theirs if note not in ours]


def finished_pairs(a: RunResult, b: RunResult) -> tuple[RunResult, RunResult]:
    """Each with only the episodes that both have finished."""
    ours, theirs = ({(e.task.id, e.repeat) for e in run.episodes if e.final} for run in (a, b))
    both = ours & theirs
    first, second = (
        replace(run, episodes=[e for e in run.episodes if (e.task.id, e.repeat) in both]) for run in (a, b)
    )
    return first, second


def difference(
    a: RunResult, b: RunResult, value: Callable[[list[EpisodeResult]], float | None], mean: str = "arithmetic"
) -> Difference:
    before, after = a.by_game(value), b.by_game(value)
    if not before or not after:
        return Difference()
    ours, theirs = list(before.values()), list(after.values())
    first, second = aggregate(ours, mean), aggregate(theirs, mean)
    return Difference(first, second, second - first, interval(theirs, mean, minus=ours))


def cost_difference(a: RunResult, b: RunResult, bases: dict[str, Basis]) -> Difference:
    found = difference(a, b, lambda repeats: fmean(episode.own_charge.amount for episode in repeats))
    if "unknown" not in bases.values():
        return found
    return Difference(None if bases["a"] == "unknown" else found.a, None if bases["b"] == "unknown" else found.b)


def game_scores(a: RunResult, b: RunResult, parted: list[Divergence]) -> dict[str, GameScores]:
    before, after = a.by_game(a.task_score) or {}, b.by_game(b.task_score) or {}
    candidates: dict[str, list[Divergence]] = {}
    for each in parted:
        candidates.setdefault(each.game, []).append(each)
    rows = {}
    for game in (game for game in before if game in after):
        first, second = (aggregate([scores[game]], a.scoring.mean) for scores in (before, after))
        pairs = candidates.get(game, [])
        same_winner = [each for each in pairs if each.difference * (second - first) > 0]
        rows[game] = GameScores(first, second, next(iter(same_winner or pairs), None))
    return rows


def differences(a: RunResult, b: RunResult) -> dict[str, tuple[Any, Any]]:
    settings = [nest(shown_values(run.record.config)) for run in (a, b)]
    versions = [{f"version of {name}": ", ".join(values) for name, values in run.versions.items()} for run in (a, b)]
    keys = differing_keys(settings[0], settings[1]) | differing_keys(a.record.own_files, b.record.own_files)
    keys |= differing_keys(versions[0], versions[1])
    for name, key in (("trace", "model.traces"), ("guide", "agent.guides")):
        ours, theirs = ([run.record.inputs.get(task.id, {}).get(name) for task in a.record.tasks] for run in (a, b))
        if key not in keys and ours != theirs:  # one path, whose content has changed
            keys[f"{key} content"] = (digest(repr(ours).encode()), digest(repr(theirs).encode()))
    return {key: pair for key, pair in keys.items() if key not in IRRELEVANT}


def unequal_starts(a: RunResult, b: RunResult, parted: list[Divergence]) -> list[str]:
    """Why two branches from one place are no fair test of their settings, as separate runs may not be."""
    if not a.config.branch.source or a.config.branch.source != b.config.branch.source:
        return []
    theirs = {(episode.task.id, episode.repeat): episode for episode in b.episodes}
    turns = {(each.task, each.repeat): each.turn for each in parted}
    reasons: dict[str, list[str]] = {}
    for first in a.episodes:
        key = (first.task.id, first.repeat)
        if key not in theirs or not (first.start and theirs[key].start):
            continue
        ours, other = (episode.totals.inherited or Inherited() for episode in (first, theirs[key]))
        guides = {run.record.inputs.get(first.task.id, {}).get("guide") for run in (a, b)}
        own_sources = ours.is_from_arm(a.record.arm) and other.is_from_arm(b.record.arm)
        if own_sources:
            apart = ours.player != other.player and a.config.model == b.config.model
        else:
            apart = ours.actions != other.actions or 0 < (turns.get(key) or 0) <= ours.actions
        if apart and a.config.branch != b.config.branch:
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
