"""Tool schemas for servers that know only a part of JSON Schema."""

from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy

from vista_cli.data import Json
from vista_cli.harness.arguments import NAMED_SUBSCHEMAS, SUBSCHEMAS

# The harness checks every call itself, so a schema can do without these.
HINTS = frozenset(
    {
        *("additionalProperties", "patternProperties", "propertyNames", "prefixItems", "uniqueItems"),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format", "default", "examples"),
    }
)


def keywords_in(tools: Iterable[Json]) -> set[str]:
    return {keyword for tool in tools for node in nodes_of(tool["parameters"]) for keyword in node}


def rewritten(schema: Json, dropped: Collection[str], const_as_enum: bool) -> Json:
    schema = deepcopy(schema)
    for node in list(nodes_of(schema)):
        for keyword in dropped:
            node.pop(keyword, None)
        if const_as_enum and "const" in node:
            node["enum"] = [node.pop("const")]
    return schema


def nodes_of(schema: object) -> Iterator[Json]:
    """The schema and each one inside it. An argument may have a keyword's name, and is not one."""
    if isinstance(schema, list):
        for item in schema:
            yield from nodes_of(item)
    elif isinstance(schema, dict):
        yield schema
        for keyword in schema.keys() & SUBSCHEMAS:
            yield from nodes_of(schema[keyword])
        for keyword in schema.keys() & NAMED_SUBSCHEMAS:
            yield from nodes_of(list(schema[keyword].values()))
