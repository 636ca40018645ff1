"""Where a role stands in a hand-off, read from the log. The loop, the strategies and the MCP session all ask here."""

from dataclasses import dataclass
from enum import Enum

from vista_cli.harness.arguments import CHECKPOINT
from vista_cli.results.events import Context, Event, Reply, Result, Say, Step


class Phase(Enum):
    """Each value is what `Request.wants` then says."""

    PLAYING = "action"
    ANSWERING = "words"  # the context strategy has asked a question, and the game waits
    SAVING = "checkpoint"  # the model has been told to save its notes, and the game waits


@dataclass
class OpenQuestion:
    """Something that the context strategy has asked of the model, and what has come of it."""

    say: Say
    replies: int = 0
    answer: str | None = None  # None until it is answered; a saved checkpoint gives ""


class PhaseTracker:
    """Follows the log for one role."""

    def __init__(self, role: int) -> None:
        self._role = role
        self.questions: list[OpenQuestion] = []  # since play last went on
        self.fresh_context_due = False  # the game has called for one
        self.checkpoint_saved = False  # since the game called for it

    @property
    def phase(self) -> Phase:
        if not self.questions:
            return Phase.PLAYING
        return Phase.SAVING if self.questions[-1].say.reason == "checkpoint" else Phase.ANSWERING

    def apply(self, event: Event) -> None:
        if isinstance(event, Step):
            if event.ends_context and event.turn:
                self.fresh_context_due, self.checkpoint_saved = True, False
            return
        if getattr(event, "role", None) != self._role:
            return
        match event:
            case Say(reason="checkpoint" | "question"):
                self.questions.append(OpenQuestion(event))
            case Say(reason="resume"):
                self.questions = []
            case Context():
                self.questions = []
                self.fresh_context_due &= event.keep > 0
            case Reply() if self.questions:
                self.questions[-1].replies += 1
                if self.phase is Phase.ANSWERING and event.stop == "done" and event.text.strip():
                    self.questions[-1].answer = event.text
            case Result(error=False) if event.call.tool == CHECKPOINT:
                self.checkpoint_saved = True
                if self.phase is Phase.SAVING:
                    self.questions[-1].answer = ""
