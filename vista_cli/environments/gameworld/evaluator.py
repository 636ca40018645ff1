"""Judging a task from the states that its page reports, under either of upstream's task schemas."""

import math
from statistics import fmean
from typing import Any, Literal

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


type Verdict = Literal["won", "lost", "action_limit", "reset"] | None

ABORTED = ("aborted", "quit")  # some bridges use the second word


def matches(value: Any, wanted: Any) -> bool:
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


def ending(state: Json) -> str | None:
    """The game's own outcome, if it is over."""
    if look_up(state, "terminal.isTerminal") is not True and state.get("status") != "terminal":
        return None
    outcome = look_up(state, "terminal.outcome")
    return outcome if isinstance(outcome, str) and outcome else "unknown"


class Evaluator:
    """Follows one episode's states, and says after each step whether the task is over."""

    def __init__(self, task: TaskSpec) -> None:
        self._task, self._config = task, task.evaluator_config
        config, objective = self._config, self._config.objective
        self._require = objective.require if objective else {}
        self._targets = targets_of(task)
        self._absent = set(self._require)
        if config.end_field and not objective:
            self._absent.add(config.end_field)
        self._last_record = -math.inf  # the last that counted as progress
        self._idle_steps = 0  # since then
        self.progress = 0.0  # of the best try, from 0 to 1

    @property
    def unresolved(self) -> list[str]:
        """The paths that no state has held so far."""
        return sorted(self._absent.union(*(target.unresolved for target in self._targets)))

    def notice(self, state: Json) -> None:
        """Note which paths resolve, in a state that may not be one to judge."""
        for target in self._targets:
            target.notice(state)
        self._absent = {path for path in self._absent if look_up(state, path) is MISSING}

    def judge(self, state: Json, last: bool) -> Verdict:
        """After each step of the first role. `last` says that the budget is spent."""
        self.notice(state)
        reached = self._measure(state)
        if self._config.objective:
            verdict = self._objective(state, reached, last)
        else:
            verdict = self._april(state, reached, last)
        if verdict == "reset":
            for target in self._targets:
                target.begin_try()
        if verdict == "won" and not self._targets:
            self.progress = 1.0
        return verdict

    def _measure(self, state: Json) -> bool:
        if not self._targets:
            return False
        for target in self._targets:
            target.measure(state)
        self.progress = max(self.progress, fmean(target.progress for target in self._targets))
        return all(target.reached for target in self._targets) and all(
            matches(look_up(state, path), wanted) for path, wanted in self._require.items()
        )

    def _count_idle_step(self) -> bool:
        """Whether this step uses up `no_progress_patience`. The count begins with the first score."""
        if not self._config.no_progress_patience:
            return False
        (target,) = self._targets
        if target.record > self._last_record + self._config.no_progress_min_delta:
            self._last_record, self._idle_steps = target.record, 0
        elif math.isfinite(target.record):
            self._idle_steps += 1
        return self._idle_steps >= self._config.no_progress_patience

    def _objective(self, state: Json, reached: bool, last: bool) -> Verdict:
        outcome = ending(state)
        if outcome == "fail":
            return "lost" if last else "reset"
        if outcome in ABORTED:
            return "lost"
        if reached:
            return "won"
        if last:
            return "action_limit"
        return "lost" if outcome else None

    def _april(self, state: Json, reached: bool, last: bool) -> Verdict:
        outcome, config = ending(state), self._config
        out_of_patience = self._count_idle_step()
        if reached:
            return "won"
        # Before `end_field`: real tasks pair `terminal.isTerminal` with a status of success, and a death is not one.
        if outcome == "fail":
            return "reset" if self._task.continue_on_fail and not last else "lost"
        if outcome in ABORTED or out_of_patience:
            return "lost"
        if outcome == "success":
            return "won"
        if config.end_field and matches(look_up(state, config.end_field), config.end_value):
            return "won" if config.terminal_status == "success" else "lost"
        if last:
            return "action_limit"
        return "lost" if outcome else None
