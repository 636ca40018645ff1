"""The practice games, scored like ARC-AGI-3 but against par."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vista_cli.environments.arc.benchmark import GridBenchmark
from vista_cli.environments.base import Catalog, Game, Options, Task, select

if TYPE_CHECKING:
    from vista_cli.environments.shared import Shared

# The fewest actions that complete each level for a player who knows the rules.
PAR = {"maze": [6, 14, 21], "lamps": [1, 2, 3], "flash": [2, 3, 4]}


class Practice(GridBenchmark):
    name = "practice"
    metric = "par_efficiency"
    baseline = "par"
    actions = 400

    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        names = select(dict.fromkeys(PAR, ()), games)
        tasks = [Task(id=name, game=name, version="1", info={"baseline_actions": PAR[name]}) for name in names]
        return Catalog(tasks, len(PAR))

    def game(self, task: Task, options: Options, shared: "Shared") -> Game:
        from vista_cli.environments.practice.games import PracticeGame

        return PracticeGame(task, options)
