"""Signs in the usage figures that a server is not giving the model what we send, or has stopped caching."""

from collections import deque

from vista_cli.models.base import ModelTurn, Request, UserTurn
from vista_cli.results.events import Reply

CACHE_MINIMUM = 5000  # tokens; well above what any service needs before it caches
THOUGHT_END = "</think>"  # a server with no reasoning parser leaves the reasoning in the text
ADVICE = "Its score would be wrong. Fix the server, then use --redo; or set model.watch: off if the figures mislead."


def image_floor(turn: UserTurn) -> float:
    """Fewer tokens than any vision model spends on the turn's images."""
    return sum(min(64, picture.width * picture.height / 2048) for picture in turn.pictures())


def text_tokens(turn: UserTurn) -> float:
    return sum(len(part) for part in turn.content() if isinstance(part, str)) / 4


def said_tokens(turn: ModelTurn) -> float:
    """Of the part of a reply that every chat template keeps."""
    return (len(turn.text.rpartition(THOUGHT_END)[2]) + sum(len(call.arguments) for call in turn.calls)) / 4


def strips_reasoning(request: Request) -> bool:
    """Chat templates drop the reasoning of earlier tool calls at the next user message, which is no fault."""
    if len(request.turns) < 5:
        return False
    earlier, before, _, added = request.turns[-4:]
    assert isinstance(earlier, ModelTurn) and isinstance(before, UserTurn) and isinstance(added, UserTurn)
    thought = (earlier.raw and earlier.reply.thinking) or THOUGHT_END in earlier.text
    return bool(thought and (added.parts or added.pictures()) and not (before.parts or before.pictures()))


class Watch:
    def __init__(self) -> None:
        self._shrank: deque[bool] = deque(maxlen=8)
        self._blind = self._misses = 0
        self._doubts: int | None = 0  # None once an image has clearly been counted

    def observe(self, request: Request, reply: Reply) -> None:
        if len(request.turns) < 3:
            return
        said, added = request.turns[-2:]
        assert isinstance(said, ModelTurn) and isinstance(added, UserTurn)
        last = said.reply.usage
        if said.carried or not last.input or not reply.usage.input:
            return
        if request.cache and last.input >= CACHE_MINIMUM:
            self._misses = self._misses + 1 if reply.usage.cache_read < last.input / 2 else 0
        growth = reply.usage.input - last.input
        if growth and strips_reasoning(request):
            return
        self._shrank.append(growth <= 0)
        if growth > 0 and added.pictures():
            least = text_tokens(added) + image_floor(added)
            self._blind = self._blind + 1 if growth - said_tokens(said) < least else 0
            # Replayed reasoning can pass for an image. But where it is stripped, a thought can be as long as an image
            # by chance, so this counts only while it has held on every call.
            explained = said.raw and 0 <= growth - last.output < least
            self._doubts = self._doubts + 1 if explained and self._doubts is not None else None

    @property
    def fault(self) -> str | None:
        if sum(self._shrank) >= 3:
            return f"the prompt does not grow with the history, so the server is dropping old messages. {ADVICE}"
        if self._blind >= 5 or (self._doubts or 0) >= 8:
            return f"images add no tokens to the prompt, so the server is dropping them. {ADVICE}"
        return None

    @property
    def uneasy(self) -> bool:
        """Whether there is any sign at all, short of a fault."""
        return bool(any(self._shrank) or self._blind or self._doubts)

    @property
    def cache_failing(self) -> bool:
        return self._misses >= 3
