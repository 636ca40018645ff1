"""The ways in which Chat Completions servers are particular about a request, and what each is sent instead."""

import re
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy

from vista_cli.data import Json
from vista_cli.harness.arguments import NAMED_SUBSCHEMAS, SUBSCHEMAS
from vista_cli.models.base import Request
from vista_cli.models.providers import refusals

NEW_LIMIT = "max_completion_tokens"
BRIDGE = "assistant between tool and user"
NAMED_RESULTS = "named tool results"
NULL_CONTENT = "null for empty content"
BLANK_REASONING = "reasoning_content in every reply"
PLAIN_CONTENT = "content as text"

OF_A_HISTORY = {
    BRIDGE: r"\broles?\b.*(after|alternate|order)|(after|alternate|follow).*\brole|message.order|'user'.*'tool'",
    NAMED_RESULTS: r"function_response|name cannot be empty|contains an invalid argument",
    NULL_CONTENT: r"(content|text|message).*(non-?empty|not be (empty|blank)|is (empty|blank))",
    BLANK_REASONING: r"reasoning_content.*(missing|must be passed|required)|missing\W+reasoning_content",
}
STANDARD_FIELDS = {"role", "content", "tool_calls"}
# The harness checks every call itself, so a schema can do without these.
HINTS = frozenset(
    {
        *("additionalProperties", "patternProperties", "propertyNames", "prefixItems", "uniqueItems"),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format", "default", "examples"),
    }
)


def remedies(cause: str, request: Request) -> set[str]:
    """Those that the server's words ask for."""
    found = set(refusals.unwanted(cause, keywords_in(request.tools) & HINTS))
    if refusals.names(cause, NEW_LIMIT):
        found.add(NEW_LIMIT)
    if request.replies:
        found |= {name for name, pattern in OF_A_HISTORY.items() if re.search(pattern, cause, re.IGNORECASE)}
        own_fields = {name for reply in request.replies for message in reply.raw or () for name in message}
        found |= set(refusals.unwanted(cause, own_fields - STANDARD_FIELDS))
    return found


def last_resort(request: Request) -> set[str]:
    """Parts may hold reasoning, so they are given up only if the first message with any is the one refused."""
    in_parts = [reply for reply in request.replies if reply.raw and isinstance(reply.raw[0]["content"], list)]
    if in_parts and in_parts[0] is request.replies[-1]:
        return {PLAIN_CONTENT}
    return set()


def as_taken(message: Json, text: str, concessions: set[str]) -> Json:
    """The assistant's message, as this server takes it back."""
    message = {name: value for name, value in message.items() if refusals.without(name) not in concessions}
    if PLAIN_CONTENT in concessions:
        message["content"] = text
    if NULL_CONTENT in concessions and not text.strip() and isinstance(message["content"], str):
        message["content"] = None
    if BLANK_REASONING in concessions:
        message.setdefault("reasoning_content", "")
    return message


def keywords_in(tools: Iterable[Json]) -> set[str]:
    return {keyword for tool in tools for node in nodes_of(tool["parameters"]) for keyword in node}


def without_keywords(schema: Json, dropped: Collection[str]) -> Json:
    schema = deepcopy(schema)
    for node in list(nodes_of(schema)):
        for keyword in dropped:
            node.pop(keyword, None)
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
