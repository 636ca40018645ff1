"""Every key of a run config. Validation, the JSON Schema and the reference page all come from here."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from vista_cli.data import Json

ARM_KEYS = ("model", "agent", "limits", "clock")
RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|run\.json|scores\.json|config\.yaml|events\.jsonl", re.I)
SWITCH = {"true": "on", "yes": "on", "false": "off", "no": "off"}


def folder_name(name: str) -> str:
    """A name that is one folder, on every system."""
    bad = re.search(r'[<>:"/\\|?*]|^[._ ]|[. ]$', name) or not name.isprintable() or RESERVED.fullmatch(name)
    if bad or not 0 < len(name.encode()) <= 120:
        raise ValueError(
            "a name becomes one folder, so it has 1 to 120 bytes, does not start with . or _, is not reserved "
            'and holds none of <>:"/\\|?*'
        )
    return name


def word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def switch_word(value: Any) -> Any:
    text = str(value).strip().lower()
    return SWITCH.get(text, text)


def off_is_none(value: Any) -> Any:
    return None if switch_word(value) in ("off", "none", "unlimited") else value


Name = Annotated[str, AfterValidator(folder_name)]
Word = BeforeValidator(word)
Switch = BeforeValidator(switch_word)
Liftable = BeforeValidator(off_is_none)
Dollars = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


class Price(Section):
    """US dollars per million tokens."""

    input: Dollars = Field(description="Uncached input.")
    output: Dollars = Field(description="Output, reasoning included.")
    cache_read: Dollars | None = Field(default=None, description="Input read from the cache. Default: as `input`.")
    cache_write: Dollars | None = Field(
        default=None,
        description="Input written to the cache. Default: 1.25 times `input`, or twice for a one-hour cache.",
    )


class ModelConfig(Section):
    provider: Annotated[Literal["explorer", "replay", "anthropic", "openai", "openai-compatible", "mcp"], Word] = Field(
        default="explorer", description="Who plays. `explorer` and `replay` need no key; `vista mcp` sets `mcp` itself."
    )
    name: str | None = Field(
        default=None,
        max_length=200,
        description="The model's id. Default: `claude-opus-5` or `gpt-5.6-sol`, by provider.",
    )
    effort: Annotated[Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None, Word] = Field(
        default=None, description="Reasoning effort. Default: the provider's."
    )
    base_url: str | None = Field(default=None, description="The API's address. `openai-compatible` needs one.")
    api_key_env: str | None = Field(
        default=None,
        description="The variable that holds the key. Default: `ANTHROPIC_API_KEY` or `OPENAI_API_KEY`; "
        "`openai-compatible` sends no key unless this names one.",
    )
    traces: Path | None = Field(default=None, description="For `replay`: a folder of `<game or task id>.json`.")
    max_output_tokens: int = Field(
        default=64_000, ge=16, le=1_000_000, description="The limit of one reply, with reasoning."
    )
    max_images: int | None = Field(
        default=None, ge=1, description="Images in one request. Default: 600 for Anthropic, 1,500 for OpenAI, else 500."
    )
    max_request_mb: float | None = Field(
        default=None, gt=0, description="The size of one request. Default: 50 for OpenAI, else 32."
    )
    cache: Annotated[Literal["1h", "5m", "off"], Switch] = Field(
        default="1h",
        description="How long Anthropic keeps the prompt cache. OpenAI keeps it 30 minutes unless this is `off`.",
    )
    price: Annotated[Price | Literal["free"] | None, Word] = Field(
        default=None, description="Dollars per million tokens, in place of the price table; or `free`."
    )
    timeout_seconds: float = Field(default=900, gt=0, description="How long a call may go without output.")
    retry_minutes: float = Field(
        default=30, ge=0, description="How long one call is retried before its episode pauses."
    )
    watch: bool = Field(
        default=True, description="Stop when the usage figures show that the server drops images or history."
    )
    extra_body: dict[str, Any] = Field(default={}, description="Added to every request, for a server's own options.")

    @field_validator("price", mode="before")
    @classmethod
    def _rates_or_free(cls, price: Any) -> Any:
        """Checked here, since a union would report a mistake once for each of its members."""
        if isinstance(price, dict):
            return Price.model_validate(price)
        if isinstance(price, Price | None) or word(price) == "free":
            return price
        raise ValueError("give `free`, or `input` and `output` in dollars per million tokens")

    @field_validator("base_url")
    @classmethod
    def _bare_address(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError("give a full address, such as http://localhost:8000/v1")
            if "@" in parts.netloc or parts.query:
                raise ValueError("the address is saved with the results, so put its secret in model.api_key_env")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _not_the_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,32}", name):
            raise ValueError("give the name of an environment variable, such as MY_API_KEY, and never the key itself")
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {"replay": ("traces",), "openai-compatible": ("name", "base_url")}.get(self.provider, ())
        if missing := [f"model.{key}" for key in needs if getattr(self, key) is None]:
            raise ValueError(f"provider {self.provider} needs {' and '.join(missing)}")
        return self


class AgentConfig(Section):
    preset: Annotated[Literal["vista", "native", "lean"], Word] = Field(
        default="vista", description="A set of defaults for the keys below, which are shown for `vista`."
    )
    frames: Annotated[Literal["on", "current", "off"], Switch] = Field(
        default="on", description="What `inspect` and `read_pixels` reach: every stored frame, the latest, or nothing."
    )
    notes: bool = Field(default=True, description="The two notes and the checkpoint.")
    read_pixels: bool = Field(default=True, description="The `read_pixels` tool. Absent with `frames: off`.")
    history: bool = Field(default=True, description="The `history` tool.")
    shown_frames: int | None = Field(
        default=None, ge=1, le=32, description="Frames shown for an action, evenly spaced. Default: the benchmark's."
    )
    scale: int | None = Field(default=None, ge=1, le=24, description="Pixels a cell, for grid games. Default: 8.")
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
    context: Annotated[Literal["handoff", "window"], Word] = Field(
        default="handoff", description="A full context is handed off, or loses its older half."
    )
    window_rounds: Annotated[Annotated[int, Field(ge=0)] | None, Liftable] = Field(
        default=None, description="With `context: window`, keep only this many earlier rounds in each request."
    )
    reasoning: bool = Field(default=True, description="Send the model's earlier reasoning back to it.")
    scratchpad: bool = Field(
        default=False, description="A text argument of `play` that is shown again in a fresh context."
    )
    search: bool = Field(default=False, description="The four tools that search frames. They need `frames: on`.")
    plans: bool = Field(default=False, description="`play` takes up to 8 actions, each with an optional check.")
    changes: bool = Field(default=False, description="Each result lists the regions that the action changed.")
    level_handoff: Annotated[Annotated[float, Field(gt=0, le=1)] | None, Liftable] = Field(
        default=None, description="Hand off at the end of a level once this share of the context is used."
    )
    guides: Path | None = Field(
        default=None, description="An earlier run or arm. Each game starts from its guide there."
    )


class Limits(Section):
    actions: int | None = Field(
        default=None, ge=1, le=1_000_000, description="For each episode. Default: the benchmark's."
    )
    hours: float = Field(default=48, gt=0, description="For each episode. Time stopped or in an outage does not count.")
    usd: Annotated[Dollars | None, Liftable] = Field(
        default=50, description="One cap for the whole run, all arms together. `null` lifts it."
    )
    step_seconds: float = Field(default=60, gt=0, description="How long a grid game may take over one action.")
    level_cutoff: Annotated[Annotated[float, Field(gt=0)] | None, Liftable] = Field(
        default=None, description="End a grid game when a level has taken this many times its baseline count."
    )


class Config(Section):
    name: Name = Field(default="demo", description="The run's folder under `--out`. Default: the file's stem.")
    benchmark: Annotated[str, Word] = Field(
        default="practice", description="`practice`, `arc-agi-3`, `gameworld`, `ai-gamestore` or a plug-in."
    )
    games: list[str] | None = Field(default=None, min_length=1, description="Game or task ids. Default: all.")
    assets: Path | None = Field(
        default=None, description="The folder of games. Default: the cache, filled on first use."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seeds the games and the explorer.")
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
