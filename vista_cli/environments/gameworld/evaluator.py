"""Judging a task from the states that its page reports, under either of upstream's task schemas."""

import math
from statistics import fmean
from typing import Any, Literal

from vista_cli.data import Json
from vista_cli.environments.gameworld.specs import Span, TaskSpec

type Verdict = Literal["won", "lost", "action_limit", "reset"] | None

MISSING: Any = object()
ABORTED = ("aborted", "quit")  # some bridges use the second word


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


def matches(value: Any, wanted: Any) -> bool:
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


def ending(state: Json) -> str | None:
    """The game's own outcome, if it is over."""
    if look_up(state, "terminal.isTerminal") is not True and state.get("status") != "terminal":
        return None
    outcome = look_up(state, "terminal.outcome")
    return outcome if isinstance(outcome, str) and outcome else "unknown"


class Evaluator:
    def __init__(self, task: TaskSpec) -> None:
        self._task, self._config = task, task.evaluator_config
        config, objective = self._config, self._config.objective
        self._require = objective.require if objective else {}
        self._targets: dict[tuple[str, ...], Span] = {}  # by the paths whose sum is measured
        if objective:
            self._targets = {(path,): span for path, span in objective.reach.items()}
        elif task.task_target_score_field is not None:
            span = Span(start=task.task_start_score_field, target=task.task_target_score_field)
            self._targets = {config.aggregate_score_fields or (config.score_field,): span}
        self._best = dict.fromkeys(self._targets, -math.inf)
        self._no_number = {path for paths in self._targets for path in paths}
        self._absent = set(self._require) | ({config.end_field} if config.end_field and not objective else set())
        self.progress = 0.0  # of the best try, from 0 to 1

    @property
    def unresolved(self) -> list[str]:
        """The paths that no state has held so far."""
        return sorted(self._no_number | self._absent)

    def notice(self, state: Json) -> None:
        """Note which paths resolve, in a state that may not be one to judge."""
        self._no_number = {path for path in self._no_number if not is_number(look_up(state, path))}
        self._absent = {path for path in self._absent if look_up(state, path) is MISSING}

    def judge(self, state: Json, last: bool) -> Verdict:
        """After each step of the first role. `last` says that the budget is spent."""
        self.notice(state)
        reached = self._measure(state)
        verdict = (self._objective if self._config.objective else self._april)(state, reached, last)
        if verdict == "reset":
            self._best = dict.fromkeys(self._targets, -math.inf)
        if verdict == "won" and not self._targets:
            self.progress = 1.0
        return verdict

    def _measure(self, state: Json) -> bool:
        if not self._targets:
            return False
        for paths in self._targets:
            if numbers := [value for path in paths if is_number(value := look_up(state, path))]:
                self._best[paths] = max(self._best[paths], sum(numbers))
        shares = [(self._best[key] - span.start) / (span.target - span.start) for key, span in self._targets.items()]
        self.progress = max(self.progress, fmean(min(max(share, 0), 1) for share in shares))
        return all(self._best[paths] >= span.target for paths, span in self._targets.items()) and all(
            matches(look_up(state, path), wanted) for path, wanted in self._require.items()
        )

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
        if reached or outcome == "success":
            return "won"
        # Before `end_field`: real tasks pair `terminal.isTerminal` with a status of success, and a death is not one.
        if outcome == "fail":
            return "reset" if self._task.continue_on_fail and not last else "lost"
        if outcome in ABORTED:
            return "lost"
        if config.end_field and matches(look_up(state, config.end_field), config.end_value):
            return "won" if config.terminal_status == "success" else "lost"
        if last:
            return "action_limit"
        return "lost" if outcome else None
