"""How a run is scored: by its benchmark's metric or, where games have no baselines, by its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, cast

from vista_cli.environments.base import Benchmark, Outcome, Published, Task
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.terminal import listed

LEVEL_SHARE = "share_of_levels_completed"


@dataclass(frozen=True)
class Noted:
    """A benchmark, with more that a reader of one run must know."""

    benchmark: Benchmark
    notes: tuple[str, ...]

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("benchmark"), name)

    def cautions(self, tasks: Sequence[Task]) -> Sequence[str]:
        return [*self.benchmark.cautions(tasks), *self.notes]


class ByLevels(Noted):
    """A benchmark whose metric is the share of levels completed."""

    metric = LEVEL_SHARE
    mean = "arithmetic"

    def task_score(self, task: Task, repeats: Sequence[Outcome]) -> float:
        return fmean(level_share(outcome) for outcome in repeats)

    def published(self, tasks: Sequence[Task]) -> Sequence[Published]:
        return ()


def noted(benchmark: Benchmark, *notes: str) -> Benchmark:
    return cast(Benchmark, Noted(benchmark, notes)) if notes else benchmark


def by_levels(benchmark: Benchmark, unscored: Sequence[str]) -> Benchmark:
    note = (
        f"No {benchmark.metric}: there is no baseline for each level of {listed(unscored)}. "
        "Every game is scored by the share of its levels completed, from 0 to 100."
    )
    return cast(Benchmark, ByLevels(benchmark, (note,)))


def without_baselines(episodes: Sequence[EpisodeResult]) -> list[str]:
    """The tasks that have no score, provided that levels can stand in for it in every episode."""
    if any(episode.outcome.levels is None for episode in episodes):
        return []
    return list(dict.fromkeys(episode.task.id for episode in episodes if episode.outcome.score is None))


def level_share(outcome: Outcome) -> float:
    """A game that has not begun may not know how many levels it has."""
    completed, levels = outcome.levels or (0, 0)
    return 100 * min(completed, levels) / levels if levels > 0 else 0.0


def with_level_share(episode: EpisodeResult, metric: str) -> EpisodeResult:
    """The benchmark's own score moves into the details, under its metric's name."""
    own = {metric: episode.outcome.score if episode.final else None}
    return replace(episode, outcome=Outcome(level_share(episode.outcome), episode.outcome.details | own))
