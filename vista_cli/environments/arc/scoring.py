"""Relative human action efficiency (RHAE), as the ARC Prize Foundation's scorecard computes it."""

from collections.abc import Sequence
from itertools import pairwise

from vista_cli.environments.base import Outcome, Status, Task

LEVEL_CAP = 115.0


def game_score(baselines: Sequence[int], completed: Sequence[int]) -> float:
    """`completed` has the actions of each completed level. Level n weighs n."""
    total = sum(range(len(baselines) + 1))
    scores = [min(LEVEL_CAP, 100 * (base / actions) ** 2) for base, actions in zip(baselines, completed, strict=False)]
    earned = sum(weight * score for weight, score in enumerate(scores, 1))
    return min(earned, 100 * sum(range(len(scores) + 1))) / total


def baselines_of(task: Task, levels: int) -> list[int] | None:
    """None unless there is a count for each level, which people's own games often lack."""
    counts: list[int] = task.info["baseline_actions"]
    return counts if counts and len(counts) == levels and min(counts) > 0 else None


def outcome(task: Task, turns: Sequence[Status]) -> Outcome:
    spent = [0]
    for before, after in pairwise(turns):
        spent[-1] += 1
        if after.levels_completed > before.levels_completed:
            spent.append(0)
    levels = turns[0].levels if turns else len(task.info["baseline_actions"])
    baselines = baselines_of(task, levels)
    details = {
        "levels_completed": turns[-1].levels_completed if turns else 0,
        "levels": levels,
        "level_actions": (spent + [0] * levels)[: max(levels, len(spent) - 1)],
        "baseline_actions": baselines,
    }
    return Outcome(game_score(baselines, spent[:-1]) if baselines else None, details)
