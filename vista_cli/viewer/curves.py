"""Each run's score against the actions, calls or dollars that an episode is allowed, as `--at` would give it."""

from dataclasses import replace
from pathlib import Path

from vista_cli.data import Json
from vista_cli.environments.base import Benchmark, Outcome
from vista_cli.report.allowance import ENDS, Allowance, Measure
from vista_cli.report.course import Course
from vista_cli.report.divergence import LogVersion, version_of
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.results.log import DamagedLog, read_events

POINTS = 100  # on a curve, at most


class EpisodeCurve:
    """Scores each length of an episode at most once."""

    def __init__(self, episode: EpisodeResult, benchmark: Benchmark) -> None:
        self._task, self._benchmark = episode.task, benchmark
        begun = episode.totals.frames > 0
        self.course = Course(read_events(episode.folder) if begun else (), episode.totals.inherited, episode.outside)
        self._outcomes: dict[int, Outcome] = {}

    def outcome_at(self, allowance: Allowance) -> Outcome:
        cut = self.course.cut_at(allowance)
        turns = cut.turns if cut else len(self.course.turns)
        if turns not in self._outcomes:
            self._outcomes[turns] = self._benchmark.outcome(self._task, self.course.turns[:turns])
        return self._outcomes[turns]


class Curves:
    """Keeps what it has read, since few of a live run's logs grow between two requests."""

    def __init__(self) -> None:
        self._read: dict[Path, tuple[LogVersion | None, EpisodeCurve]] = {}

    def of(self, runs: dict[str, RunResult]) -> Json:
        """By run and then by measure, either a list of [amount, score] or the reason that there is none."""
        return {"curves": {key: self._of_run(run) for key, run in runs.items()}}

    def _of_run(self, run: RunResult) -> Json:
        if not isinstance(run.scorer, Benchmark):
            return dict.fromkeys(ENDS, "the viewer does not load a plug-in's scoring; use vista score --at")
        try:
            curves = [self._of_episode(episode, run.scorer) for episode in run.episodes]
        except (DamagedLog, OSError):
            return dict.fromkeys(ENDS, "a log is damaged")
        priced = all(episode.own_charge.known for episode in run.episodes)
        return {
            measure: points(run, curves, measure) if priced or measure != "usd" else "its cost is unknown"
            for measure in ENDS
        }

    def _of_episode(self, episode: EpisodeResult, benchmark: Benchmark) -> EpisodeCurve:
        version = version_of(episode) if episode.totals.frames else None
        if episode.folder not in self._read or self._read[episode.folder][0] != version:
            self._read[episode.folder] = (version, EpisodeCurve(episode, benchmark))
        return self._read[episode.folder][1]


def points(run: RunResult, curves: list[EpisodeCurve], measure: Measure) -> list[tuple[float, float]] | str:
    most = max(curve.course.most(measure) for curve in curves)
    if not most:
        return "it has used none"
    amounts = [most * step / POINTS for step in range(1, POINTS + 1)]
    found: list[tuple[float, float]] = []
    for amount in amounts if measure == "usd" else sorted({max(1, round(amount)) for amount in amounts}):
        outcomes = [curve.outcome_at(Allowance(measure, amount)) for curve in curves]
        episodes = [replace(episode, outcome=outcome) for episode, outcome in zip(run.episodes, outcomes, strict=True)]
        if (score := replace(run, episodes=episodes).as_scored().score_so_far()) is None:
            return "it has no score"
        found.append((amount, score))
    return found
