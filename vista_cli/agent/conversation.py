"""One role's conversation. It only follows the log, so a continued run rebuilds exactly what was there."""

from dataclasses import dataclass, field
from enum import Enum, auto

from vista_cli.agent.room import Room
from vista_cli.agent.sizes import size_of, size_of_reply
from vista_cli.harness.arguments import CHECKPOINT
from vista_cli.models.base import ModelTurn, Turn, UserTurn, Wants
from vista_cli.results.events import Call, Context, Event, Failure, Part, Reply, Result, Say, Step


class Verdict(Enum):
    """What is known of the request that is due."""

    UNTRIED = auto()
    REJECTED = auto()  # it may yet pass
    UNSENDABLE = auto()  # only a fresh context will do


@dataclass(frozen=True, slots=True)
class Standing:
    """What a context strategy decides by."""

    full: bool
    tokens: int
    rounds: int
    replies: int
    moved: bool


@dataclass
class Question:
    """Something that the context strategy has asked of the model, and what has come of it."""

    say: Say
    replies: int = 0
    answer: str | None = None  # of a checkpoint, the empty text once it is saved


@dataclass
class Interlude:
    """The game waits while the strategy asks its questions.

    The standing is held as it was before the first, so that after a crash the strategy comes to the same questions.
    """

    standing: Standing
    questions: list[Question] = field(default_factory=list)


class Conversation:
    """The turns of the present context, and what is due next."""

    def __init__(self, role: int, room: Room, reasoning: bool) -> None:
        self.role, self.room, self._reasoning = role, room, reasoning
        self.turns: list[Turn] = []
        self.unanswered: list[Call] = []  # of the last reply
        self.verdict = Verdict.UNTRIED
        self.interlude: Interlude | None = None
        self.refusals = 0
        self.moved = False  # the game has, since this role's last reply
        self.behind = False  # another role has moved since this one was shown the game
        self.expired = False  # the game has called for a fresh context

    @property
    def standing(self) -> Standing:
        if self.interlude:
            return self.interlude.standing
        room = self.room
        return Standing(
            room.full or self.expired, round(room.size.tokens), len(self.turns) // 2, room.replies, self.moved
        )

    @property
    def question(self) -> Question | None:
        return self.interlude.questions[-1] if self.interlude else None

    @property
    def wants(self) -> Wants:
        if self.question is None:
            return "action"
        return "checkpoint" if self.question.say.reason == "checkpoint" else "words"

    @property
    def sendable(self) -> bool:
        return self.verdict is not Verdict.UNSENDABLE and not self.refused and not self.room.overflowing

    @property
    def refused(self) -> bool:
        """Whether the last reply was a refusal. One recurs until the context is replaced."""
        replies = [turn.reply for turn in self.turns[-2:] if isinstance(turn, ModelTurn)]
        return bool(replies) and replies[-1].stop == "refused"

    def apply(self, event: Event) -> None:
        if isinstance(event, Step):
            self.moved = True
            if event.ends_context and self.turns:
                self.expired = True
            if event.role != self.role:
                self.behind = True
        if getattr(event, "role", None) != self.role:
            return
        match event:
            case Context():
                self._reopen(event)
            case Reply():
                self._add_reply(event)
            case Result():
                self._add_result(event)
            case Say():
                self._add_message(event)
            case Failure(kind="too_large", measure=measure) if measure and len(self.turns) > 1:
                self.room.refused(measure)
                self.verdict = Verdict.UNSENDABLE
            case Failure(kind="stuck"):
                self.verdict = Verdict.UNSENDABLE
            case Failure(kind="rejected"):
                self.verdict = Verdict.REJECTED

    def _reopen(self, event: Context) -> None:
        kept = self.turns[len(self.turns) - event.keep :]
        self.turns, self.verdict, self.interlude = [], Verdict.UNTRIED, None
        if not kept:
            self.behind = False  # the opening shows the game as it is
            self.expired = False
        self.room.empty()
        self.room.add(size_of(event.parts))
        self._extend(parts=event.parts)
        for turn in kept:
            if isinstance(turn, ModelTurn):
                # Reasoning is signed over everything before it, so it cannot outlive the turns that were dropped.
                carried = ModelTurn(turn.reply, reasoning=False, carried=True)
                self.turns.append(carried)
                self.room.add(size_of_reply(carried))
            else:
                self._extend(turn.results, turn.parts)
                self.room.add(size_of(turn.content()))

    def _add_reply(self, reply: Reply) -> None:
        turn = ModelTurn(reply, self._reasoning)
        self.turns.append(turn)
        self.refusals += reply.stop == "refused"
        self.room.add_reply(reply.usage.input, size_of_reply(turn))
        self.unanswered, self.verdict, self.moved = list(turn.calls), Verdict.UNTRIED, False
        if question := self.question:
            question.replies += 1
            if question.say.reason == "question" and reply.stop == "done" and reply.text.strip():
                question.answer = reply.text

    def _add_result(self, result: Result) -> None:
        self.unanswered.pop(0)
        self.room.add_result(result)
        self._extend(results=(result,))
        question = self.question
        if question and question.say.reason == "checkpoint" and result.call.tool == CHECKPOINT and not result.error:
            question.answer = ""

    def _add_message(self, say: Say) -> None:
        if say.reason in ("checkpoint", "question"):
            self.interlude = self.interlude or Interlude(self.standing)
            self.interlude.questions.append(Question(say))
        elif say.reason == "resume":
            self.interlude = None
        elif say.reason == "turn":
            self.behind = False
        self.room.add(size_of(say.parts))
        self._extend(parts=say.parts)

    def _extend(self, results: tuple[Result, ...] = (), parts: tuple[Part, ...] = ()) -> None:
        last = self.turns[-1] if self.turns else None
        if isinstance(last, UserTurn):
            self.turns[-1] = UserTurn(last.results + results, last.parts + parts)
        else:
            self.turns.append(UserTurn(results, parts))
