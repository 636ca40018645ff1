"""ARC-AGI-3, and what any benchmark of arcengine games shares with it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from vista_cli.data import Json
from vista_cli.environments.arc import provenance, scoring
from vista_cli.environments.arc.catalog import read_catalog
from vista_cli.environments.base import Benchmark, Catalog, Game, Options, Outcome, Published, Status, Task

if TYPE_CHECKING:
    from vista_cli.environments.shared import Shared


class GridBenchmark(Benchmark):
    actions = 2000
    scale = 8
    frame_size = (64, 64)
    shown_frames_off = 7
    native: ClassVar[Mapping[str, Json]] = {"agent": {"observation": "text"}, "limits": {"level_cutoff": 5}}

    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        return scoring.outcome(task, turns)

    def breakdown(self, episodes: Sequence[tuple[Task, Outcome]]) -> Json:
        return {key: sum(outcome.details[key] for _, outcome in episodes) for key in ("levels_completed", "levels")}

    async def prepare(self, options: Options, shared: "Shared") -> dict[str, str]:
        from importlib.metadata import version

        return {"arcengine": version("arcengine")}


class ArcAgi3(GridBenchmark):
    name = "arc-agi-3"
    metric = "rhae"
    needs_assets = True
    departures = (
        "Played locally, under the competition's reset rule.",
        "The authors played through the vendors' command-line agents; the prompts and tool wording here are our own.",
        "Averaged over the games planned and over repeats, not the best play of each game.",
    )

    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        assert assets is not None
        return read_catalog(assets, games)

    def game(self, task: Task, options: Options, shared: "Shared") -> Game:
        from vista_cli.environments.arc.hosted import HostedGame

        return HostedGame(task, options, shared)

    def published(self, tasks: Sequence[Task]) -> Sequence[Published]:
        if not provenance.is_the_public_set(tasks):
            return ()
        return (
            Published("VISTA, Claude Opus 5", 100.0),
            Published("VISTA, GPT-5.6 Sol", 99.0),
            Published("VISTA with frames off, GPT-5.6 Sol", 70.05),
            Published("the benchmark's own harness, Claude Opus 5", 40.68),
            Published("the benchmark's own harness, GPT-5.6 Sol", 13.33),
        )

    def baseline_of(self, tasks: Sequence[Task]) -> str:
        if all(provenance.has_human_baselines(task) for task in tasks):
            return self.baseline
        return "game's own"

    def cautions(self, tasks: Sequence[Task]) -> Sequence[str]:
        return list(provenance.cautions(tasks))

    def fetch(self, folder: Path) -> None:
        from vista_cli.environments.arc.fetch import fetch_games

        fetch_games(folder)
