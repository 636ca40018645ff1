"""A config that was saved with results, perhaps by an earlier release, read through today's schema."""

import json
from functools import cache

from vista_cli.config.document import json_scalar
from vista_cli.config.parts import without_folder
from vista_cli.config.schema import Config
from vista_cli.data import Json, flatten, nest

# Keys that leave a score meaning the same. Games and the user's files are checked by content, not by path.
FREE_KEYS = frozenset(
    {
        *("name", "games", "repeats", "jobs", "executor", "assets", "browser"),
        *("limits.usd", "limits.step_seconds", "agent.guides"),
        *("model.base_url", "model.api_key_env", "model.traces", "model.price", "model.cache", "model.watch"),
        *("model.timeout_seconds", "model.retry_minutes"),
        *("model.headers", "model.tier", "model.region", "model.project"),
    }
)

WHAT_PLAYS = frozenset(
    {"benchmark", "model.provider", "agent.preset", "branch.from"}
)  # never taken from the stored config


@cache
def defaults() -> Json:
    return flatten(Config().as_json())


def stored_values(config: Json) -> Json:
    """By dotted key. A key's default is what releases did before they had that key."""
    values = flatten(config)
    return {key: values.get(key, default) for key, default in defaults().items()}


def shown_values(config: Json) -> Json:
    """The same, with the user's own parts named without their folders. They are compared by content."""
    values = stored_values(config)
    for key in ("agent.prompt", "agent.context", "model.provider", "branch.from"):
        values[key] = values[key] and without_folder(values[key])
    values["agent.tools"] = [without_folder(tool) for tool in values["agent.tools"]]
    return values


def shown_config(config: Json) -> Json:
    return nest(shown_values(config))


def changes_of_meaning(before: Json, after: Json) -> list[str]:
    """Each key that makes the two configs give different scores, with both values."""
    if before == after:
        return []
    old, new = shown_values(before), shown_values(after)
    keys = [key for key in old if key not in FREE_KEYS and old[key] != new[key]]
    return [f"{key} ({json.dumps(old[key])} -> {json.dumps(new[key])})" for key in keys]


def keeping_text(config: Config, stored: Json) -> Config:
    """Up to 0.2.0, `.6` and `off` in `model.extra_body` were sent as text. A run that began so goes on so."""
    old = stored["model"]["extra_body"]
    if not read_alike(old, config.model.extra_body):
        return config
    return config.model_copy(update={"model": config.model.model_copy(update={"extra_body": old})})


def read_alike(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(read_alike(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(read_alike, old, new))
    return old == new or (isinstance(old, str) and json_scalar(old) == new)


def keeping_defaults(config: Config, stored: Json, chosen_then: list[str]) -> Config:
    """The config, with the stored value of each key that the user left to its default both then and now."""
    old, new = stored_values(stored), flatten(config.as_json())
    kept = {key: old[key] for key in old.keys() - FREE_KEYS - WHAT_PLAYS - config.chosen - set(chosen_then)}
    if kept.items() <= new.items():
        return config
    if any(old[key] != new[key] for key in old.keys() - FREE_KEYS - kept.keys()):
        return config  # the user has changed something, which is refused as it stands
    return Config.model_validate(nest(new | kept)).choosing(config.chosen)
