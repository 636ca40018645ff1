"""Upstream's game and task files, as typed records. Unused keys are ignored, except in `evaluator_config`."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from vista_cli.environments.gameworld.key_names import key_name
from vista_cli.environments.gameworld.protocols import PAPER, Protocol

Key = Annotated[str, BeforeValidator(key_name), Field(min_length=1)]
Seconds = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(pattern=r"\S")]


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class Rule(Spec):
    """A part of `evaluator_config`, where a key that was ignored could make a score mean something else."""

    model_config = ConfigDict(extra="forbid")


class Controls(Spec):
    allowed_keys: tuple[Key, ...] = ()
    hold_duration: Seconds = PAPER.hold
    key_durations: dict[Key, Seconds] = {}
    allow_clicks: bool = True
    typing_duration: Seconds = Field(default=PAPER.typing, exclude=True)  # the protocol's, and in no file

    def under(self, protocol: Protocol) -> Self:
        hold = self.hold_duration if "hold_duration" in self.model_fields_set else protocol.hold
        return self.model_copy(update={"hold_duration": hold, "typing_duration": protocol.typing})


class Prompt(Spec):
    role_section: str = ""
    computer_use_controls_section: str = ""


class RoleSpec(Spec):
    name: str = "player"
    prompt: Prompt = Prompt()
    computer_use_controls: Controls


class GameSpec(Spec):
    """A game file."""

    game_rules: Text
    speed_multiplier: float = Field(default=1, gt=0, le=100)
    width: int = Field(default=1280, ge=16, le=8000)
    height: int = Field(default=720, ge=16, le=8000)
    url: str = "index.html"
    game_roles: list[RoleSpec] = Field(min_length=1, max_length=2)

    @field_validator("url")
    @classmethod
    def _under_the_game(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.hostname not in (None, "localhost", "127.0.0.1"):
            raise ValueError("games are served from their own folder, so give a page inside it")
        return parts._replace(scheme="", netloc="", path=parts.path.lstrip("/") or "index.html").geturl()


class Span(Rule):
    start: float = 0
    target: float

    @model_validator(mode="before")
    @classmethod
    def _bare_target(cls, data: Any) -> Any:
        if isinstance(data, bool):
            raise ValueError("give a number; `require` is for true and false")
        return data if isinstance(data, dict | Span) else {"target": data}

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.target <= self.start:
            raise ValueError("the target must exceed the start")
        return self


class Objective(Rule):
    reach: dict[str, Span] = Field(min_length=1)
    require: dict[str, Any] = {}


class Evaluation(Rule):
    """How a task is judged: by `objective`, or else by the April schema's keys."""

    objective: Objective | None = None
    score_field: str = ""
    aggregate_score_fields: tuple[str, ...] = ()
    end_field: str = ""
    end_value: Any = True
    terminal_status: Literal["success", "fail"] = "fail"
    # These are kept out of a task's version, which stored runs hold from a release that did not read them.
    score_fallback_fields: tuple[Text, ...] = Field(default=(), exclude=True)
    score_accumulation: Literal["cumulative_gain"] | None = Field(default=None, exclude=True)
    no_progress_patience: int = Field(default=0, ge=0, exclude=True)
    no_progress_min_delta: float = Field(default=0, ge=0, exclude=True)
    metrics_fields: tuple[str, ...] = Field(default=(), exclude=True)  # upstream only copies these into its reports

    @property
    def score_paths(self) -> tuple[str, ...]:
        """The April score is the first of these that holds a number."""
        return tuple(path for path in (self.score_field, *self.score_fallback_fields) if path)

    @model_validator(mode="after")
    def _all_take_effect(self) -> Self:
        for key in ("score_fallback_fields", "score_accumulation", "no_progress_patience", "no_progress_min_delta"):
            if self.objective and getattr(self, key):
                raise ValueError(f"{key} cannot be used with `objective`")
            if getattr(self, key) and not (self.score_paths or self.aggregate_score_fields):
                raise ValueError(f"{key} needs `score_field` or `aggregate_score_fields`")
        if self.score_fallback_fields and self.aggregate_score_fields:
            raise ValueError("score_fallback_fields cannot be used with `aggregate_score_fields`")
        return self


class TaskSpec(Spec):
    """A task file, in either of upstream's schemas."""

    task_prompt: Text
    game_url_suffix: str = ""
    max_steps: int | None = Field(default=None, ge=1)
    evaluator_config: Evaluation
    task_start_score_field: float = 0
    task_target_score_field: float | None = None
    continue_on_fail: bool = True

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        config, target = self.evaluator_config, self.task_target_score_field
        scored = config.score_paths or config.aggregate_score_fields
        if config.objective or (target is None and not scored and config.end_field):
            return self
        if not scored:
            raise ValueError("evaluator_config: give `objective`, `score_field` or `aggregate_score_fields`")
        if target is None or target <= self.task_start_score_field:
            raise ValueError("task_target_score_field: give a number above task_start_score_field")
        return self


def address(page: str, suffix: str) -> str:
    """The page with the task's suffix, which is how a task picks its level."""
    if suffix.startswith("#"):
        return page + suffix
    if suffix.startswith(("?", "&")):
        suffix = suffix[1:]
    if "=" not in suffix:
        return page + suffix
    return page + ("&" if "?" in page else "?") + suffix
