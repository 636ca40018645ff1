"""Every key of a run config. Validation, the JSON Schema and the reference page all come from here."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from vista_cli.config.limits import Limits
from vista_cli.config.model_section import ModelConfig
from vista_cli.config.parts import CONTEXTS
from vista_cli.config.values import Liftable, Name, Section, Switch, Word, built_in_or_own, own_part, word
from vista_cli.data import Json

ARM_KEYS = ("model", "agent", "limits", "clock")


class AgentConfig(Section):
    preset: Annotated[Literal["vista", "native", "lean"], Word] = Field(
        default="vista", description="A set of defaults for the keys below, which are shown for `vista`."
    )
    prompt: Path | None = Field(
        default=None,
        description="A [file](extending.md#a-prompt) whose text replaces the method's, after the briefing.",
    )
    tools: tuple[Annotated[str, AfterValidator(own_part)], ...] = Field(
        default=(), description="[Your own tools](extending.md#a-tool), each as `FILE.py:NAME` or `module:NAME`."
    )
    frames: Annotated[Literal["on", "current", "off"], Switch] = Field(
        default="on", description="What `inspect` and `read_pixels` reach: every stored frame, the latest, or nothing."
    )
    notes: bool = Field(default=True, description="The two notes and the checkpoint.")
    note_tools: bool = Field(
        default=True, description="The tools that read and write a note. Without them, only the checkpoint saves one."
    )
    read_pixels: bool = Field(default=True, description="The `read_pixels` tool. Absent with `frames: off`.")
    history: bool = Field(default=True, description="The `history` tool.")
    shown_frames: int | None = Field(
        default=None, ge=1, le=32, description="Frames shown for an action, evenly spaced. Default: the benchmark's."
    )
    scale: int | None = Field(default=None, ge=1, le=24, description="Pixels a cell, for grid games. Default: 8.")
    cell_lines: bool = Field(default=True, description="From 4x up, darken the first row and column of each cell.")
    zoom_size: int | None = Field(
        default=None,
        ge=64,
        le=2000,
        description="The side that `inspect` enlarges a region to. Default: the shown frame's size.",
    )
    observation: Annotated[Literal["image", "text"], Word] = Field(
        default="image", description="`text` gives a grid game's frames as rows of numbers."
    )
    context_tokens: int = Field(
        default=200_000, ge=1000, le=10_000_000, description="The size at which a context ends."
    )
    context: Annotated[str, built_in_or_own(CONTEXTS)] = Field(
        default="handoff",
        description="What a full context does: `handoff`, `window` (it loses its older half), or "
        "[your own](extending.md#a-context-strategy).",
    )
    window_rounds: Annotated[Annotated[int, Field(ge=0)] | None, Liftable] = Field(
        default=None, description="With `context: window`, keep only this many earlier rounds in each request."
    )
    reasoning: bool = Field(default=True, description="Send the model's earlier reasoning back to it.")
    scratchpad: bool = Field(
        default=False, description="A text argument of `play` that is shown again in a fresh context."
    )
    search: bool = Field(default=False, description="The tools that search frames. They need `frames: on`.")
    diff: bool = Field(default=True, description="The `diff` tool among those.")
    track: bool = Field(default=True, description="The `track` tool among those.")
    find: bool = Field(default=True, description="The `find` tool among those.")
    plans: bool = Field(default=False, description="`play` takes up to 32 actions, and reports on each.")
    long_plans: bool = Field(
        default=False,
        description="With `plans`: up to 128 actions, `until`, several checks, and a stop if a repeat does nothing.",
    )
    changes: bool = Field(default=False, description="Each result lists the regions that the action changed.")
    animations: bool = Field(
        default=False, description="Each result sums up the frames that are not shown. It needs `frames: on`."
    )
    describe: bool = Field(
        default=False,
        description="`changes` says what moved, and `animations` shows only what is new. Repeats are folded.",
    )
    overview: bool = Field(default=False, description="A grid game's new level is shown large, with its coordinates.")
    motion: bool = Field(
        default=False, description="One picture holds the present frame and those that led up to it. Not for grids."
    )
    brief: bool = Field(
        default=False, description="Results leave out what has not changed, and the prompt asks for few calls."
    )
    level_handoff: Annotated[Annotated[float, Field(gt=0, le=1)] | None, Liftable] = Field(
        default=None, description="Hand off at the end of a level once this share of the context is used."
    )
    guides: Path | None = Field(
        default=None, description="An earlier run or arm. Each game starts from its guide there."
    )

    @property
    def shows_key_frames(self) -> bool:
        return self.animations and self.frames == "on" and self.observation == "image" and not self.motion


class BranchConfig(Section):
    """Where in another run each episode starts."""

    model_config = ConfigDict(serialize_by_alias=True)

    source: Path | None = Field(default=None, alias="from", description="An earlier run or arm.")
    level: int | None = Field(default=None, ge=1, description="Start where this level began. Default: at the end.")
    turn: int | None = Field(default=None, ge=0, description="Or start after this turn.")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.level is not None and self.turn is not None:
            raise ValueError("give level or turn, and not both")
        if self.source is None and (self.level, self.turn) != (None, None):
            raise ValueError("give the run to start from, as `from`")
        return self


class Config(Section):
    """One run, or one arm of it."""

    name: Name = Field(default="demo", description="The run's folder under `--out`. Default: the file's stem.")
    benchmark: Annotated[str, Word] = Field(
        default="practice",
        description="`practice`, `visual-memory`, `arc-agi-3`, `gameworld`, `ai-gamestore` or a plug-in.",
    )
    games: list[str] | None = Field(default=None, min_length=1, description="Game or task ids. Default: all.")
    assets: Path | None = Field(
        default=None, description="The folder of games. Default: the cache, filled on first use."
    )
    options: dict[str, Any] = Field(
        default={}, description="The benchmark's own settings, such as GameWorld's `protocol`."
    )
    seed: int = Field(
        default=0, ge=0, lt=2**31, description="Seeds the games, the visual-memory tasks and the explorer."
    )
    repeats: int = Field(default=1, ge=1, description="Episodes of each task.")
    jobs: int = Field(default=4, ge=1, le=10_000, description="Episodes at once.")
    executor: Annotated[Literal["local", "ray"], Word] = Field(default="local", description="Where episodes run.")
    clock: Annotated[Literal["virtual", "real"], Word] = Field(
        default="virtual", description="The clock of browser games."
    )
    browser: str | None = Field(
        default=None, description="A Chromium to use. Default: Playwright's, else the one on PATH."
    )
    model: ModelConfig = ModelConfig.model_construct()
    agent: AgentConfig = AgentConfig.model_construct()
    limits: Limits = Limits.model_construct()
    branch: BranchConfig = BranchConfig()
    arms: dict[Name, dict[str, Any]] = Field(
        default={}, description="Variants by name. Each overrides `model`, `agent`, `limits` or `clock`."
    )

    _chosen: frozenset[str] = PrivateAttr(frozenset())

    @property
    def chosen(self) -> frozenset[str]:
        """The dotted keys that the user set. The rest hold defaults, which may differ between releases."""
        return self._chosen

    def choosing(self, keys: Iterable[str]) -> Self:
        config = self.model_copy()
        config._chosen = frozenset(keys)
        return config

    def __eq__(self, other: object) -> bool:
        """By the values, whoever chose them."""
        return isinstance(other, Config) and vars(self) == vars(other)

    __hash__ = None  # type: ignore[assignment]

    def as_json(self) -> Json:
        """As it is saved with the results."""
        return self.model_dump(mode="json", exclude={"arms"})

    @field_validator("games", mode="before")
    @classmethod
    def _one_or_many(cls, games: Any) -> Any:
        if isinstance(games, str):
            return None if word(games) == "all" else games.replace(",", " ").split()
        return games
