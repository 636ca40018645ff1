"""One role's conversation. It only follows the log, so a continued run rebuilds exactly what was there."""

from vista_cli.agent.sizes import Size, size_of, size_of_reply
from vista_cli.harness.tools import CHECKPOINT, PLAY
from vista_cli.models.base import ModelTurn, Turn, UserTurn
from vista_cli.results.events import Call, Context, Event, Failure, Part, Reply, Result, Say, Step


class Conversation:
    def __init__(self, role: int, preamble: Size, limit: Size, reasoning: bool) -> None:
        self.role, self.limit = role, limit
        self._preamble, self._reasoning = preamble, reasoning
        self.turns: list[Turn] = []
        self.unanswered: list[Call] = []
        self.moved = False  # the game has, since this role's last reply
        self.behind = False  # another role has moved since this one was shown the game
        self.refused_at: dict[str, float] = {}
        self._begin()

    def _begin(self) -> None:
        self.size = self._preamble  # of the next request
        self.stride = Size()  # the most that one round has added
        self.cached = 0
        self.replies = 0
        self.closing: int | None = None  # replies since the checkpoint was asked for
        self.saved = False
        self.crowded = False  # a result did not fit
        self.unsendable = False
        self.rejected = False  # this request has been, before
        self._round_began = self.size

    def apply(self, event: Event) -> None:
        if isinstance(event, Step):
            self.moved = True
            self.behind |= event.role != self.role
        if getattr(event, "role", None) != self.role:
            return
        match event:
            case Context():
                self._reopen(event)
            case Reply():
                self._add_reply(event)
            case Result():
                self.unanswered.pop(0)
                self.saved |= self.closing is not None and event.call.tool == CHECKPOINT and not event.error
                self.crowded |= event.withheld and (event.call.tool == PLAY or self._half_full())
                self._extend((event,), ())
            case Say():
                self.behind &= event.reason != "turn"
                self.closing = 0 if event.reason == "checkpoint" else self.closing
                self._extend((), event.parts)
            case Failure(kind="too_large", measure=str(measure)) if len(self.turns) > 1:
                self._learn_limit(measure)
                self.unsendable = True
            case Failure(kind="rejected" | "stuck"):
                self.rejected, self.unsendable = True, event.kind == "stuck"

    def _learn_limit(self, measure: str) -> None:
        """Keep under a server's own limit, so that there is room for a checkpoint. One refusal may be a fluke."""
        size = getattr(self.size, measure)
        if measure in self.refused_at:
            learned = int(0.9 * max(size, self.refused_at[measure]))
            self.limit = self.limit._replace(**{measure: min(getattr(self.limit, measure), learned)})
        self.refused_at[measure] = size

    def _reopen(self, event: Context) -> None:
        kept = self.turns[len(self.turns) - event.keep :]
        self.turns, self.behind = [], self.behind and event.keep > 0
        self._begin()
        self._extend((), event.parts)
        for turn in kept:
            if isinstance(turn, ModelTurn):
                # Reasoning is signed over everything before it, so it cannot outlive the turns that were dropped.
                self.turns.append(carried := ModelTurn(turn.reply, reasoning=False, carried=True))
                self.size = self.size.plus(size_of_reply(carried))
            else:
                self._extend(turn.results, turn.parts)
        self._round_began, self.stride = self.size, Size()

    def _add_reply(self, reply: Reply) -> None:
        turn = ModelTurn(reply, self._reasoning)
        self.turns.append(turn)
        self.unanswered = list(turn.calls)
        self._round_began = self.size._replace(tokens=reply.usage.input or self.size.tokens)
        self.cached = round(self._round_began.tokens)
        self.size = self._round_began.plus(size_of_reply(turn))
        self.replies += 1
        self.moved = self.rejected = False
        if self.closing is not None:
            self.closing += 1

    def _extend(self, results: tuple[Result, ...], parts: tuple[Part, ...]) -> None:
        added = UserTurn(results, parts)
        if self.turns and isinstance(last := self.turns[-1], UserTurn):
            self.turns[-1] = UserTurn(last.results + results, last.parts + parts)
        else:
            self.turns.append(added)
        self.size = self.size.plus(size_of(added.content()))
        if self.replies:
            grown = zip(self.stride, self.size, self._round_began, strict=True)
            self.stride = Size(*(max(most, now - began) for most, now, began in grown))

    def _half_full(self) -> bool:
        return self.size.plus(self.size).exceeds(self.limit)
