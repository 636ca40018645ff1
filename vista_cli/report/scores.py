"""The scores of runs and episodes. Each field is a key of `scores.json`, a column of the CSV and one of `api.load`."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from vista_cli.config.limits import LIMITS
from vista_cli.config.parts import PLAYERS
from vista_cli.data import Json, total
from vista_cli.environments.base import Published
from vista_cli.environments.registry import BUILT_IN, get_benchmark
from vista_cli.errors import UserError
from vista_cli.files import write_atomic
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.notes import notes
from vista_cli.report.run_result import RunResult, find_folders, read_run
from vista_cli.report.scoring import save_scoring, turns_key
from vista_cli.report.statistics import aggregate, interval
from vista_cli.results.layout import RECORD
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.results.totals import NO_USAGE, USAGE_FIELDS, Basis, Totals, Usage
from vista_cli.stops import FINAL_ENDS

SCORES = "scores.json"
TOKEN_KINDS = ("input", "cache_read", "cache_write", "output")


@dataclass(frozen=True, kw_only=True)
class EpisodeScore:
    details: Json  # the benchmark's own figures, which become keys too
    game: str
    task: str | None  # None where the game has only one
    repeat: int
    score: float | None
    actions: int
    end: str
    model_calls: int | None
    usd: float | None
    folder: str
    tokens: Usage | None
    looks: dict[str, int]
    looks_beyond_context: int | None
    handoffs: int
    mistakes: int
    seconds: float
    redone: int
    inherited_actions: int
    # These three are given only while it is not final.
    score_so_far: float | None
    cause: str | None
    damaged: bool

    def as_json(self) -> Json:
        entry = self.details | vars(self) | {"tokens": tokens_json(self.tokens)}
        left_out = ("details", "score_so_far", "cause", "damaged") if self.end in FINAL_ENDS else ("details",)
        for key in left_out:
            del entry[key]
        return entry


@dataclass(frozen=True, kw_only=True)
class RunScore:
    name: str
    arm: str | None
    benchmark: str
    metric: str
    score: float | None
    at: dict[str, float] | None
    complete: bool
    interval: tuple[float, float] | None
    lower_bound: float | None
    missing: int
    games: int
    games_in_benchmark: int
    provider: str
    model: str | None
    preset: str
    clock: str | None
    protocol: str | None
    first_encounter: bool
    files: dict[str, str]
    versions: dict[str, str]
    actions: int
    baseline: str | None
    baseline_actions: int | None
    model_calls: int | None
    tokens: Usage | None
    cache_rate: float | None
    usd: float | None
    usd_basis: Basis
    usd_unbilled: float | None
    usd_estimated: float | None
    usd_discarded: float | None
    usd_inherited: float | None
    inherited_actions: int
    redone: int
    tools: dict[str, int]
    tool_errors: dict[str, int]
    looks: dict[str, int]
    looks_beyond_context: int | None
    ends: dict[str, int]
    breakdown: Json
    published: list[Published]
    departures: list[str]
    notes: list[str]
    episodes: list[EpisodeScore]

    @property
    def label(self) -> str:
        return f"{self.name}/{self.arm}" if self.arm else self.name

    def as_json(self) -> Json:
        return vars(self) | {
            "tokens": tokens_json(self.tokens),
            "published": [asdict(figure) for figure in self.published],
            "episodes": [episode.as_json() for episode in self.episodes],
        }


def tokens_json(usage: Usage | None) -> Json:
    return {kind: usage and getattr(usage, kind) for kind in TOKEN_KINDS}


def score_episode(episode: EpisodeResult) -> EpisodeScore:
    task, totals = episode.task, episode.totals
    return EpisodeScore(
        details=episode.outcome.details,
        game=task.game,
        task=None if task.id == task.game else task.id,
        repeat=episode.repeat,
        score=episode.outcome.score if episode.final else None,
        actions=totals.actions,
        end=episode.end,
        model_calls=episode.model_calls,
        usd=episode.charge.usd,
        folder=episode.folder.name,
        tokens=episode.usage,
        looks=episode.looks,
        looks_beyond_context=episode.looks_beyond_context,
        handoffs=totals.handoffs,
        mistakes=totals.mistakes,
        seconds=totals.seconds,
        redone=len(episode.attempts),
        inherited_actions=totals.inherited.actions if totals.inherited else 0,
        score_so_far=None if episode.final else episode.outcome.score,
        cause=episode.cause,
        damaged=episode.damaged,
    )


def score_run(run: RunResult) -> RunScore:
    record, config, scoring, complete = run.record, run.config, run.scoring, run.complete
    episodes = [score_episode(episode) for episode in run.episodes]
    by_game = list((run.by_game(run.task_score) or {}).values())
    score = aggregate(by_game, scoring.mean) if by_game else None
    usages = [episode.tokens for episode in episodes]
    usage = sum_of_usage([each for each in usages if each]) if all(usages) else None
    baselines = [episode.outcome.baselines for episode in run.episodes]
    published = scoring.published if scoring.published and is_like_a_published_run(run) else []
    versions = {name: ", ".join(values) for name, values in run.versions.items()}
    if clients := run.counts(lambda totals: totals.clients):
        versions[config.model.provider] = ", ".join(clients)

    def part_of_the_cost(part: Callable[[Totals], float]) -> float | None:
        return run.total(part) if run.charge.known else None

    return RunScore(
        name=record.name,
        arm=record.arm,
        benchmark=record.benchmark,
        metric=scoring.metric,
        score=score if complete else None,
        at=run.allowance.as_json() if run.allowance else None,
        complete=complete,
        interval=interval(by_game, scoring.mean) if by_game and complete else None,
        lower_bound=None if complete else score,
        missing=sum(not episode.final for episode in run.episodes),
        games=run.games,
        games_in_benchmark=record.games,
        provider=config.model.provider,
        model=config.model.name,
        preset=config.agent.preset,
        clock=config.clock if scoring.clocked else None,
        protocol=scoring.protocol,
        first_encounter=config.agent.guides is None,
        files=record.own_files,
        versions=versions,
        actions=sum(episode.actions for episode in episodes),
        baseline=scoring.baseline if all(baselines) else None,
        baseline_actions=sum(sum(levels or ()) for levels in baselines) if all(baselines) else None,
        model_calls=total(episode.model_calls for episode in episodes),
        tokens=usage,
        cache_rate=usage.cache_read / usage.input if usage and usage.input else None,
        usd=run.charge.usd,
        usd_basis=run.usd_basis,
        usd_unbilled=part_of_the_cost(lambda totals: totals.usd_unbilled),
        usd_estimated=part_of_the_cost(lambda totals: totals.usd_estimated),
        usd_discarded=part_of_the_cost(lambda totals: totals.usd_discarded),
        usd_inherited=total(each.totals.inherited.usd for each in run.episodes if each.totals.inherited),
        inherited_actions=sum(episode.inherited_actions for episode in episodes),
        redone=sum(episode.redone for episode in episodes),
        tools=dict(run.counts(lambda totals: totals.tools).most_common()),
        tool_errors=run.tool_errors,
        looks=run.looks,
        looks_beyond_context=run.looks_beyond_context,
        ends=dict(Counter(episode.end for episode in episodes).most_common()),
        breakdown=run.scorer.breakdown([(episode.task, episode.outcome) for episode in run.episodes]),
        published=published,
        departures=scoring.departures if published else [],
        notes=notes(run),
        episodes=episodes,
    )


def sum_of_usage(usages: Sequence[Usage]) -> Usage:
    return Usage(**{name: sum(getattr(usage, name) for usage in usages) for name in USAGE_FIELDS})


def is_like_a_published_run(run: RunResult) -> bool:
    """Finished, by a model that met each game afresh and played all of it, with the benchmark's full allowance."""
    provider, limits = run.config.model.provider, run.config.limits
    if run.allowance:
        return False
    if provider in PLAYERS:
        by_a_script = PLAYERS[provider].script
    else:
        by_a_script = all(episode.usage == NO_USAGE and episode.charge.usd == 0 for episode in run.episodes)
    if by_a_script or not run.complete or run.config.agent.guides or any(e.totals.inherited for e in run.episodes):
        return False
    if limits.actions not in (None, run.scoring.actions) or limits.level_cutoff not in (None, run.scoring.level_cutoff):
        return False
    ends = {episode.end for episode in run.episodes}
    return not any(limit.is_chosen(limits) or limit.end in ends for limit in LIMITS if limit.key != "actions")


def scores_json(runs: Sequence[RunScore], problems: Sequence[str] = ()) -> Json:
    return {"runs": [run.as_json() for run in runs]} | ({"problems": list(problems)} if problems else {})


def as_json(data: Json) -> str:
    return json.dumps(data, indent=1) + "\n"


def save_scores(folder: Path, stored: StoredEpisodes) -> list[RunResult]:
    """Write `scores.json` for a run and for each of its arms. Gives the arms, as `read_run` does."""
    runs, problems = [], []
    for arm in find_folders([folder]):
        try:
            runs.append(read_run(arm, playing=stored))
        except (UserError, OSError) as error:
            problems.append(str(error))
    entries = [score_run(run.as_scored()).as_json() for run in runs]
    write_atomic(folder / SCORES, as_json({"runs": entries} | ({"problems": problems} if problems else {})).encode())
    for run, entry in zip(runs, entries, strict=True):
        if run.folder != folder and run.record.arm:
            write_atomic(run.folder / SCORES, as_json({"runs": [entry]}).encode())
        if run.record.benchmark not in BUILT_IN and (run.folder / RECORD).is_file():
            unfinished = [episode for episode in run.episodes if not episode.final and not episode.damaged]
            so_far = {turns_key(each.task, stored[each.folder].tally.turns): each.outcome for each in unfinished}
            played = [(episode.task, episode.outcome) for episode in run.episodes]
            save_scoring(run.folder, get_benchmark(run.record.benchmark), played, so_far)
    return runs
