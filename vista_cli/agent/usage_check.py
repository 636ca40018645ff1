"""Signs in the usage figures that a server is not giving the model what we send, or has stopped caching."""

from collections import deque
from collections.abc import Sequence

from vista_cli.models.base import ModelTurn, Request, Turn, UserTurn
from vista_cli.results.events import Reply

CACHE_MINIMUM = 5000  # tokens; well above what any service needs before it caches
DOUBTFUL_CALLS = 8
THOUGHT_END = "</think>"  # a server with no reasoning parser leaves the reasoning in the text


def image_floor(turn: UserTurn) -> float:
    """Fewer tokens than any vision model spends on the turn's images."""
    return sum(min(64, picture.width * picture.height / 2048) for picture in turn.pictures())


def text_tokens(turn: UserTurn) -> float:
    return sum(len(part) for part in turn.content() if isinstance(part, str)) / 4


def said_tokens(turn: ModelTurn) -> float:
    """Of the part of a reply that every chat template keeps."""
    return (len(turn.text.rpartition(THOUGHT_END)[2]) + sum(len(call.arguments) for call in turn.calls)) / 4


def thought_tokens(turn: ModelTurn) -> float:
    """The most that a reply's reasoning can have added to a prompt, shown or hidden."""
    shown = len(turn.reply.thinking) + len(turn.text.rpartition(THOUGHT_END)[0])
    return max(shown / 2, turn.reply.usage.output - said_tokens(turn) / 2)


def droppable_reasoning(turns: Sequence[Turn]) -> float:
    """The tokens of reasoning in the last prompt that a server may rightly leave out of this one.

    Many drop all reasoning at each user message, and in Chat Completions a tool's pictures come in one.
    """
    added = turns[-1]
    assert isinstance(added, UserTurn)
    if not (added.parts or added.pictures()):
        return 0
    tokens = 0.0
    for turn in reversed(turns[:-2]):
        if isinstance(turn, ModelTurn):
            tokens += thought_tokens(turn)
        elif turn.parts or (turn.pictures() and not added.parts):
            break
    return tokens


def excusable_loss(turns: Sequence[Turn]) -> float:
    """Other servers keep only the latest reasoning, so a short thought can take a long one's place."""
    replies = [turn for turn in turns[-4:] if isinstance(turn, ModelTurn)]
    replaced = thought_tokens(replies[0]) - thought_tokens(replies[-1])
    return max(droppable_reasoning(turns), replaced)


class UsageCheck:
    """Compares each reply's token counts with the last one's, and with what was added in between."""

    def __init__(self) -> None:
        self._failed_to_grow: deque[bool] = deque(maxlen=8)  # for each of the latest calls
        self._weightless_images = 0  # calls in a row whose images added too few tokens
        self._doubtful_images = 0  # calls on which replayed reasoning could explain all the growth
        self._image_counted = False  # an image has clearly added tokens, so no later call is doubtful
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
        expected = said_tokens(said) + text_tokens(added) + image_floor(added)
        if growth and growth < expected <= growth + excusable_loss(request.turns):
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
            return "the prompt does not grow with the history, so the server is dropping old messages"
        if self._weightless_images >= 5 or self._doubtful_images >= DOUBTFUL_CALLS:
            return "images add no tokens to the prompt, so the server is dropping them"
        return None

    @property
    def has_signs(self) -> bool:
        """Whether any call has looked that way, even if too few have for a fault."""
        return bool(any(self._failed_to_grow) or self._weightless_images or self._doubtful_images)

    @property
    def cache_failing(self) -> bool:
        return self._cache_misses >= 3
