"""The runs under a folder, with their scores and comparisons, as the overview shows them."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vista_cli.data import Json, total
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.report.compare import compare
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult, find_folders, in_config_order, read_run
from vista_cli.report.scores import score_run, scores_json
from vista_cli.report.statistics import aggregate
from vista_cli.results.layout import RECORD, earlier_attempts
from vista_cli.results.log import LOG
from vista_cli.results.pictures import OUTSIDE, confined
from vista_cli.results.totals import Totals


class Overview:
    """The data of the first page, and which episodes may be opened from it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.folders: dict[str, Path] = {}  # of the episodes that may be opened, by key
        runs, problems = self._read()
        self.runs = {self._key(run.folder): run for run in runs}
        scored = [run.as_scored() for run in runs]
        scores = scores_json([score_run(run) for run in scored])
        for run, entry in zip(scored, scores["runs"], strict=True):
            entry |= {"label": run.label, "path": self._name(run.folder), "key": self._key(run.folder)}
            entry["by_game"] = by_game(run)
            for episode, row in zip(run.episodes, entry["episodes"], strict=True):
                row |= self._address(episode)
        self.data: Json = scores | {
            "title": root.name,
            "comparisons": self._comparisons(usual_pairs(runs)),
            "problems": [problem.replace(f"{root.parent}{os.sep}", "") for problem in problems],
        }

    def against(self, key: str) -> Json:
        """Every other run against this one."""
        baseline = self.runs[key]
        return {"comparisons": self._comparisons([(baseline, run) for run in self.runs.values()])}

    def _comparisons(self, pairs: list[tuple[RunResult, RunResult]]) -> list[Json]:
        found = []
        for a, b in pairs:
            if a is not b:
                with suppress(UserError):  # not comparable: `vista compare` says why
                    found.append(
                        compare(a, b, shared=True).as_json() | {"keys": [self._key(a.folder), self._key(b.folder)]}
                    )
        return found

    def _read(self) -> tuple[list[RunResult], list[str]]:
        runs, problems = [], []
        for folder in find_folders([self._root], follow_links=False):
            try:
                if os.path.islink(folder / RECORD) or os.path.islink(folder / LOG):
                    raise UserError(f"{folder} was not read: {OUTSIDE}.")
                run = read_run(folder)
                runs.append(replace(run, episodes=[self._vetted(run, episode) for episode in run.episodes]))
            except (UserError, OSError) as error:
                problems.append(str(error))
        if not runs:
            raise UserError("\n".join(problems))
        return in_config_order(runs), problems

    def _vetted(self, run: RunResult, episode: EpisodeResult) -> EpisodeResult:
        """The episode, less whatever of it was read from outside the root."""
        if confined(episode.folder / LOG, self._root):
            self.folders[self._key(episode.folder)] = episode.folder
            if episode.attempts and not all(
                confined(old / LOG, self._root) for old in earlier_attempts(episode.folder)
            ):
                return replace(episode, attempts=())
            return episode
        return EpisodeResult(
            folder=run.folder / episode.folder.name,
            task=episode.task,
            repeat=episode.repeat,
            end="error",
            outcome=run.scorer.outcome(episode.task, []),
            totals=Totals(),
            cause=f"not read: {OUTSIDE}",
            damaged=True,
        )

    def _name(self, folder: Path) -> str:
        return folder.name if folder == self._root else "/".join(folder.parts[len(self._root.parts) :])

    def _key(self, folder: Path) -> str:
        """Stands for the folder in addresses, so that no name needs escaping and none can be a path."""
        return digest(os.fsencode(self._name(folder)))

    def _address(self, episode: EpisodeResult) -> Json:
        key = self._key(episode.folder)
        address = {"path": self._name(episode.folder), "key": key if key in self.folders else None}
        return address | {"last_active": last_active(episode), "played": episode.totals.frames > 0}


def last_active(episode: EpisodeResult) -> float | None:
    """A log with no end may be in play or may have been killed. All that is known is when it last grew."""
    if episode.end == "running":
        with suppress(OSError):
            return os.stat(episode.folder / LOG).st_mtime
    return None


def by_game(run: RunResult) -> dict[str, Json]:
    """Each game's score so far, and the means of its episodes that have been played. One with none has no figures."""
    games: dict[str, list[list[EpisodeResult]]] = {}
    for repeats in run.by_task().values():
        games.setdefault(repeats[0].task.game, []).append(repeats)
    figures = {}
    for game, tasks in games.items():
        scores = [score for repeats in tasks if (score := run.task_score(repeats)) is not None]
        planned = [episode for repeats in tasks for episode in repeats]
        episodes = [episode for episode in planned if episode.totals.frames]
        figures[game] = {
            "score": aggregate([scores], run.scoring.mean) if episodes and len(scores) == len(tasks) else None,
            "played": bool(episodes),
            "complete": all(episode.final for episode in planned),
            "usd": mean([episode.charge.usd for episode in episodes]),
            "model_calls": mean([episode.model_calls for episode in episodes]),
        }
    return figures


def mean(amounts: list[float | None]) -> float | None:
    whole = total(amounts)
    return None if whole is None or not amounts else whole / len(amounts)


def usual_pairs(runs: list[RunResult]) -> list[tuple[RunResult, RunResult]]:
    """Each arm against the first of its run. Two runs by themselves are compared too."""
    first: dict[Path, RunResult] = {}
    return [(first.setdefault(run.folder.parent, run), run) for run in runs if run.record.arm or len(runs) == 2]
