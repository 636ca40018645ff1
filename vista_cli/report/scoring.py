"""How a run is scored. A plug-in's answers are saved beside the run, so that reports never run its code."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from vista_cli.data import Json
from vista_cli.environments.base import Benchmark, Outcome, Published, Status, Task, mean_score
from vista_cli.environments.registry import BUILT_IN, get_benchmark
from vista_cli.errors import UserError, explain
from vista_cli.files import digest, write_atomic

SAVED_SCORING = "scoring.json"
LEVEL_SHARE = "share_of_levels_completed"  # the metric of a run in which some game has no baselines

type Played = Sequence[tuple[Task, Outcome]]


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """What a benchmark says of the tasks of one run."""

    metric: str
    mean: Literal["arithmetic", "geometric"]
    actions: int  # its own limit
    clocked: bool
    baseline: str
    departures: list[str]
    cautions: list[str]
    published: list[Published]
    level_cutoff: float | None = None  # that its own harness applies
    protocol: str | None = None


@dataclass(frozen=True, kw_only=True)
class SavedScoring(Scoring):
    """A plug-in's answers for one run's episodes. What it was never asked has no answer, or the lowest."""

    tasks: list[str]  # that `published` is for
    lowest: dict[str, Outcome]  # by task
    so_far: dict[str, Outcome] = field(default_factory=dict)  # of unfinished episodes, by `turns_key`
    task_scores: dict[str, float | None] | None = None  # by `played_key`; None where it is the plain mean
    breakdowns: dict[str, Json] = field(default_factory=dict)  # by `played_key`

    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        return self.so_far.get(turns_key(task, turns)) or self.lowest.get(task.id) or Outcome(None)

    def task_score(self, task: Task, repeats: Sequence[Outcome]) -> float | None:
        if self.task_scores is None:
            return mean_score(repeats)
        return self.task_scores.get(played_key([(task, outcome) for outcome in repeats]))

    def breakdown(self, episodes: Played) -> Json:
        return self.breakdowns.get(played_key(episodes), {})


type Scorer = Benchmark | SavedScoring  # either turns play into scores


def scoring_of(scorer: Scorer, tasks: Sequence[Task]) -> Scoring:
    if isinstance(scorer, SavedScoring):
        return scorer if [task.id for task in tasks] == scorer.tasks else replace(scorer, published=[])
    limits = {scorer.actions_in(task) for task in tasks}
    return Scoring(
        metric=scorer.metric,
        mean=scorer.mean,
        actions=limits.pop() if len(limits) == 1 else scorer.actions,
        protocol=scorer.protocol_of(tasks),
        clocked=scorer.clocked,
        baseline=scorer.baseline_of(tasks),
        departures=list(scorer.departures),
        cautions=list(scorer.cautions(tasks)),
        published=list(scorer.published(tasks)),
        level_cutoff=scorer.native.get("limits", {}).get("level_cutoff"),
    )


def level_share(outcome: Outcome) -> float:
    """A game that has not begun may not know how many levels it has."""
    completed, levels = outcome.levels or (0, 0)
    return 100 * min(completed, levels) / levels if levels > 0 else 0.0


def played_key(played: Played) -> str:
    return digest(to_json([(task.id, outcome) for task, outcome in played]))


def turns_key(task: Task, turns: Sequence[Status]) -> str:
    return digest(to_json([task.id, [(turn.levels_completed, turn.end, turn.measures) for turn in turns]]))


@cache
def scoring_codec() -> TypeAdapter[SavedScoring]:
    return TypeAdapter(SavedScoring)


def save_scoring(folder: Path, benchmark: Benchmark, played: Played, unfinished: dict[str, Outcome]) -> None:
    tasks = list({task.id: task for task, _ in played}.values())
    task_scores = None
    if type(benchmark).task_score is not Benchmark.task_score:
        repeats: dict[str, list[tuple[Task, Outcome]]] = {}
        for task, outcome in played:
            repeats.setdefault(task.id, []).append((task, outcome))
        groups = [*repeats.values(), *([each] for each in played)]  # an episode may be scored by itself
        task_scores = {played_key(group): benchmark.task_score(group[0][0], [o for _, o in group]) for group in groups}
    saved = SavedScoring(
        **vars(scoring_of(benchmark, tasks)),
        tasks=[task.id for task in tasks],
        lowest={task.id: benchmark.outcome(task, []) for task in tasks},
        so_far=unfinished,
        task_scores=task_scores,
        breakdowns={played_key(played): benchmark.breakdown(played)},
    )
    write_atomic(folder / SAVED_SCORING, scoring_codec().dump_json(saved) + b"\n")


def scorer_for_reports(name: str, run: Path) -> Scorer:
    """A plug-in itself is loaded only for a run that has no saved scoring."""
    if name in BUILT_IN or not (run / SAVED_SCORING).is_file():
        return get_benchmark(name)
    try:
        return scoring_codec().validate_json((run / SAVED_SCORING).read_bytes())
    except ValidationError as error:
        raise UserError(f"{run / SAVED_SCORING} is damaged ({explain(error)}). `vista run` writes it again.") from None
