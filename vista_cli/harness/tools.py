"""What a tool is, and how a call's arguments are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from vista_cli.data import Json
from vista_cli.environments.base import Arguments
from vista_cli.errors import explain
from vista_cli.results.events import Part

PLAY = "play"
CHECKPOINT = "save_checkpoint"
MAX_ARGUMENT_CHARS = 1 << 19


class Mistake(Exception):
    """The player's. The message tells it how to recover."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Any], Sequence[Part]]


class NoArguments(Arguments):
    pass


def describe(name: str, description: str, arguments: type[Arguments]) -> Json:
    return {"name": name, "description": description, "parameters": schema_of(arguments)}


@cache
def schema_of(arguments: type[Arguments]) -> Json:
    """A short schema with no references: it is paid for on every call, and local servers follow few keywords."""
    schema = arguments.model_json_schema()
    definitions = schema.pop("$defs", {})

    def shorten(node: Json) -> Json:
        node = dict(node)
        options = [option for option in node.pop("anyOf", ()) if option != {"type": "null"}]
        if len(options) == 1:
            node = options[0] | node
        elif options:
            node["anyOf"] = [shorten(option) for option in options]
        if "$ref" in node:
            node = definitions[node.pop("$ref").rpartition("/")[2]] | node
        if "items" in node:
            node["items"] = shorten(node["items"])
        if "properties" in node:
            node["properties"] = {name: shorten(value) for name, value in node["properties"].items()}
        return {k: v for k, v in node.items() if k not in ("title", "additionalProperties") and v is not None}

    return shorten(schema)


def read_arguments(text: str) -> Json:
    if len(text) > MAX_ARGUMENT_CHARS:
        raise Mistake(f"The arguments are longer than {MAX_ARGUMENT_CHARS:,} characters.")
    try:
        value = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise Mistake(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise Mistake("The arguments must be one JSON object.")
    return value


def validate[A: Arguments](kind: type[A], arguments: Json) -> A:
    try:
        return kind.model_validate(arguments)
    except ValidationError as error:
        raise Mistake(f"Invalid arguments. {explain(error)}.") from None


def compact(value: object) -> str:
    return to_json(value).decode()
