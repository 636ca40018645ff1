"""How much room a conversation takes, in the three measures that servers limit."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import to_json

from vista_cli.config.schema import Config
from vista_cli.models.base import ModelTurn, Turn
from vista_cli.results.events import Part

PATCH = 28  # pixels a side of one image token, the finer of the two vendors' figures
WRAPPER_BYTES = 200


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
