"""AI GameStore's tasks and scoring."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, ClassVar

from vista_cli.data import Json
from vista_cli.environments.base import Catalog, Game, Options, Outcome, Published, Status, Task, select
from vista_cli.environments.browser.benchmark import BrowserBenchmark, folder_version
from vista_cli.environments.browser.download import check_out, download
from vista_cli.environments.gamestore import public
from vista_cli.errors import UserError
from vista_cli.terminal import tell

if TYPE_CHECKING:
    from vista_cli.environments.shared import Shared

LOWEST, HIGHEST = 1.0, 10_000.0


def normalised(task: Task, raw: float) -> float:
    return min(max(100 * raw / float(task.info["human_median"]), LOWEST), HIGHEST)


class GameStore(BrowserBenchmark):
    """Ten games, each scored as a percentage of its human median."""

    name = "ai-gamestore"
    metric = "human_normalised"
    actions = 120
    ends_early = False
    frame_size = (600, 400)
    mean = "geometric"
    shown_frames = shown_frames_off = 5
    native: ClassVar[Mapping[str, Json]] = {"agent": {"window_rounds": 0, "scratchpad": True}}
    departures = (
        "A decision is exactly 60 frames. The published runs followed the wall clock, and got more under load.",
        "A tap lasts two frames, so it always registers. The published runs lost many taps.",
        "A restart reloads the page. In the published runs it did nothing during play in eight games.",
        "The game descriptions, prompts and tool wording are our own.",
    )

    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        assert assets is not None
        names = select(dict.fromkeys(public.GAMES, ()), games)
        present = [name for name in names if (assets / "games" / name / "index.html").is_file()]
        if games is not None and (missing := [name for name in names if name not in present]):
            raise UserError(f"assets: {assets} has no games/{missing[0]}/index.html.")
        return Catalog([self._task(assets, name) for name in present], len(public.GAMES))

    def _task(self, assets: Path, name: str) -> Task:
        folder = assets / "games" / name
        page = (folder / "index.html").read_text(encoding="utf-8", errors="replace")
        for library in public.LIBRARIES:
            if library.asked in page and not (assets / "libs" / library.name).is_file():
                raise UserError(
                    f"assets: {name} needs {assets / 'libs' / library.name}. See `vista fetch {self.name}`."
                )
        info = {"human_median": public.GAMES[name].median}
        return Task(id=name, game=name, version=folder_version(folder), info=info)

    def game(self, task: Task, options: Options, shared: "Shared") -> Game:
        from vista_cli.environments.gamestore.game import StoreGame

        return StoreGame(task, options, shared)

    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        raw = max((turn.measures["best"] for turn in turns), default=0)
        return Outcome(normalised(task, raw), {"raw_score": raw})

    def task_score(self, task: Task, repeats: Sequence[Outcome]) -> float:
        """Raw scores are averaged first, so the floor and the ceiling apply once."""
        return normalised(task, fmean(outcome.details["raw_score"] for outcome in repeats))

    def known_as(self, task: Task) -> Sequence[str]:
        return (task.game, *public.NAMES[task.id])

    def published(self, tasks: Sequence[Task]) -> Sequence[Published]:
        if {task.id for task in tasks} != set(public.GAMES):
            return ()
        return (
            Published("VISTA, GPT-5.6 Sol", 140.3),
            Published("the human median", 100.0),
            Published("the benchmark's own harness, GPT-5.6 Sol", 47.3),
        )

    def fetch(self, folder: Path) -> None:
        tell("The games belong to the AI GameStore authors and come with no licence; p5.collide2d is CC BY-NC-SA.")
        check_out(public.SOURCE, "games", folder)
        for library in public.LIBRARIES:
            download(f"{public.MIRROR}/{library.package}", library.sha256, folder / "libs" / library.name)
