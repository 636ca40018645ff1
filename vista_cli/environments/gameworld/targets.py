"""A number in a game's state that a task must raise, and how far it has come."""

import math
from typing import Any

from vista_cli.data import Json
from vista_cli.environments.gameworld.specs import Span, TaskSpec

MISSING: Any = object()


def look_up(state: Any, path: str) -> Any:
    for part in path.split("."):
        if isinstance(state, list):
            state = {str(index): item for index, item in enumerate(state)}
        if not isinstance(state, dict) or part not in state:
            return MISSING
        state = state[part]
    return state


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


class Target:
    """Follows the first of `paths` that holds a number, or with `summed` the sum of those that do."""

    def __init__(self, span: Span, paths: tuple[str, ...], summed: bool = False, cumulative: bool = False) -> None:
        self._span, self._paths, self._summed, self._cumulative = span, paths, summed, cumulative
        self._previous = span.start
        self._gained = 0.0
        self.unresolved = set(paths)
        self.best = -math.inf  # of this try
        self.record = -math.inf  # of all tries

    @property
    def progress(self) -> float:
        share = (self.best - self._span.start) / (self._span.target - self._span.start)
        return min(max(share, 0), 1)

    @property
    def reached(self) -> bool:
        return self.best >= self._span.target

    def notice(self, state: Json) -> None:
        found = {path for path in self._paths if is_number(look_up(state, path))}
        self.unresolved -= found
        if found and not self._summed:
            self.unresolved.clear()

    def measure(self, state: Json) -> None:
        numbers = [value for path in self._paths if is_number(value := look_up(state, path))]
        if not numbers:
            return
        score = sum(numbers) if self._summed else numbers[0]
        if self._cumulative:
            self._gained += max(score - self._previous, 0)
            self._previous = score
            score = self._gained
        self.best = max(self.best, score)
        self.record = max(self.record, score)

    def begin_try(self) -> None:
        self.best, self._previous = -math.inf, self._span.start


def targets_of(task: TaskSpec) -> list[Target]:
    config = task.evaluator_config
    if config.objective:
        return [Target(span, (path,)) for path, span in config.objective.reach.items()]
    if task.task_target_score_field is None:
        return []
    span = Span(start=task.task_start_score_field, target=task.task_target_score_field)
    paths = config.aggregate_score_fields or config.score_paths
    summed, cumulative = bool(config.aggregate_score_fields), config.score_accumulation == "cumulative_gain"
    return [Target(span, paths, summed, cumulative)]
