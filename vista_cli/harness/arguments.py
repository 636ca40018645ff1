"""A tool call's arguments: their schema, reading them, and their logged form."""

from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from vista_cli.data import Json
from vista_cli.environments.base import Arguments
from vista_cli.errors import explain

PLAY = "play"
CHECKPOINT = "save_checkpoint"
MAX_ARGUMENT_CHARS = 1 << 19
SUBSCHEMAS = {"anyOf", "allOf", "items", "prefixItems", "additionalProperties", "propertyNames"}
NAMED_SUBSCHEMAS = {"properties", "patternProperties"}


class Mistake(Exception):
    """The player's. The message tells it how to recover."""


def describe(name: str, description: str, arguments: type[Arguments]) -> Json:
    return {"name": name, "description": description, "parameters": schema_of(arguments)}


@cache
def schema_of(arguments: type[Arguments]) -> Json:
    """A short schema with no references: it is paid for on every call, and local servers follow few keywords."""
    schema = arguments.model_json_schema()
    return dict(shorten(schema, schema.pop("$defs", {}), within=()))


def shorten(node: Any, definitions: Json, within: tuple[str, ...]) -> Any:
    """`within` names the definitions that are being written out around this node."""
    if isinstance(node, list):
        return [shorten(item, definitions, within) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    options = [option for option in (*node.pop("anyOf", ()), *node.pop("oneOf", ())) if option != {"type": "null"}]
    if len(options) == 1:
        return shorten(options[0] | node, definitions, within)
    if options:
        node["anyOf"] = options
    if "$ref" in node:
        name = node.pop("$ref").rpartition("/")[2]
        if name in within:  # a type that holds itself has no finite form
            return {"description": f"Another {name}, of the same form."}
        return shorten(definitions[name] | node, definitions, (*within, name))
    for keyword in node.keys() & SUBSCHEMAS:
        node[keyword] = shorten(node[keyword], definitions, within)
    for keyword in node.keys() & NAMED_SUBSCHEMAS:
        node[keyword] = {name: shorten(value, definitions, within) for name, value in node[keyword].items()}
    if "const" in node:  # Gemini refuses the keyword
        node["enum"] = [node.pop("const")]
    if isinstance(node.get("additionalProperties"), bool):
        del node["additionalProperties"]
    return {key: value for key, value in node.items() if key not in ("title", "discriminator") and value is not None}


def read_arguments(text: str) -> Json:
    if len(text) > MAX_ARGUMENT_CHARS:
        raise Mistake(f"The arguments are longer than {MAX_ARGUMENT_CHARS:,} characters.")
    try:
        value = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise Mistake(f"The arguments are not valid JSON: {error}.") from None
    value = decoded(value, {"type": "object"})
    if not isinstance(value, dict):
        raise Mistake("The arguments must be one JSON object.")
    return value


def validate[A: Arguments](kind: type[A], arguments: Json) -> A:
    with suppress(ValidationError):
        return kind.model_validate(arguments, by_name=True)
    try:
        return kind.model_validate(decoded(arguments, schema_of(kind)), by_name=True)
    except ValidationError as error:
        raise Mistake(f"Invalid arguments. {explain(error)}.") from None


def decoded(value: Any, schema: Json) -> Any:
    """Some models and servers send a list or an object as JSON text. Text where the schema takes text is left alone."""
    options = [option for option in schema.get("anyOf", [schema]) if isinstance(option, dict)]
    types = {option.get("type") for option in options}
    if isinstance(value, str) and types & {"array", "object"} and "string" not in types:
        with suppress(ValueError):
            return decoded(from_json(value, allow_inf_nan=False), schema)
    for option in options:
        if isinstance(value, list) and option.get("type") == "array":
            value = [decoded(item, option.get("items", {})) for item in value]
        elif isinstance(value, dict) and option.get("type") == "object":
            named, others = option.get("properties", {}), option.get("additionalProperties", {})
            value = {name: decoded(item, named.get(name, others)) for name, item in value.items()}
    return value


def written_form(arguments: Arguments, kind: type[Arguments]) -> Json:
    """The fields of `kind` as plain data that reads back the same: as the player writes them, if that will do."""
    fields = set(kind.model_fields)
    for exclude_none in (True, False):
        data = arguments.model_dump(
            mode="json", include=fields, exclude_unset=True, by_alias=True, exclude_none=exclude_none
        )
        with suppress(Mistake):
            again = validate(kind, data)
            if all(getattr(again, name) == getattr(arguments, name) for name in fields):
                return data
    return arguments.model_dump(mode="json", include=fields, exclude_unset=True, by_alias=False)


def compact(value: object) -> str:
    return to_json(value).decode()
