"""How large a context is in tokens, images and bytes, against our own limits and any that the server has shown."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from pydantic_core import to_json

from vista_cli.agent.prompts import notices
from vista_cli.config.schema import Config
from vista_cli.harness.arguments import PLAY
from vista_cli.models.base import ModelTurn, Turn
from vista_cli.results.events import Measure, Part, Result

PATCH = 28  # pixels a side of one image token, the finer of the two vendors' figures
WRAPPER_BYTES = 200
RESERVE = 0.05  # of the tokens and bytes, for the request that ends a context
SHORT_TOKENS = 100  # an answer that is never left out
LEARNED_SHARE = 0.9  # of a size that the server has refused


class Size(NamedTuple):
    tokens: float = 0
    images: float = 0
    bytes: float = 0

    def plus(self, other: "Size") -> "Size":
        return Size(self.tokens + other.tokens, self.images + other.images, self.bytes + other.bytes)

    def exceeds(self, limit: "Size") -> bool:
        return self.tokens > limit.tokens or self.images > limit.images or self.bytes > limit.bytes


def limit_of(config: Config) -> Size:
    model = config.model
    return Size(config.agent.context_tokens, model.max_images or math.inf, (model.max_request_mb or math.inf) * 1e6)


def size_of(parts: Iterable[Part]) -> Size:
    tokens = images = size = 0.0
    for part in parts:
        if isinstance(part, str):
            tokens += 4 + len(part) / 4 + sum(map(part.count, "0123456789"))  # numbers tokenise poorly
            size += WRAPPER_BYTES + len(to_json(part))
        else:
            tokens += math.ceil(part.width / PATCH) * math.ceil(part.height / PATCH)
            images += 1
            size += WRAPPER_BYTES + part.bytes * 4 / 3
    return Size(tokens, images, size)


def size_of_reply(turn: ModelTurn) -> Size:
    size = size_of([turn.text, *(call.arguments for call in turn.calls)])
    if turn.raw:
        return Size(max(size.tokens, turn.reply.usage.output), 0, WRAPPER_BYTES + len(to_json(turn.raw)))
    return size


def size_of_turns(turns: Iterable[Turn]) -> Size:
    """As they are carried into another context, without their reasoning."""
    total = Size()
    for turn in turns:
        if isinstance(turn, ModelTurn):
            total = total.plus(size_of_reply(ModelTurn(turn.reply, reasoning=False)))
        else:
            total = total.plus(size_of(turn.content()))
    return total


class ContextSize:
    """One role's measure of its context. A round is a reply and all that comes before the next."""

    def __init__(self, preamble: Size, limit: Size, shown_frames: int) -> None:
        self._preamble, self._shown_frames = preamble, shown_frames
        self.limit = limit
        self._refused_at: dict[Measure, float] = {}
        self.reset()

    def reset(self) -> None:
        self.now = self._preamble  # of the next request
        self.cached = 0  # the tokens that the last request has already sent
        self.replies = 0
        self._round_began = self.now
        self._largest_round = Size()
        self._answers: list[float] = []  # the tokens of each in this round
        self._answer_withheld = False  # an answer did not fit

    def add_reply(self, prompt_tokens: int, reply: Size) -> None:
        """The server's count of the prompt, where it gives one, corrects ours."""
        self._round_began = self.now._replace(tokens=prompt_tokens or self.now.tokens)
        self.cached = round(self._round_began.tokens)
        self.now = self._round_began.plus(reply)
        self.replies += 1
        self._answers = []

    def add_result(self, result: Result) -> None:
        half_full = self.now.plus(self.now).exceeds(self.limit)
        if result.withheld and (result.call.tool == PLAY or half_full):
            self._answer_withheld = True
        size = size_of(result.parts)
        self._answers.append(size.tokens)
        self.add(size)

    def add(self, size: Size) -> None:
        self.now = self.now.plus(size)
        if self.replies:
            measures = zip(self._largest_round, self.now, self._round_began, strict=True)
            self._largest_round = Size(*(max(most, now - began) for most, now, began in measures))

    def note_refusal(self, measure: Measure) -> None:
        """Keep under a server's own limit from its second refusal on. One may be a fluke."""
        size = getattr(self.now, measure)
        if measure in self._refused_at:
            learned = int(LEARNED_SHARE * max(size, self._refused_at[measure]))
            self.limit = self.limit._replace(**{measure: min(getattr(self.limit, measure), learned)})
        self._refused_at[measure] = size

    @property
    def full(self) -> bool:
        """Whether an answer was withheld, or there is no room for the reserve and one more round.

        That round is taken to be the largest so far, up to a quarter of the limit. A fresh context always gets one.
        """
        if not self.replies:
            return False
        limit, largest = self.limit, self._largest_round
        needed = Size(
            tokens=RESERVE * limit.tokens + min(largest.tokens, limit.tokens / 4),
            images=min(self._shown_frames, largest.images or 1),
            bytes=RESERVE * limit.bytes + min(largest.bytes, limit.bytes / 4),
        )
        return self._answer_withheld or self.now.plus(needed).exceeds(limit)

    @property
    def past_token_limit(self) -> bool:
        return self.replies > 0 and self.now.tokens > self.limit.tokens

    @property
    def overflowing(self) -> bool:
        """Whether it cannot be sent even once more. Our own limit on tokens may be passed by one long reply."""
        if not self.replies:
            return False
        if self.now._replace(tokens=0).exceeds(self.limit):
            return True
        short_answers = sum(tokens for tokens in self._answers if tokens <= SHORT_TOKENS)
        return self.now.tokens > self.limit.tokens and short_answers > RESERVE * self.limit.tokens + SHORT_TOKENS

    def fitted(self, result: Result) -> Result:
        """The result, less whatever would leave no room for the request that ends the context."""
        limit = Size(self.limit.tokens * (1 - RESERVE), self.limit.images, self.limit.bytes * (1 - RESERVE / 2))
        # An answer that does not fit in a fresh context would never fit, so the first may pass our own limit.
        if self.replies == 1 and "tokens" not in self._refused_at and sum(self._answers) <= SHORT_TOKENS:
            limit = limit._replace(tokens=math.inf)
        if not self.now.plus(size_of(result.parts)).exceeds(limit):
            return result
        text = [part for part in result.parts if isinstance(part, str)]
        long = size_of(text).tokens > SHORT_TOKENS and result.call.tool != PLAY
        if long and self.now.plus(size_of(text)).exceeds(limit):
            return replace(result, parts=(notices.NO_ROOM,), withheld=True)
        if pictures := len(result.parts) - len(text):
            return replace(result, parts=(*text, notices.WITHHELD.format(count=pictures)), withheld=True)
        return result
