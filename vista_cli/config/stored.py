"""A config that was saved with results, perhaps by an earlier release, read through today's schema."""

import json
from functools import cache

from pydantic import BaseModel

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

# These are never taken from the stored config.
WHAT_PLAYS = frozenset({"benchmark", "model.provider", "agent.preset", "branch.from"})
BY_SIZE = {"games": None, "repeats": None, "jobs": None}  # what differs in the logs of a run that has grown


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


def read_config(config: Json) -> Config:
    """As results show it. It is not validated, since a later release may refuse what an earlier one took."""
    values = nest(shown_values(config))
    for name, field in Config.model_fields.items():
        if isinstance(field.default, BaseModel):
            values[name] = type(field.default).model_construct(**values[name])
    return Config.model_construct(**values)


def changes_of_meaning(before: Json, after: Json) -> list[str]:
    """Each key that makes the two configs give different scores, with both values."""
    if before == after or before | BY_SIZE == after | BY_SIZE:
        return []
    old, new = shown_values(before), shown_values(after)
    keys = [key for key in old if key not in FREE_KEYS and old[key] != new[key]]
    return [f"{key} ({json.dumps(old[key])} -> {json.dumps(new[key])})" for key in keys]


def address_of(config: Json) -> str:
    return (config["model"]["base_url"] or "the provider's own address").rstrip("/")


def keeping_defaults(config: Config, stored: Json, chosen_then: list[str]) -> Config:
    """The config, with the stored value of each key that the user left to its default both then and now."""
    old, new = stored_values(stored), flatten(config.as_json())
    kept = {key: old[key] for key in old.keys() - FREE_KEYS - WHAT_PLAYS - config.chosen - set(chosen_then)}
    if kept.items() <= new.items():
        return config
    if any(old[key] != new[key] for key in old.keys() - FREE_KEYS - kept.keys()):
        return config  # the user has changed something, which is refused as it stands
    return Config.model_validate(nest(new | kept)).choosing(config.chosen)
