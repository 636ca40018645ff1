"""The contract between the runner and a benchmark."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from vista_cli.data import Json
from vista_cli.errors import UserError, suggest

if TYPE_CHECKING:
    from vista_cli.environments.frame import Frame
    from vista_cli.environments.shared import Shared

# For an argument whose values are upper-case names.
AnyCase = BeforeValidator(lambda name: name.strip().upper() if isinstance(name, str) else name)


class InvalidAction(Exception):
    """The player's mistake. The message goes to the player, so it must reveal nothing hidden."""


class GameError(Exception):
    """The game broke. The episode ends as an `error`, never as a loss."""


class Arguments(BaseModel):
    # The arguments of a tool call: one definition gives the schema, the validation and the logged form.
    # It has no docstring, since the model would be shown that.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One thing to play. It is saved with the results, so it holds no absolute path."""

    id: str  # names the episode's folder
    game: str  # comparisons resample by game; most games have one task, with the same id
    version: str  # changes whenever the game or its goal does
    actions: int | None = None  # this task's own default limit
    info: Json = field(default_factory=dict)  # what scoring needs; never shown to the player
    former_versions: tuple[str, ...] = ()  # what earlier releases called this very game, so that their runs continue


@dataclass(frozen=True, slots=True)
class Catalog:
    tasks: Sequence[Task]
    games: int  # how many the whole benchmark has
    left_out: int = 0  # tasks of the chosen games that were not chosen


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What the config says about how a game is played."""

    assets: Path | None = None
    seed: int = 0
    repeat: int = 0
    actions: int = 100
    level_cutoff: float | None = None
    clock: Literal["virtual", "real"] = "virtual"
    browser: str | None = None
    step_seconds: float = 60  # how long a grid game may take over one action


@dataclass(frozen=True, slots=True, kw_only=True)
class Role:
    """A seat at the game, with its own conversation and notes."""

    briefing: str  # opens the system prompt
    action: type[Arguments]  # the arguments of `play`
    controls: str  # the description of `play`
    name: str = "player"
    plan_stops: str = ""  # a sentence on which of the game's events stop a plan, since not every game reports them


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """Where the game stands. The player is told `state`, the level, `available` and `attempt_end`, and no more."""

    state: str = "playing"
    levels_completed: int = 0
    levels: int = 1
    available: tuple[str, ...] = ()  # values of `action`, each with the arguments it needs: "wait", "click(x,y)"
    next_role: int = 0
    attempt_end: Literal["death", "reset"] | None = None
    counted: bool = True  # whether the action counts toward the limit
    end: Literal["won", "lost", "finished", "action_limit"] | None = None  # `finished` gives no verdict
    ends_context: bool = False  # the player's context is handed off after this turn, however much room it has
    measures: Json = field(default_factory=dict)  # for scoring


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation(Status):
    frames: Sequence[Frame]  # at least one; the last is the present


@dataclass(frozen=True, slots=True)
class Outcome:
    score: float | None  # on the benchmark's published scale; None where the task has no baseline
    details: Json = field(default_factory=dict)  # added to the episode's entry in the scores

    @property
    def levels(self) -> tuple[int, int] | None:
        """Levels completed, and levels in all, if the details give both as counts."""
        completed, levels = self.details.get("levels_completed"), self.details.get("levels")
        return (completed, levels) if isinstance(completed, int) and isinstance(levels, int) else None

    @property
    def baselines(self) -> list[int] | None:
        """The baseline's actions for each level, if the details give them."""
        counts = self.details.get("baseline_actions")
        return counts if counts and isinstance(counts, list) and all(type(each) is int for each in counts) else None


@dataclass(frozen=True, slots=True)
class Published:
    label: str
    score: float


class Game(ABC):
    """One episode's game, used once. Making one is cheap: the work begins in `start`.

    The same options and actions must give the same frames, because continuing a run replays them.
    """

    roles: Sequence[Role]
    turns_without_own_resets = 0  # the first logged turns, if a grid game's own reset handler was skipped in them

    @abstractmethod
    async def start(self) -> Observation: ...

    @abstractmethod
    async def step(self, action: Any) -> Observation:
        """Play an instance of the acting role's `action`, or raise `InvalidAction` and change nothing."""

    async def forfeit(self) -> Observation | None:
        """The turn that an invalid or missing action costs, or None where it costs nothing."""
        return None

    async def close(self) -> None:
        """Called once, even if `start` failed or was never called."""
        return


class Benchmark(ABC):
    """A set of tasks and the way to score them. Scoring imports this too, so load heavy libraries on use."""

    name: ClassVar[str]
    metric: ClassVar[str] = "score"
    protocol: ClassVar[int] = 1  # raise it when a change alters what a score means
    actions: ClassVar[int] = 100
    mean: ClassVar[Literal["arithmetic", "geometric"]] = "arithmetic"  # over tasks
    scale: ClassVar[int] = 1  # above 1, frames are grids shown enlarged, and an action's `x` and `y` are cells
    shown_frames: ClassVar[int] = 1
    shown_frames_off: ClassVar[int] = 1  # with `frames: off`
    frame_size: ClassVar[tuple[int, int]] = (512, 512)  # a typical one, for estimates of cost
    ends_early: ClassVar[bool] = True  # whether an episode can end before its action limit
    clocked: ClassVar[bool] = False  # whether `clock` applies
    needs_assets: ClassVar[bool] = False
    baseline: ClassVar[str] = "human"  # whose counts `baseline_actions` in an outcome's details are
    native: ClassVar[Mapping[str, Json]] = {}  # config sections that the `native` preset adds here
    solver: ClassVar[str | None] = None  # `module:Class` of the scripted player that `provider: reference` means
    departures: ClassVar[Sequence[str]] = ()  # from the published protocol, shown beside published figures

    def with_options(self, options: Json) -> Benchmark:
        """The benchmark whose `catalog` follows the config's `options`. They must show in each task's `version`."""
        if options:
            raise UserError(f"options: {self.name} has none.")
        return self

    @abstractmethod
    def catalog(self, assets: Path | None, games: Sequence[str] | None) -> Catalog:
        """The tasks of `games`, or all of them."""

    @abstractmethod
    def game(self, task: Task, options: Options, shared: Shared) -> Game: ...

    @abstractmethod
    def outcome(self, task: Task, turns: Sequence[Status]) -> Outcome:
        """Score the turns so far, the opening one first. With none, give the lowest score."""

    def fault(self, task: Task, turns: Sequence[Status]) -> str | None:
        """Why an episode that ends after these turns must be an `error`, and get no final score."""
        return None

    def task_score(self, task: Task, repeats: Sequence[Outcome]) -> float | None:
        return mean_score(repeats)

    def breakdown(self, episodes: Sequence[tuple[Task, Outcome]]) -> Json:
        """More figures for a run's entry in the scores: a number a key, or a table as {row: {column: number}}."""
        return {}

    def published(self, tasks: Sequence[Task]) -> Sequence[Published]:
        """Other people's figures, if `tasks` is the set that they played."""
        return ()

    def protocol_of(self, tasks: Sequence[Task]) -> str | None:
        """Its name, for a benchmark that has several whose scores cannot be compared."""
        return None

    def actions_in(self, task: Task) -> int:
        """The limit where the config sets none."""
        return task.actions or self.actions

    def known_as(self, task: Task) -> Sequence[str]:
        """The names by which a model might know the task's game."""
        return (task.game,)

    def baseline_of(self, tasks: Sequence[Task]) -> str:
        """`baseline`, for a benchmark where it depends on the tasks."""
        return self.baseline

    def cautions(self, tasks: Sequence[Task]) -> Sequence[str]:
        """Sentences about these tasks that a reader of their score must know."""
        return ()

    def fetch(self, folder: Path) -> None:
        """Download the games into an empty folder."""
        raise UserError(f"{self.name} has nothing to download.")

    async def prepare(self, options: Options, shared: Shared) -> dict[str, str]:
        """Start what the games share, before any money is spent, and give its versions."""
        return {}


def mean_score(outcomes: Sequence[Outcome]) -> float | None:
    scores = [outcome.score for outcome in outcomes if outcome.score is not None]
    return fmean(scores) if len(scores) == len(outcomes) else None


def select(names: Mapping[str, Sequence[str]], wanted: Sequence[str] | None) -> list[str]:
    """The task ids that `wanted` picks, in catalog order. `names` gives each id's other names."""
    if wanted is None:
        return list(names)
    spellings = {key: {name.lower() for name in (key, *others)} for key, others in names.items()}
    known = set[str]().union(*spellings.values())
    for name in wanted:
        if name.lower() not in known:
            raise UserError(f"games: there is no {name[:100]}. {suggest(name, sorted(known))}")
    asked = {name.lower() for name in wanted}
    return [key for key, own in spellings.items() if own & asked]
