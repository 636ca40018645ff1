"""One role's conversation. Its messages come from the log alone, so a continued run rebuilds exactly what was there."""

from dataclasses import dataclass, replace

from vista_cli.agent.context_size import ContextSize, size_of, size_of_reply
from vista_cli.agent.phase import Phase, PhaseTracker
from vista_cli.data import Json
from vista_cli.harness.history import level_of
from vista_cli.models.base import ModelTurn, Turn, UserTurn
from vista_cli.results.events import Call, Context, Event, Failure, Reply, Result, Say, Step


@dataclass(frozen=True, slots=True)
class ContextState:
    """What a context strategy decides by."""

    full: bool
    tokens: int
    rounds: int
    replies: int
    moved: bool


class Conversation:
    """The turns of the present context, and what is due next. The log shows each event to `tracker` first."""

    def __init__(self, role: int, tracker: PhaseTracker, size: ContextSize, reasoning: bool) -> None:
        self.role, self.tracker, self.size, self._reasoning = role, tracker, size, reasoning
        self.turns: list[Turn] = []
        self.unanswered: list[Call] = []  # the tool calls of the last reply that have no result yet
        self.rejected = False  # the server has rejected it as it now stands, but a later try may work
        self.unusable = False  # it cannot be sent, and only a fresh context will do
        self.refusals = 0
        self.moved = False  # the game has moved since this role's last reply
        self.behind = False  # another role has moved since this one was shown the game
        self._game: Json = {}  # its latest level, state and available actions
        self._before_questions = self._present_state()

    @property
    def state(self) -> ContextState:
        """During a hand-off this stays as it was before, so that after a crash the strategy asks the same questions."""
        return self._present_state() if self.tracker.phase is Phase.PLAYING else self._before_questions

    def _present_state(self) -> ContextState:
        full = self.size.full or self.tracker.fresh_context_due
        return ContextState(full, round(self.size.now.tokens), len(self.turns) // 2, self.size.replies, self.moved)

    @property
    def sendable(self) -> bool:
        return not (self.unusable or self.refused or self.size.overflowing)

    @property
    def refused(self) -> bool:
        """Whether the last reply was a refusal. One recurs until the context is replaced."""
        replies = [turn.reply for turn in self.turns[-2:] if isinstance(turn, ModelTurn)]
        return bool(replies) and replies[-1].stop == "refused"

    def apply(self, event: Event) -> None:
        if isinstance(event, Step):
            self.moved = True
            self.behind |= event.role != self.role
            self._game = {"level": level_of(event), "state": event.state, "available": event.available}
            return
        if getattr(event, "role", None) != self.role:
            return
        match event:
            case Context():
                self._reopen(event)
            case Reply():
                self._add_reply(event)
            case Result():
                self.unanswered.pop(0)
                self.size.add_result(event)
                self._extend(UserTurn(results=(event,), game=self._game))
            case Say():
                self._add_message(event)
            case Failure(kind="too_large", measure=measure) if measure and len(self.turns) > 1:
                self.size.note_refusal(measure)
                self.unusable = True
            case Failure(kind="stuck"):
                self.unusable = True
            case Failure(kind="rejected"):
                self.rejected = True

    def _reopen(self, event: Context) -> None:
        kept, game = self.turns[len(self.turns) - event.keep :], self._game
        if not kept:
            self.behind = False  # the opening shows the game as it is
        elif isinstance(before := self.turns[-event.keep - 1], UserTurn):
            game = before.game  # the opening repeats that turn
        self.turns = [UserTurn(parts=event.parts, game=game)]
        self.rejected = self.unusable = False
        self.size.reset()
        self.size.add(size_of(event.parts))
        for turn in kept:
            if isinstance(turn, ModelTurn):
                # Reasoning is signed over everything before it, so it cannot outlive the turns that were dropped.
                carried = ModelTurn(turn.reply, reasoning=False, carried=True)
                self.turns.append(carried)
                self.size.add(size_of_reply(carried))
            else:
                self._extend(replace(turn, wire=None))
                self.size.add(size_of(turn.content()))

    def _add_reply(self, reply: Reply) -> None:
        turn = ModelTurn(reply, self._reasoning)
        self.turns.append(turn)
        self.refusals += reply.stop == "refused"
        self.size.add_reply(reply.usage.input, size_of_reply(turn))
        self.unanswered = list(turn.calls)
        self.rejected = self.unusable = self.moved = False

    def _add_message(self, say: Say) -> None:
        questions = self.tracker.questions
        if questions and say is questions[0].say:
            self._before_questions = self._present_state()
        if say.reason == "turn":
            self.behind = False
        self.size.add(size_of(say.parts))
        self._extend(UserTurn(parts=say.parts, game=self._game))

    def _extend(self, added: UserTurn) -> None:
        """All that comes between two replies is one turn."""
        if self.turns and isinstance(last := self.turns[-1], UserTurn):
            self.turns[-1] = UserTurn(last.results + added.results, last.parts + added.parts, added.game)
        else:
            self.turns.append(added)
