"""The events of a reply, read from its bytes.

The SDKs' readers pass over a body that is no stream, an event with no name and the `[DONE]` mark. Each of those
says what became of a call.
"""

import json
from collections.abc import AsyncIterator

from vista_cli.data import Json
from vista_cli.models.faults import CallError
from vista_cli.models.providers import server_errors

DONE: Json = {"type": "[DONE]"}
FRAMING = (b":", b"id:", b"retry:")
BOM = b"\xef\xbb\xbf"


async def events_of(body: AsyncIterator[bytes]) -> AsyncIterator[Json]:
    """A whole JSON reply, from a server that does not stream, is one event."""
    name, data = b"", b""
    other: list[bytes] = []
    async for line in lines_of(body):
        if line.startswith(b"event:"):
            name = line.removeprefix(b"event:").strip()
        elif line.startswith(b"data:"):
            data += line.removeprefix(b"data:").strip()
            if data == b"[DONE]":
                yield DONE
                return
            event = parsed(data)
            if event is not None:  # some servers leave out the blank line that should end it
                yield as_event(name, event)
                name, data = b"", b""
        elif not line.strip() and data:
            if name != b"error" and data.startswith((b"{", b"[")):
                raise CallError("broken", f"the stream was malformed: {text_of(data)}")
            yield as_event(name, text_of(data))
            name, data = b"", b""
        elif line.strip() and not line.startswith(FRAMING):
            other.append(line)
    if other:
        yield whole_body(b"\n".join(other))


async def lines_of(body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    rest = b""
    async for chunk in body:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line.removeprefix(BOM)
    yield rest
    yield b""


def as_event(name: bytes, value: object) -> Json:
    if name == b"error" and not server_errors.is_error(value):
        return {"type": "error", "error": value}
    if isinstance(value, list) and len(value) == 1:  # Google puts an error in a list
        value = value[0]
    if isinstance(value, dict):
        return value
    return {"data": value}  # a keep-alive, or words to quote if nothing follows


def whole_body(data: bytes) -> Json:
    value = parsed(data)
    if (
        isinstance(value, dict)
        and not server_errors.is_error(value)
        and any(map(value.get, ("choices", "output", "role")))
    ):
        return value
    raise server_errors.classify(server_errors.NO_STREAM, value or text_of(data))


def parsed(data: bytes) -> object:
    try:
        return json.loads(data)
    except ValueError:
        return None


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")
