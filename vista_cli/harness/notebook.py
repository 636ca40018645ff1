"""One role's two notes. The log is their source; the Markdown files are copies for people."""

from vista_cli.files import write_atomic
from vista_cli.harness.arguments import Mistake
from vista_cli.results.events import Event, Note, NoteName, Step
from vista_cli.results.layout import note_path
from vista_cli.results.log import EventLog

LIMITS: dict[NoteName, int] = {"guide": 64 << 10, "working": 16 << 10}


class Notebook:
    """Follows the log. The working note is cleared when a level is completed."""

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

    def read(self, name: NoteName) -> str:
        return self.text[name] if self.text[name].strip() else "(empty)"

    def save(self, notes: dict[NoteName, str]) -> None:
        for name, content in notes.items():
            if (size := len(content.encode())) > LIMITS[name]:
                raise Mistake(f"Nothing was saved: {name} has {size:,} bytes, and the limit is {LIMITS[name]:,}.")
        for name, content in notes.items():
            if content != self.text[name]:
                self._log.append(Note(role=self._role, name=name, content=content))

    def copy_to_disk(self) -> None:
        for name, content in self.text.items():
            if self._on_disk.get(name) != content:
                write_atomic(note_path(self._log.folder, self._role, name), content.encode())
                self._on_disk[name] = content
