"""Finding the runs under a path, and reading each one's episodes."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vista_cli.config.parts import CLIENTS, OUTSIDE_CLIENT
from vista_cli.config.schema import Config
from vista_cli.config.stored import read_config
from vista_cli.data import total
from vista_cli.environments.base import Outcome, mean_score, select
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError
from vista_cli.report.allowance import Allowance
from vista_cli.report.episode_result import EpisodeResult, episode_result
from vista_cli.report.scoring import LEVEL_SHARE, Scorer, Scoring, level_share, scorer_for_reports, scoring_of
from vista_cli.report.statistics import aggregate
from vista_cli.results import migrations
from vista_cli.results.events import Start
from vista_cli.results.layout import RECORD, REDONE, broken_link, earlier_attempts, episode_name, walk
from vista_cli.results.log import LOG, DamagedLog, read_start
from vista_cli.results.looks import LOOK_KINDS
from vista_cli.results.record import RunRecord, read_record
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.results.totals import UNKNOWN, Basis, Charge, Totals
from vista_cli.terminal import listed


@dataclass(frozen=True)
class RunResult:
    """A run without arms, one arm of a run, or an episode by itself."""

    folder: Path
    record: RunRecord
    config: Config  # the record's, with the user's files named without their folders
    scorer: Scorer
    episodes: list[EpisodeResult]
    left_out: tuple[str, ...] = ()  # tasks that it planned, and that the reader has chosen to leave out
    without_baselines: tuple[str, ...] = ()  # tasks on whose account every game is scored by its share of levels
    allowance: Allowance | None = None  # at which the reader has chosen to stop each episode
    replay: str | None = None  # what playing its actions again has shown

    @cached_property
    def scoring(self) -> Scoring:
        scoring = scoring_of(self.scorer, self.record.tasks)
        return (
            replace(scoring, metric=LEVEL_SHARE, mean="arithmetic", published=[]) if self.without_baselines else scoring
        )

    @property
    def label(self) -> str:
        return f"{self.record.name}/{self.record.arm}" if self.record.arm else self.record.name

    @property
    def complete(self) -> bool:
        return all(episode.final for episode in self.episodes)

    @property
    def games(self) -> int:
        return len({episode.task.game for episode in self.episodes})

    @cached_property
    def charge(self) -> Charge:
        charges = [episode.charge for episode in self.episodes]
        amount, covered = sum(each.amount for each in charges), sum(each.totals.usd_unbilled for each in self.episodes)
        return Charge(amount, covered, all(each.known for each in charges))

    @property
    def usd_basis(self) -> Basis:
        model = self.config.model
        return self.charge.basis(on_a_subscription=model.provider in CLIENTS and not model.api_key_env)

    @cached_property
    def versions(self) -> dict[str, list[str]]:
        """Each with every value that has played a part, in episodes that were copied in too."""
        found = {name: dict.fromkeys(values) for name, values in self.record.versions.items()}
        for episode in self.episodes:
            for name, version in episode.start.versions.items() if episode.start else ():
                found.setdefault(name, {})[version] = None
        return {name: list(values) for name, values in found.items()}

    def total[N: (int, float)](self, amount: Callable[[Totals], N]) -> N:
        return sum(amount(episode.totals) for episode in self.episodes)

    def counts(self, by_name: Callable[[Totals], dict[str, int]]) -> Counter[str]:
        found: Counter[str] = Counter()
        for episode in self.episodes:
            if counts := by_name(episode.totals):
                found.update(counts)
        return found

    @property
    def looks(self) -> dict[str, int]:
        counts = self.counts(lambda totals: totals.looks)
        return {kind: counts[kind] for kind in LOOK_KINDS}

    @property
    def looks_beyond_context(self) -> int | None:
        return total(episode.looks_beyond_context for episode in self.episodes)

    @property
    def tool_errors(self) -> dict[str, int]:
        return dict(self.counts(lambda totals: totals.tool_errors).most_common())

    def by_task(self) -> dict[str, list[EpisodeResult]]:
        tasks = defaultdict(list)
        for episode in self.episodes:
            tasks[episode.task.id].append(episode)
        return dict(tasks)

    def by_game(self, value: Callable[[list[EpisodeResult]], float | None]) -> dict[str, list[float]] | None:
        """A value for each task, from its repeats, grouped by game. None if any task has no value."""
        games = defaultdict(list)
        for repeats in self.by_task().values():
            if (found := value(repeats)) is None:
                return None
            games[repeats[0].task.game].append(found)
        return dict(sorted(games.items()))

    def task_score(self, repeats: list[EpisodeResult]) -> float | None:
        outcomes = [episode.outcome for episode in repeats]
        return mean_score(outcomes) if self.without_baselines else self.scorer.task_score(repeats[0].task, outcomes)

    def score_so_far(self) -> float | None:
        games = self.by_game(self.task_score)
        return aggregate(list(games.values()), self.scoring.mean) if games else None

    def only(self, tasks: Collection[str]) -> "RunResult":
        """As if it had planned only these tasks."""
        left_out = tuple(task.id for task in self.record.tasks if task.id not in tasks)
        if not left_out:
            return self
        record = replace(self.record, tasks=[task for task in self.record.tasks if task.id in tasks], left_out=0)
        episodes = [episode for episode in self.episodes if episode.task.id in tasks]
        return replace(self, record=record, episodes=episodes, left_out=left_out)

    def as_scored(self, together_with: Sequence["RunResult"] = ()) -> "RunResult":
        """With the share of levels completed as its metric, if any task has no score and levels can stand in.

        Runs that are scored `together_with` each other get one metric.
        """
        episodes = [episode for run in together_with or [self] for episode in run.episodes]
        unscored = tuple(dict.fromkeys(episode.task.id for episode in episodes if episode.outcome.score is None))
        if not unscored or any(episode.outcome.levels is None for episode in episodes):
            return self
        by_levels = [with_level_share(episode, self.scorer.metric) for episode in self.episodes]
        return replace(self, episodes=by_levels, without_baselines=unscored)


def with_level_share(episode: EpisodeResult, metric: str) -> EpisodeResult:
    """The benchmark's own score moves into the details, under its metric's name."""
    own = {metric: episode.outcome.score if episode.final else None}
    return replace(episode, outcome=Outcome(level_share(episode.outcome), episode.outcome.details | own))


def read_runs(
    paths: Iterable[Path], verify: bool = False, games: Sequence[str] | None = None
) -> tuple[list[RunResult], list[str]]:
    """The runs under the paths, and a message for each that could not be read."""
    runs, problems = [], []
    for folder in find_folders(paths):
        try:
            runs.append(with_games(read_run(folder, verify), games))
        except (UserError, OSError) as error:
            problems.append(str(error))
    if not runs:
        raise UserError("\n".join(problems))
    return runs, problems


def with_games(run: RunResult, games: Sequence[str] | None) -> RunResult:
    """A run that lacks one of the games is refused: its score would be over another set."""
    try:
        return run.only(set(select({task.id: [task.game] for task in run.record.tasks}, games)))
    except UserError as error:
        raise UserError(f"{run.folder}: --{error}") from None


def in_config_order(runs: Sequence[RunResult]) -> list[RunResult]:
    """The arms of each run in the order of its config. Those that no record lists follow, by name."""
    families: dict[Path, list[RunResult]] = {}
    for run in runs:
        families.setdefault(run.folder.parent if run.record.arm else run.folder, []).append(run)
    ordered = []
    for family in families.values():
        # A finished arm keeps its record when more are added, so the longest list is the latest.
        waiting = list(family)
        for arm in max((run.record.arms for run in family), key=len):
            ordered += [run for run in waiting if run.record.arm == arm]
            waiting = [run for run in waiting if run.record.arm != arm]
        ordered += waiting
    return ordered


def find_folders(paths: Iterable[Path], follow_links: bool = True) -> list[Path]:
    """Each run, and each episode that is not inside one of those."""
    found: dict[Path, Path] = {}
    for path in (path.expanduser() for path in paths):
        root = path.parent if path.is_file() else path
        if not root.is_dir():
            raise UserError(f"{path}: there is no such folder.")
        folders = list(walk(root, follow_links, into_runs=False))
        if not folders:
            raise UserError(f"{path} holds no results.")
        for folder in folders:
            found.setdefault(Path(os.path.realpath(folder)), folder)
    return list(found.values())


def read_run(folder: Path, verify: bool = False, playing: StoredEpisodes | None = None) -> RunResult:
    """A command that is `playing` the run gives the logs that it has read. Only it loads a plug-in benchmark."""
    if problem := broken_link(folder):
        raise UserError(f"{problem}.")
    if (folder / RECORD).is_file():
        run, record = folder, read_record(folder)
        planned = [(folder / episode_name(task.id, repeat), task, repeat) for task, repeat in record.episodes()]
    else:
        start = require_start(folder)
        run, record, planned = folder.parent, record_of_episode(start), [(folder, start.task, start.repeat)]
    scorer = scorer_for_reports(record.benchmark, run) if playing is None else get_benchmark(record.benchmark)
    if playing is None:
        require_scorable(folder, record, scorer)
    stored, config = StoredEpisodes() if playing is None else playing, read_config(record.config)
    outside, any_redone = config.model.provider == OUTSIDE_CLIENT, os.path.isdir(run / REDONE)
    episodes = []
    for path, task, repeat in planned:
        attempts = (
            tuple(UNKNOWN if outside else stored[old].charge for old in earlier_attempts(path)) if any_redone else ()
        )
        episodes.append(
            episode_result(
                stored[path], record, scorer, task, repeat, outside=outside, attempts=attempts, verify=verify
            )
        )
    return RunResult(folder, record, config, scorer, episodes)


def require_scorable(folder: Path, record: RunRecord, scorer: Scorer) -> None:
    for task in record.tasks:
        try:
            scorer.outcome(task, [])
        except KeyError as missing:
            raise UserError(f"{folder} is damaged: its record of the task {task.id} lacks {missing}.") from None


def record_of_episode(start: Start) -> RunRecord:
    """For an episode that is scored by itself."""
    return RunRecord(
        name=start.run,
        arm=start.arm,
        benchmark=start.benchmark,
        config=start.config,
        versions={name: [version] for name, version in start.versions.items()},
        games=start.games,
        repeats=1,
        tasks=[start.task],
        inputs={start.task.id: migrations.inputs_of_episode(start, {})},
    )


def require_start(episode: Path) -> Start:
    try:
        start = read_start(episode)
    except DamagedLog as error:
        raise UserError(f"{episode} is damaged: {error}") from None
    if start is None:
        raise UserError(f"{episode} is not an episode: it has no {LOG}, or an empty one.")
    return start


def read_one_run(path: Path) -> RunResult:
    folders = [path] if (path / RECORD).is_file() else find_folders([path])
    if len(folders) > 1:
        raise UserError(f"{path} holds several runs or arms. Name one: {listed(folders)}.")
    return read_run(folders[0])
