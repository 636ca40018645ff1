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


class UsageCheck:
    """Compares each reply's token counts with the last one's, and with what was added in between."""

    def __init__(self) -> None:
        self._failed_to_grow: deque[bool] = deque(maxlen=8)  # for each of the latest calls
        self._weightless_images = 0  # calls in a row whose images added too few tokens
        self._doubtful_images = 0  # calls on which replayed reasoning could explain all the growth
        self._image_counted = False  # one clearly has been, which ends that doubt for good
        self._cache_misses = 0  # in a row

    def observe(self, request: Request, reply: Reply) -> None:
        if len(request.turns) < 3:
            return
        said, added = request.turns[-2:]
        assert isinstance(said, ModelTurn) and isinstance(added, UserTurn)
        last = said.reply.usage
        if said.carried or not last.input or not reply.usage.input:
            return
        if request.cache and last.input >= CACHE_MINIMUM:
            self._cache_misses = self._cache_misses + 1 if reply.usage.cache_read < last.input / 2 else 0
        growth = reply.usage.input - last.input
        if growth and strips_reasoning(request):
            return
        self._failed_to_grow.append(growth <= 0)
        if growth > 0 and added.pictures():
            self._weigh_images(growth, said, added)

    def _weigh_images(self, growth: int, said: ModelTurn, added: UserTurn) -> None:
        least = text_tokens(added) + image_floor(added)
        self._weightless_images = self._weightless_images + 1 if growth - said_tokens(said) < least else 0
        # Replayed reasoning can pass for an image. But where it is stripped, a thought can be as long as an image by
        # chance, so this counts only while it has held on every call.
        if said.raw and 0 <= growth - said.reply.usage.output < least and not self._image_counted:
            self._doubtful_images += 1
        else:
            self._doubtful_images, self._image_counted = 0, True

    @property
    def fault(self) -> str | None:
        if sum(self._failed_to_grow) >= 3:
            return f"the prompt does not grow with the history, so the server is dropping old messages. {ADVICE}"
        if self._weightless_images >= 5 or self._doubtful_images >= 8:
            return f"images add no tokens to the prompt, so the server is dropping them. {ADVICE}"
        return None

    @property
    def uneasy(self) -> bool:
        """Whether there is any sign at all, short of a fault."""
        return bool(any(self._failed_to_grow) or self._weightless_images or self._doubtful_images)

    @property
    def cache_failing(self) -> bool:
        return self._cache_misses >= 3
