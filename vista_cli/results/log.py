"""Appending to an episode's log, and reading it back."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, BinaryIO, cast

from pydantic import Field, TypeAdapter, ValidationError

from vista_cli.clock import awake
from vista_cli.errors import explain
from vista_cli.redaction import keep_ambient_secrets, redact_play
from vista_cli.results import migrations
from vista_cli.results.events import FORMAT, Event, Reply, Start, Step, Summary

LOG = "events.jsonl"
FORMAT_FIELD = re.compile(rb'\{"type": ?"(?:start|summary)", ?"format": ?(\d+)')
TAIL_BYTES = 2048  # enough for most last lines


class DamagedLog(Exception):
    """A log that cannot be trusted. A torn last line is not damage: it is what a crash leaves."""


@cache
def codec() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="type")])


def parse(line: bytes) -> Event:
    if (found := FORMAT_FIELD.match(line)) and int(found[1]) > FORMAT:
        raise DamagedLog(f"it has format {int(found[1])}, which needs a newer vista")
    with suppress(ValidationError):
        return codec().validate_json(line)
    try:
        return codec().validate_json(migrations.migrate_line(line))
    except ValidationError as error:
        raise DamagedLog(explain(error)) from None


def read_lines(folder: Path) -> Iterator[bytes]:
    """The whole lines of a log, which may be missing or still growing."""
    if (folder / LOG).is_file():
        with (folder / LOG).open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") and not is_summary(line):
                    return
                yield line


def is_summary(line: bytes) -> bool:
    """Whether an unterminated line is a whole summary, as in a log that an editor has saved."""
    try:
        return isinstance(parse(line), Summary)
    except DamagedLog:
        return False


def read_events(folder: Path) -> Iterator[Event]:
    turn, start, latest = 0, None, None
    for number, line in enumerate(read_lines(folder), 1):
        try:
            event = parse(line)
            if isinstance(event, Start) != (number == 1):
                raise DamagedLog("a log has one start event, on its first line")
            if isinstance(event, Step):
                if event.turn != turn:
                    raise DamagedLog(f"turn {event.turn} stands where turn {turn} should")
                turn, latest = turn + 1, event
        except DamagedLog as error:
            raise DamagedLog(f"{LOG} line {number}: {error}") from None
        start = start or cast(Start, event)
        yield migrations.migrate_event(event, start, latest)


def read_start(folder: Path) -> Start | None:
    """None for an episode that has not begun."""
    start = next(read_events(folder), None)
    return start if isinstance(start, Start) else None


def last_line(file: BinaryIO) -> bytes:
    """From the end of the file, reaching further back until the line's beginning is in view."""
    size, reach = file.seek(0, os.SEEK_END), TAIL_BYTES
    while True:
        file.seek(max(0, size - reach))
        tail = file.read()
        newline = tail.rstrip().rfind(b"\n")
        if newline >= 0 or reach >= size:
            return tail[newline + 1 :]
        reach *= 2


class EventLog:
    """The one writer of a log. Its followers see each event, whether read back or newly written."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._followers: list[Callable[[Event], None]] = []
        self._file: BinaryIO | None = None
        self._size = 0
        self._zero = awake()
        self._held: float | None = None  # when the clock was stopped

    def follow(self, follower: Callable[[Event], None]) -> None:
        self._followers.append(follower)

    def open(self) -> None:
        """Show the followers the past, and get ready to append after its last whole line."""
        keep_ambient_secrets()
        self._end_last_line()
        seconds = 0.0
        for event in read_events(self.folder):
            seconds = event.t
            self._show(event)
        self._size = sum(map(len, read_lines(self.folder)))
        self.folder.mkdir(parents=True, exist_ok=True)
        self._file = (self.folder / LOG).open("ab", buffering=0)
        self._file.truncate(self._size)
        self._zero = awake() - seconds

    def _end_last_line(self) -> None:
        """A whole event that lacks only its newline may be a paid reply, and must not be cut off as torn."""
        with suppress(FileNotFoundError, DamagedLog):
            with (self.folder / LOG).open("rb") as log:
                line = last_line(log)
            if not line.endswith(b"\n"):
                parse(line)
                with (self.folder / LOG).open("ab") as file:
                    file.write(b"\n")

    @property
    def empty(self) -> bool:
        return self._size == 0

    def append(self, event: Event) -> None:
        if self._file is None:
            raise OSError(f"{self.folder / LOG} is not open for writing")
        event = replace(event, t=round(self.seconds, 3))
        line = codec().dump_json(event) + b"\n"
        if not isinstance(event, Start | Step | Summary):  # those hold no free text, and must match other records
            text = line.decode()
            if (clean := redact_play(text)) != text:
                line = clean.encode()
                event = parse(line)
        try:
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError:
            self.close()  # another line after a torn one would turn it into damage
            raise
        self._size += len(line)
        if isinstance(event, Reply) and event.usd:
            os.fsync(self._file.fileno())  # what was paid for survives a power cut too
        self._show(event)

    def _show(self, event: Event) -> None:
        for follower in self._followers:
            follower(event)

    @property
    def seconds(self) -> float:
        return (self._held or awake()) - self._zero

    def discount(self, seconds: float) -> None:
        """Take time that was not play, such as an outage, off the episode's clock."""
        self._zero += seconds

    @contextmanager
    def untimed(self) -> Iterator[None]:
        self._held = began = awake()
        try:
            yield
        finally:
            self._held = None
            self.discount(awake() - began)

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
