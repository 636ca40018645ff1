"""GameWorld's tasks and scoring."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, ClassVar, Self

from vista_cli.data import Json
from vista_cli.environments.base import Catalog, Game, Options, Outcome, Published, Status, Task
from vista_cli.environments.browser.benchmark import BrowserBenchmark
from vista_cli.environments.browser.download import check_out
from vista_cli.environments.gameworld import public
from vista_cli.environments.gameworld.protocols import PAPER, PROTOCOLS, Protocol
from vista_cli.errors import UserError
from vista_cli.terminal import tell

if TYPE_CHECKING:
    from vista_cli.environments.shared import Shared


UNRECORDED = "The run does not record which protocol its catalog was for. It was played by the paper's rules."


def won(turns: Sequence[Status]) -> bool:
    return bool(turns) and turns[-1].end == "won"


def means(outcomes: Sequence[Outcome]) -> Json:
    return {
        "success": fmean(outcome.score or 0 for outcome in outcomes),
        "progress": fmean(outcome.details["progress"] for outcome in outcomes),
    }


class GameWorld(BrowserBenchmark):
    """The tasks of a catalog folder, each scored as won or not, with its progress beside that."""

    name = "gameworld"
    frame_size = (1280, 720)
    metric = "success_rate"
    actions = PAPER.steps
    native: ClassVar[Mapping[str, Json]] = {"agent": {"window_rounds": 2}}
    departures = (
        "An action runs an exact number of frames. The published runs followed the wall clock, which load slows.",
        "A game that has not begun when it has loaded is reset once.",
        "The protocol was rebuilt from partial copies of the benchmark; the prompts and tool wording are our own.",
    )

    def __init__(self, chosen: Protocol | None = None) -> None:
        self._chosen = chosen

    def with_options(self, options: Json) -> Self:
        name = str(options.get("protocol")).lower()
        if options and (list(options) != ["protocol"] or name not in PROTOCOLS):
            raise UserError(f"options: gameworld has only `protocol`, which is {' or '.join(PROTOCOLS)}.")
        return type(self)(PROTOCOLS.get(name))

    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        from vista_cli.environments.gameworld.catalog import read_catalog

        assert assets is not None
        return read_catalog(assets, games, self._chosen)

    def game(self, task: Task, options: Options, shared: "Shared") -> Game:
        from vista_cli.environments.gameworld.game import WorldGame

        return WorldGame(task, options, shared)

    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        progress = turns[-1].measures["progress"] if turns else 0.0
        return Outcome(100.0 if won(turns) else 0.0, {"progress": progress})

    def fault(self, task: Task, turns: Sequence[Status]) -> str | None:
        if turns and not won(turns) and (paths := turns[-1].measures["unresolved"]):
            return f"the objective path {', '.join(paths)} does not resolve in the game's state"
        return None

    def breakdown(self, episodes: Sequence[tuple[Task, Outcome]]) -> Json:
        genres: dict[str, list[Outcome]] = {}
        for task, outcome in episodes:
            genres.setdefault(public.genre_of(task.game), []).append(outcome)
        if not genres:
            return {}
        overall = means([outcome for _, outcome in episodes])
        return {"progress": overall["progress"], "genres": {name: means(genres[name]) for name in sorted(genres)}}

    def known_as(self, task: Task) -> Sequence[str]:
        """An id is a number and a title, as in `01_2048`."""
        return (task.game.partition("_")[2] or task.game,)

    def protocol_of(self, tasks: Sequence[Task]) -> str | None:
        names = {task.info.get("protocol") for task in tasks}
        return names.pop() if len(names) == 1 else None

    def cautions(self, tasks: Sequence[Task]) -> Sequence[str]:
        return () if self.protocol_of(tasks) else (UNRECORDED,)

    def published(self, tasks: Sequence[Task]) -> Sequence[Published]:
        whole = {task.id for task in tasks} == public.TASKS and all(task.actions == PAPER.steps for task in tasks)
        if not whole or self.protocol_of(tasks) != PAPER.name:
            return ()
        return (
            Published("VISTA, GPT-5.6 Sol (progress 79.3)", 63.3),
            Published("people (progress 64.1)", 55.3),
            Published("the benchmark's own harness, GPT-5.6 Sol (progress 62.9)", 40.0),
        )

    def fetch(self, folder: Path) -> None:
        tell(public.NOTICE)
        check_out(public.CATALOG, "catalog", folder)
        check_out(public.GAMES, "benchmark", folder)
        (folder / public.NOTICE_FILE).write_text(public.NOTICE + "\n", encoding="utf-8")
