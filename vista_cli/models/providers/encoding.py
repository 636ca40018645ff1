"""Between our values and the JSON of requests and replies."""

import base64
import json
from collections.abc import AsyncIterator

from pydantic_core import from_json

from vista_cli.data import Json
from vista_cli.models.base import Request
from vista_cli.results.events import Picture

CHUNK_BYTES = 1 << 18


def encode_picture(picture: Picture, request: Request) -> str:
    return base64.b64encode(request.pictures.read(picture.path)).decode()


def data_url(picture: Picture, request: Request) -> str:
    return f"data:image/png;base64,{encode_picture(picture, request)}"


def overlaid(body: Json, extra: Json) -> Json:
    """The body with the user's own fields, where a null removes a field."""
    result = dict(body)
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(body.get(name), dict):
            result[name] = overlaid(body[name], value)
        elif isinstance(value, dict):
            result[name] = overlaid({}, value)
        else:
            result[name] = value
    return result


async def chunks(data: bytes) -> AsyncIterator[bytes]:
    """Given whole, a body would be copied by each layer below, and kept until its reply had ended."""
    for start in range(0, len(data), CHUNK_BYTES):
        yield data[start : start + CHUNK_BYTES]


def well_formed[T](value: T) -> T:
    """A stream can split an emoji between two events, or end on half of one, which no log or request can hold."""
    text = json.dumps(value, ensure_ascii=False)
    mended: T = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return mended


def as_object(arguments: str) -> Json | None:
    try:
        value = from_json(well_formed(arguments), allow_inf_nan=False)
        if isinstance(value, str):  # some servers encode them twice
            value = from_json(value, allow_inf_nan=False)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def as_text(arguments: object) -> str:
    """Some servers give a call's arguments as an object."""
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))


def as_sent_back(arguments: str) -> str:
    """Servers parse old calls to fill their templates, so broken JSON would fail every later request."""
    if (given := as_object(arguments)) is None:
        return "{}"
    return arguments if arguments.lstrip().startswith("{") else as_text(given)


def tokens(usage: Json, *names: str) -> int:
    """The first of these counts that the server gives."""
    for name in names:
        if usage.get(name):
            return max(0, int(usage[name]))
    return 0
