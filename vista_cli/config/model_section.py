"""The `model` section of a config."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from vista_cli.config.credentials import check_header, check_query
from vista_cli.config.parts import OUTSIDE_CLIENT, PLAYERS
from vista_cli.config.values import Dollars, Section, Switch, Word, built_in_or_own, word

LOGGED_FIELDS = ("system", "instructions", "prompt", "tools", "functions", "messages", "input")  # of a request
FLEX_RETRY_MINUTES = 360.0  # its capacity can be gone for hours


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
    provider: Annotated[str, built_in_or_own([*PLAYERS, OUTSIDE_CLIENT])] = Field(
        default="explorer", description="Who plays: a [provider](models.md), or [your own](extending.md#a-player)."
    )
    name: str | None = Field(
        default=None,
        max_length=200,
        description="The model's id. Default: `claude-opus-5` or `gpt-5.6-sol`, by provider.",
    )
    deployment: str | None = Field(
        default=None,
        min_length=1,
        max_length=2048,
        description="What the server calls the model, if not `name`: an Azure deployment, an ARN or a gateway's alias.",
    )
    effort: Annotated[Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None, Word] = Field(
        default=None, description="Reasoning effort. Default: the provider's."
    )
    tier: Annotated[Literal["default", "flex", "priority"] | None, Word] = Field(
        default=None, description="OpenAI's [service tier](models.md#tiers). `flex` is slower, at half the price."
    )
    base_url: str | None = Field(
        default=None, description="The API's address, with any query. `openai-compatible` and Azure need one."
    )
    region: str | None = Field(
        default=None, pattern=r"^[a-z0-9-]{1,40}$", description="For `bedrock` and `vertex`. Default: the SDK's."
    )
    project: str | None = Field(
        default=None, min_length=1, max_length=200, description="For `vertex`: the Google Cloud project."
    )
    api_key_env: str | None = Field(
        default=None,
        description="The variable that holds the key. Default: the [provider's](models.md); "
        "`openai-compatible` sends no key unless this names one.",
    )
    headers: dict[str, str] = Field(
        default={},
        description="Added to every request. `$NAME` in a value is read from the environment, and not saved.",
    )
    traces: Path | None = Field(
        default=None, description="For `replay`: a folder of `<game or task id>.json`, or of official ARC recordings."
    )
    max_output_tokens: int = Field(
        default=64_000, ge=16, le=1_000_000, description="The limit of one reply, with reasoning."
    )
    max_images: int | None = Field(
        default=None, ge=1, description="Images in one request. Default: the [provider's](models.md)."
    )
    max_request_mb: float | None = Field(
        default=None, gt=0, description="The size of one request. Default: the [provider's](models.md)."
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
        default=30, ge=0, description="How long one call is retried before its episode pauses; 360 on `flex`."
    )
    watch: bool = Field(
        default=True, description="Stop when the usage figures show that the server drops images or history."
    )
    extra_body: dict[str, Any] = Field(
        default={}, description="Added to every request, for a server's own options. A null removes that field."
    )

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
            if "@" in parts.netloc:
                raise ValueError("the address is saved with the results, so put its secret in model.api_key_env")
            check_query(parts.query)
        return url

    @field_validator("headers", mode="before")
    @classmethod
    def _open_headers(cls, headers: Any) -> Any:
        """A null takes away a header that a lower layer of the config gave."""
        if headers is None:
            return {}
        if not isinstance(headers, dict):
            raise ValueError("give names and values, such as {x-team: vision}")
        kept: dict[str, tuple[str, str]] = {}
        for name, value in headers.items():
            if value is None:
                continue
            if not isinstance(value, str | int):
                raise ValueError("each value is one piece of text, such as vision or $MY_VARIABLE")
            check_header(name, str(value).strip())
            kept[name.lower()] = (name, str(value))
        return dict(kept.values())

    @field_validator("api_key_env")
    @classmethod
    def _not_the_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,32}", name):
            raise ValueError("give the name of an environment variable, such as MY_API_KEY, and never the key itself")
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = PLAYERS[self.provider].needs if self.provider in PLAYERS else ()
        if missing := [f"model.{key}" for key in needs if getattr(self, key) is None]:
            raise ValueError(f"provider {self.provider} needs {' and '.join(missing)}")
        player = PLAYERS.get(self.provider)
        for key in ("tier", "region", "project"):
            if player and not player.script and getattr(self, key) and key not in player.takes:
                takers = [name for name, other in PLAYERS.items() if key in other.takes]
                raise ValueError(f"model.{key} is for {', '.join(takers)}, and not for provider {self.provider}")
        return self
