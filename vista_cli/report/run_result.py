"""Finding the runs under a path, and reading each one's episodes."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from vista_cli.config.stored import shown_config
from vista_cli.environments.base import Benchmark
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError
from vista_cli.report.episode_result import EpisodeResult, read_episode
from vista_cli.results.events import Start
from vista_cli.results.layout import RECORD, REDONE, broken_link, episode_name, walk
from vista_cli.results.log import LOG, DamagedLog, read_start
from vista_cli.results.record import RunRecord, read_record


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


def read_runs(paths: Iterable[Path], verify: bool = False) -> tuple[list[RunResult], list[str]]:
    """The runs under the paths, and a message for each that could not be read."""
    runs, problems = [], []
    for folder in find_folders(paths):
        try:
            runs.append(read_run(folder, verify))
        except (UserError, OSError) as error:
            problems.append(str(error))
    if not runs:
        raise UserError("\n".join(problems))
    return runs, problems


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


def read_run(folder: Path, verify: bool = False) -> RunResult:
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
    benchmark = get_benchmark(record.benchmark)
    record = replace(record, config=shown_config(record.config))
    episodes = [read_episode(path, record, task, repeat, verify) for path, task, repeat in planned]
    return RunResult(folder, record, benchmark, episodes)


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
        raise UserError(f"{path} holds several runs or arms. Name one: {', '.join(map(str, folders[:8]))}.")
    return read_run(folders[0])
