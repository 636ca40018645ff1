"""What the runner and a worker send each other: JSON and raw bytes, so that nothing from a game is ever unpickled."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from vista_cli.data import Json

LENGTH = struct.Struct("<I")


@dataclass(frozen=True, slots=True)
class Message:
    data: Json
    blobs: Sequence[bytes] = ()


def encode(message: Message) -> bytes:
    """The length of the body, and then the body, in which each part follows its own length."""
    body = b"".join(LENGTH.pack(len(part)) + part for part in (to_json(message.data), *message.blobs))
    return LENGTH.pack(len(body)) + body


def decode(body: bytes) -> Message:
    """Raises ValueError for anything that `encode` did not make."""
    parts, start = [], 0
    while start + LENGTH.size <= len(body):
        (size,) = LENGTH.unpack_from(body, start)
        start += LENGTH.size
        parts.append(body[start : start + size])
        start += size
    if not parts or start != len(body):
        raise ValueError("the parts do not fill the message")
    data = from_json(parts[0])
    if not isinstance(data, dict):
        raise ValueError("the first part is not an object")
    return Message(data, parts[1:])


def take(received: bytearray) -> Message | None:
    """Remove the first message, if all of it has arrived."""
    if len(received) < LENGTH.size:
        return None
    end = LENGTH.size + LENGTH.unpack_from(received)[0]
    if len(received) < end:
        return None
    body = bytes(received[LENGTH.size : end])
    del received[:end]
    return decode(body)
