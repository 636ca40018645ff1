"""One role's two notes. The log is their source; the Markdown files are copies for people."""

from collections.abc import Iterator
from functools import partial

from pydantic import Field

from vista_cli.environments.base import Arguments
from vista_cli.files import write_atomic
from vista_cli.harness.tools import CHECKPOINT, Mistake, NoArguments, Tool
from vista_cli.results.events import Event, Note, NoteName, Part, Step
from vista_cli.results.log import EventLog
from vista_cli.results.runs import note_path

LIMITS: dict[NoteName, int] = {"guide": 64 << 10, "working": 16 << 10}
PURPOSES: dict[NoteName, str] = {
    "guide": "what holds across levels",
    "working": "the level at hand; it is cleared when the level is completed",
}


class Write(Arguments):
    content: str


class Checkpoint(Arguments):
    working: str = Field(description="The whole new WORKING.md.")
    guide: str | None = Field(default=None, description="The whole new GUIDE.md, if it should change.")


class Notes:
    def __init__(self, role: int, log: EventLog) -> None:
        self._role, self._log = role, log
        self.text: dict[NoteName, str] = dict.fromkeys(LIMITS, "")
        self._on_disk: dict[NoteName, str] = {}
        self._completed = 0
        log.follow(self._apply)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Note) and event.role == self._role:
            self.text[event.name] = event.content
        elif isinstance(event, Step) and event.levels_completed > self._completed:
            self._completed, self.text["working"] = event.levels_completed, ""

    def tools(self) -> Iterator[Tool]:
        for name, purpose in PURPOSES.items():
            file = f"{name.upper()}.md"
            yield Tool(f"read_{name}", f"Read {file}.", NoArguments, partial(self._read, name))
            description = f"Replace all of {file}, your note of {purpose}. Up to {LIMITS[name] >> 10} KiB."
            yield Tool(f"write_{name}", description, Write, partial(self._write, name))
        description = "When told that this context is ending, save what you need to carry on from a fresh one."
        yield Tool(CHECKPOINT, description, Checkpoint, self._checkpoint)

    def _read(self, name: NoteName, _: NoArguments) -> list[Part]:
        return [self.text[name] if self.text[name].strip() else "(empty)"]

    def _write(self, name: NoteName, call: Write) -> list[Part]:
        return self.save({name: call.content})

    def _checkpoint(self, call: Checkpoint) -> list[Part]:
        # An empty guide here means "no change": models fill optional arguments with blanks.
        return self.save({"working": call.working, "guide": call.guide} if call.guide else {"working": call.working})

    def save(self, notes: dict[NoteName, str]) -> list[Part]:
        for name, content in notes.items():
            if (size := len(content.encode())) > LIMITS[name]:
                raise Mistake(f"Nothing was saved: {name} has {size:,} bytes, and the limit is {LIMITS[name]:,}.")
        for name, content in notes.items():
            if content != self.text[name]:
                self._log.append(Note(role=self._role, name=name, content=content))
        return ["Saved."]

    def copy_to_disk(self) -> None:
        for name, content in self.text.items():
            if self._on_disk.get(name) != content:
                write_atomic(note_path(self._log.folder, self._role, name), content.encode())
                self._on_disk[name] = content
