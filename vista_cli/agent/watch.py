"""Signs in the usage figures that a server is not giving the model what we send, or has stopped caching."""

from collections import deque

from vista_cli.models.base import ModelTurn, Request, UserTurn
from vista_cli.results.events import Reply

CACHE_MINIMUM = 5000  # tokens; well above what any service needs before it caches
ADVICE = "Its score would be wrong. Fix the server, then use --redo; or set model.watch: off if the figures mislead."


def image_floor(turn: UserTurn) -> float:
    """Fewer tokens than any vision model spends on the turn's images."""
    return sum(min(64, picture.width * picture.height / 2048) for picture in turn.pictures())


def text_tokens(said: ModelTurn, turn: UserTurn) -> float:
    texts = [said.text, *(call.arguments for call in said.calls), *(p for p in turn.content() if isinstance(p, str))]
    return sum(map(len, texts)) / 4


class Watch:
    def __init__(self) -> None:
        self._shrank: deque[bool] = deque(maxlen=8)
        self._blind = self._misses = 0

    def observe(self, request: Request, reply: Reply) -> None:
        if len(request.turns) < 3:
            return
        before, said, added = request.turns[-3:]
        assert isinstance(before, UserTurn) and isinstance(said, ModelTurn) and isinstance(added, UserTurn)
        last = said.reply.usage.input
        if said.carried or not last or not reply.usage.input:
            return
        if request.cache and last >= CACHE_MINIMUM:
            self._misses = self._misses + 1 if reply.usage.cache_read < last / 2 else 0
        # Chat templates drop the reasoning of earlier tool calls at the next user message, which is no fault.
        earlier = request.turns[-4] if len(request.turns) > 3 else None
        if isinstance(earlier, ModelTurn) and earlier.reply.thinking and not before.pictures():
            return
        growth = reply.usage.input - last
        self._shrank.append(growth <= 0)
        if growth > 0 and added.pictures():
            self._blind = self._blind + 1 if growth - text_tokens(said, added) < image_floor(added) else 0

    @property
    def fault(self) -> str | None:
        if sum(self._shrank) >= 3:
            return f"the prompt does not grow with the history, so the server is dropping old messages. {ADVICE}"
        if self._blind >= 5:
            return f"images add no tokens to the prompt, so the server is dropping them. {ADVICE}"
        return None

    @property
    def cache_failing(self) -> bool:
        return self._misses >= 3
