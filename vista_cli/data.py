"""Plain data, as JSON and YAML hold it."""

from collections.abc import Iterable
from typing import Any

type Json = dict[str, Any]


def total[N: (int, float)](amounts: Iterable[N | None]) -> N | None:
    """None stands for an amount that is not known, and so makes the sum unknown."""
    every = list(amounts)
    known = [amount for amount in every if amount is not None]
    return sum(known) if len(known) == len(every) else None


def merge(base: Json, over: Json) -> Json:
    both = {k: merge(base[k], v) for k, v in over.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return base | over | both


def differing_keys(one: Json, other: Json, prefix: str = "") -> dict[str, tuple[Any, Any]]:
    """The dotted keys whose values differ, each with both values."""
    found: dict[str, tuple[Any, Any]] = {}
    for key in one | other:
        first, second = one.get(key), other.get(key)
        if isinstance(first, dict) and isinstance(second, dict):
            found |= differing_keys(first, second, f"{prefix}{key}.")
        elif first != second:
            found[f"{prefix}{key}"] = (first, second)
    return found


def flatten(config: Json) -> Json:
    """A config's values by dotted key, such as `agent.frames`. A value within a section stays whole."""
    values: Json = {}
    for name, value in config.items():
        if isinstance(value, dict):
            values |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            values[name] = value
    return values


def nest(values: Json) -> Json:
    """The reverse of `flatten`."""
    config: Json = {}
    for dotted, value in values.items():
        section, _, key = dotted.rpartition(".")
        holder = config.setdefault(section, {}) if section else config
        holder[key] = value
    return config
