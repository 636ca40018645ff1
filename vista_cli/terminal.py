"""Messages for people go to standard error, as plain text whoever wrote them."""

import io
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TextIO

from vista_cli.redaction import redact_play

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Forgiving(io.FileIO):
    """A standard stream whose reader may go away, as `head` or a dropped terminal does, without ending a paid run."""

    ignored: type[OSError] = OSError

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except self.ignored:
            return memoryview(data).nbytes


def forgiving(stream: TextIO, ignored: type[OSError]) -> TextIO:
    """Streams that are not the process's own, and a Windows console, are left as they are."""
    buffer = getattr(stream, "buffer", None)
    if stream not in (sys.__stdout__, sys.__stderr__) or not isinstance(getattr(buffer, "raw", buffer), io.FileIO):
        return stream
    raw = Forgiving(stream.fileno(), "w", closefd=False)
    raw.ignored = ignored
    return io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", "replace", line_buffering=True)


class Redacting:
    """Standard error, to which the user's own code prints too."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redact_play(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def plain(text: str) -> str:
    """Replace what a terminal would obey."""
    return CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def tell(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 8, separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    every = [str(name) for name in names]
    shown = separator.join(every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def brief(number: int) -> str:
    """A large count in a few characters, such as 1.2M."""
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "K")):
        if number >= size:
            return f"{number / size:.1f}{suffix}"
    return str(number)
