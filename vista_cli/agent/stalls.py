"""Replies that get nowhere, and when there have been too many."""

from collections.abc import Sequence

from vista_cli.agent.phase import Phase, PhaseTracker
from vista_cli.harness.arguments import PLAY
from vista_cli.results.events import Branch, Event, Reply, Result, Step, Stop
from vista_cli.stops import Halt, StopReason

MAX_IDLE = 100
MAX_SILENT = 10
MAX_FORFEITS = 10
MAX_DISCARDED = 5
QUOTED_CHARS = 600


class Stalls:
    """Follows the log, and counts replies that lead to no action."""

    def __init__(self, phases: Sequence[PhaseTracker]) -> None:
        self._phases = phases
        self.plays = 0
        self._turn = 0
        self._idle = 0  # replies since the game last moved
        self._silent = 0  # in a row with no tool call
        self._discarded = 0  # in a row that were refused, cut off or empty
        self._forfeits = 0
        self._acted = False
        self._last = Reply()

    def apply(self, event: Event) -> None:
        match event:
            case Branch():  # how the source got on says nothing of this run's player and server
                self._idle = self._silent = self._discarded = self._forfeits = 0
                self._acted = False
                if event.inherited.fresh_context:
                    self.plays = self._turn
            case Step():
                self._idle, self._turn = 0, event.turn
                self._forfeits += event.refusal is not None
                self._acted |= event.action is not None
            case Reply(stop="done") if not self._playing(event.role):  # an answer to a question is not meant to act
                self._discarded = 0
            case Reply(stop="done"):
                self._last, self._discarded = event, 0
                self._idle += 1
                self._silent = 0 if event.calls else self._silent + 1
            case Reply():
                self._last = event
                self._discarded += 1
            case Result() if self._playing(event.role):
                self.plays += event.call.tool == PLAY
            case Stop():
                self._discarded = 0  # the user has seen why it stopped, and asks for another try

    def _playing(self, role: int) -> bool:
        return self._phases[role].phase is Phase.PLAYING

    @property
    def stalled(self) -> bool:
        return self._idle >= MAX_IDLE or self._silent >= MAX_SILENT

    @property
    def never_acts(self) -> bool:
        """Whether it has got nowhere with no valid action. Forfeits count, as they keep a game from stalling."""
        return not self._acted and (self.stalled or self._forfeits >= MAX_FORFEITS)

    def why_it_never_acts(self) -> str:
        return (
            "no reply has been a valid action yet, so tool calls may not be getting through (a local server may need "
            f"its tool-call parser switched on). The last reply was: {self._last_words()}"
        )

    def check_discarded(self) -> None:
        if self._discarded < MAX_DISCARDED:
            return
        if self._last.stop == "empty":
            cause = f"{MAX_DISCARDED} replies in a row were discarded, the last as an empty message"
            raise Halt(StopReason.NO_ANSWER, cause)
        cause = f"{MAX_DISCARDED} replies in a row were refused or cut off at the output limit"
        if category := self._last.served.get("refusal"):
            cause += f" (refusal category: {category})"
        raise Halt(StopReason.OBJECTED_TO, f"{cause}. The last was: {self._last_words()}")

    def _last_words(self) -> str:
        calls = [f"{call.tool}({call.arguments})" for call in self._last.calls]
        return " ".join([self._last.text, *calls]).strip()[:QUOTED_CHARS] or "(no words)"
