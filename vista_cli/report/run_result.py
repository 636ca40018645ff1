"""Finding the runs under a path, and reading each one's episodes."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vista_cli.config.stored import shown_config
from vista_cli.environments.base import Benchmark, select
from vista_cli.environments.registry import BUILT_IN, get_benchmark
from vista_cli.errors import UserError
from vista_cli.report import rubric
from vista_cli.report.episode_result import EpisodeResult, read_episode, tally_of
from vista_cli.report.recorded_scoring import benchmark_for_reports, save_scoring, turns_key
from vista_cli.report.recording_notes import recording_notes
from vista_cli.report.statistics import aggregate
from vista_cli.results.events import Start
from vista_cli.results.layout import RECORD, REDONE, broken_link, episode_name, walk
from vista_cli.results.log import LOG, DamagedLog, read_start
from vista_cli.results.record import RunRecord, read_record
from vista_cli.terminal import listed


@dataclass(frozen=True)
class RunResult:
    """A run without arms, one arm of a run, or an episode by itself."""

    folder: Path
    record: RunRecord
    benchmark: Benchmark
    episodes: list[EpisodeResult]

    @property
    def label(self) -> str:
        return f"{self.record.name}/{self.record.arm}" if self.record.arm else self.record.name

    @property
    def complete(self) -> bool:
        return all(episode.final for episode in self.episodes)

    @property
    def games(self) -> int:
        return len({episode.task.game for episode in self.episodes})

    @property
    def versions(self) -> dict[str, str]:
        """Each with every value that has played a part, in episodes that were copied in too."""
        found = {name: dict.fromkeys(text.split(", ")) for name, text in self.record.versions.items()}
        for episode in self.episodes:
            for name, version in episode.versions.items():
                found.setdefault(name, {})[version] = None
        return {name: ", ".join(values) for name, values in found.items()}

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
        return self.benchmark.task_score(repeats[0].task, [episode.outcome for episode in repeats])

    def score_so_far(self) -> float | None:
        games = self.by_game(self.task_score)
        return aggregate(list(games.values()), self.benchmark.mean) if games else None

    def only(self, tasks: Collection[str]) -> "RunResult":
        """As if it had planned only these tasks, with a note that it planned more."""
        kept = [task for task in self.record.tasks if task.id in tasks]
        planned = len(self.record.tasks)
        if len(kept) == planned:
            return self
        dropped = [task.id for task in self.record.tasks if task.id not in tasks]
        note = f"Chosen after the run: {len(kept)} of the {planned} tasks that it planned, without {listed(dropped)}."
        return replace(
            self,
            record=replace(self.record, tasks=kept, left_out=0),
            benchmark=rubric.noted(self.benchmark, note),
            episodes=[episode for episode in self.episodes if episode.task.id in tasks],
        )

    def as_scored(self, unscored: Sequence[str] | None = None) -> "RunResult":
        """With the share of levels completed as its metric, if any task has no score: its own, or `unscored`."""
        if unscored is None:
            unscored = rubric.without_baselines(self.episodes)
        benchmark = rubric.noted(self.benchmark, *recording_notes(self.record, self.episodes))
        if not unscored:
            return replace(self, benchmark=benchmark)
        episodes = [rubric.with_level_share(episode, benchmark.metric) for episode in self.episodes]
        return replace(self, benchmark=rubric.by_levels(benchmark, unscored), episodes=episodes)


def read_runs(
    paths: Iterable[Path], verify: bool = False, games: Sequence[str] | None = None
) -> tuple[list[RunResult], list[str]]:
    """The runs under the paths as they are scored, and a message for each that could not be read."""
    runs, problems = [], []
    for folder in find_folders(paths):
        try:
            runs.append(with_games(read_run(folder, verify), games).as_scored())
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
        folders = [folder for folder in walk(root, follow_links) if REDONE not in folder.parts[len(root.parts) :]]
        runs = {folder for folder in folders if (folder / RECORD).is_file()}
        if not folders:
            raise UserError(f"{path} holds no results.")
        for folder in folders:
            if folder in runs or folder.parent not in runs:
                found.setdefault(Path(os.path.realpath(folder)), folder)
    return list(found.values())


def read_run(folder: Path, verify: bool = False, playing: bool = False) -> RunResult:
    """Only a command that is `playing` the run loads a plug-in benchmark."""
    if problem := broken_link(folder):
        raise UserError(f"{problem}.")
    if (folder / RECORD).is_file():
        record = read_record(folder)
        planned = [(folder / episode_name(task.id, repeat), task, repeat) for task, repeat in record.episodes()]
    else:
        start = require_start(folder)
        record = RunRecord(
            name=start.run,
            arm=start.arm,
            benchmark=start.benchmark,
            config=start.config,
            versions=start.versions,
            games=start.games,
            repeats=1,
            tasks=[start.task],
            inputs={start.task.id: start.inputs},
        )
        planned = [(folder, start.task, start.repeat)]
    run = folder if (folder / RECORD).is_file() else folder.parent
    benchmark = get_benchmark(record.benchmark) if playing else benchmark_for_reports(record.benchmark, run)
    record = replace(record, config=shown_config(record.config))
    episodes = [read_episode(path, record, benchmark, task, repeat, verify) for path, task, repeat in planned]
    return RunResult(folder, record, benchmark, episodes)


def record_plugin_scoring(folder: Path) -> None:
    if read_record(folder).benchmark in BUILT_IN:
        return
    run = read_run(folder, playing=True)
    unfinished = [episode for episode in run.episodes if not episode.final and not episode.damaged]
    so_far = {turns_key(episode.task, tally_of(episode.folder).turns): episode.outcome for episode in unfinished}
    save_scoring(folder, run.benchmark, [(episode.task, episode.outcome) for episode in run.episodes], so_far)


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
