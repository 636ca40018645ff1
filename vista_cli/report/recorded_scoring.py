"""How a plug-in benchmark scored a run, saved beside it, so that reports never run the plug-in's code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from vista_cli.data import Json
from vista_cli.environments.base import Benchmark, Catalog, Game, Options, Outcome, Published, Status, Task
from vista_cli.environments.registry import BUILT_IN, get_benchmark
from vista_cli.errors import UserError, explain
from vista_cli.files import digest, write_atomic

SCORING = "scoring.json"

type Played = Sequence[tuple[Task, Outcome]]


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """The plug-in's settings, and its answers for this run's episodes."""

    metric: str
    mean: Literal["arithmetic", "geometric"]
    actions: int
    clocked: bool
    baseline: str
    departures: list[str]
    cautions: list[str]
    published: list[Published]
    tasks: list[str]  # that `published` is for
    lowest: dict[str, Outcome]  # by task
    so_far: dict[str, Outcome] = field(default_factory=dict)  # of unfinished episodes, by `turns_key`
    task_scores: dict[str, float | None] | None = None  # by `key_of`; None where it is the plain mean
    breakdowns: dict[str, Json] = field(default_factory=dict)  # by `key_of`


@cache
def codec() -> TypeAdapter[Scoring]:
    return TypeAdapter(Scoring)


def key_of(played: Played) -> str:
    return digest(to_json([(task.id, outcome) for task, outcome in played]))


def turns_key(task: Task, turns: Sequence[Status]) -> str:
    return digest(to_json([task.id, [(turn.levels_completed, turn.end, turn.measures) for turn in turns]]))


def save_scoring(folder: Path, benchmark: Benchmark, played: Played, unfinished: dict[str, Outcome]) -> None:
    tasks = list({task.id: task for task, _ in played}.values())
    task_scores = None
    if type(benchmark).task_score is not Benchmark.task_score:
        repeats: dict[str, list[tuple[Task, Outcome]]] = {}
        for task, outcome in played:
            repeats.setdefault(task.id, []).append((task, outcome))
        groups = [*repeats.values(), *([each] for each in played)]  # an episode may be scored by itself
        task_scores = {key_of(group): benchmark.task_score(group[0][0], [o for _, o in group]) for group in groups}
    scoring = Scoring(
        metric=benchmark.metric,
        mean=benchmark.mean,
        actions=benchmark.actions,
        clocked=benchmark.clocked,
        baseline=benchmark.baseline_of(tasks),
        departures=list(benchmark.departures),
        cautions=list(benchmark.cautions(tasks)),
        published=list(benchmark.published(tasks)),
        tasks=[task.id for task in tasks],
        lowest={task.id: benchmark.outcome(task, []) for task in tasks},
        so_far=unfinished,
        task_scores=task_scores,
        breakdowns={key_of(played): benchmark.breakdown(played)},
    )
    write_atomic(folder / SCORING, codec().dump_json(scoring) + b"\n")


class RecordedScoring(Benchmark):
    """Stands in for the plug-in. What the plug-in was never asked has no answer, or the lowest."""

    scoring: Scoring

    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        raise NotImplementedError

    def game(self, task: Task, options: Options, shared: object) -> Game:
        raise NotImplementedError

    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        return self.scoring.so_far.get(turns_key(task, turns)) or self.scoring.lowest.get(task.id) or Outcome(None)

    def task_score(self, task: Task, repeats: Sequence[Outcome]) -> float | None:
        if self.scoring.task_scores is None:
            return super().task_score(task, repeats)
        return self.scoring.task_scores.get(key_of([(task, outcome) for outcome in repeats]))

    def breakdown(self, episodes: Played) -> Json:
        return self.scoring.breakdowns.get(key_of(episodes), {})

    def published(self, tasks: Sequence[Task]) -> Sequence[Published]:
        return self.scoring.published if [task.id for task in tasks] == self.scoring.tasks else ()

    def cautions(self, tasks: Sequence[Task]) -> Sequence[str]:
        return self.scoring.cautions


def benchmark_for_reports(name: str, run: Path) -> Benchmark:
    """A plug-in itself is loaded only for a run from before its scoring was saved."""
    if name in BUILT_IN or not (run / SCORING).is_file():
        return get_benchmark(name)
    try:
        scoring = codec().validate_json((run / SCORING).read_bytes())
    except ValidationError as error:
        raise UserError(f"{run / SCORING} is damaged ({explain(error)}). `vista run` writes it again.") from None
    settings = {
        key: getattr(scoring, key) for key in ("metric", "mean", "actions", "clocked", "baseline", "departures")
    }
    stand_in: Benchmark = type(name, (RecordedScoring,), settings | {"name": name, "scoring": scoring})()
    return stand_in
