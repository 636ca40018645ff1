"""The tasks of `visual-memory`, and their scores."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from vista_cli.api import Benchmark, Catalog, Game, Options, Outcome, Shared, Status, Task, select
from vista_cli.environments.visual_memory.catalog import GAMES, OPTIONS, QUESTIONS, VERSION


class VisualMemory(Benchmark):
    """Scores the share of questions answered rightly. One that was never reached counts as wrong."""

    name = "visual-memory"
    metric = "accuracy"
    ends_early = False
    frame_size = (504, 392)
    actions = max(entry.actions for entry in GAMES.values())
    solver = "vista_cli.environments.visual_memory.solver.player:Solver"

    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        tasks = []
        for name in select(dict.fromkeys(GAMES, ()), games):
            info = {"kind": GAMES[name].kind, "questions": QUESTIONS}
            tasks.append(Task(id=name, game=name, version=VERSION, actions=GAMES[name].actions, info=info))
        return Catalog(tasks, len(GAMES))

    def game(self, task: Task, options: Options, shared: Shared) -> Game:
        from vista_cli.environments.visual_memory.game import Quiz

        return Quiz(task.id, options)

    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        correct = turns[-1].measures["correct"] if turns else 0
        questions = task.info["questions"]
        return Outcome(
            100 * correct / questions, {"kind": task.info["kind"], "correct": correct, "questions": questions}
        )

    def breakdown(self, episodes: Sequence[tuple[Task, Outcome]]) -> dict[str, Any]:
        scores: dict[str, list[float]] = {}
        for task, outcome in episodes:
            scores.setdefault(task.info["kind"], []).append(outcome.score or 0)
        return {"kind": {kind: {self.metric: fmean(values)} for kind, values in scores.items()}}

    def cautions(self, tasks: Sequence[Task]) -> Sequence[str]:
        return [
            "A diagnostic, built so that memory is needed: it does not say what frames gain on another benchmark. "
            f"Guessing scores {100 / OPTIONS:.1f}."
        ]
