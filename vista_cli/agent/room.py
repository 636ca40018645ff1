"""How full a context is, against our own limits and any that the server has shown."""

import math
from dataclasses import replace

from vista_cli.agent.prompts import notices
from vista_cli.agent.sizes import Size, size_of
from vista_cli.harness.arguments import PLAY
from vista_cli.results.events import Measure, Result

RESERVE = 0.05  # of the tokens and bytes, for the request that ends a context
SHORT_TOKENS = 100  # an answer that is never left out
LEARNED_SHARE = 0.9  # of a size that the server has refused


class Room:
    """One role's measure of its context. A round is a reply and all that comes before the next."""

    def __init__(self, preamble: Size, limit: Size, shown_frames: int) -> None:
        self._preamble, self._shown_frames = preamble, shown_frames
        self.limit = limit
        self._refused_at: dict[Measure, float] = {}
        self.empty()

    def empty(self) -> None:
        self.size = self._preamble  # of the next request
        self.cached = 0  # the tokens that the last request has already sent
        self.replies = 0
        self._round_began = self.size
        self._largest_round = Size()
        self._answers: list[float] = []  # the tokens of each in this round
        self._crowded = False  # an answer did not fit

    def add_reply(self, prompt_tokens: int, reply: Size) -> None:
        """The server's count of the prompt, where it gives one, corrects ours."""
        self._round_began = self.size._replace(tokens=prompt_tokens or self.size.tokens)
        self.cached = round(self._round_began.tokens)
        self.size = self._round_began.plus(reply)
        self.replies += 1
        self._answers = []

    def add_result(self, result: Result) -> None:
        half_full = self.size.plus(self.size).exceeds(self.limit)
        if result.withheld and (result.call.tool == PLAY or half_full):
            self._crowded = True
        size = size_of(result.parts)
        self._answers.append(size.tokens)
        self.add(size)

    def add(self, size: Size) -> None:
        self.size = self.size.plus(size)
        if self.replies:
            measures = zip(self._largest_round, self.size, self._round_began, strict=True)
            self._largest_round = Size(*(max(most, now - began) for most, now, began in measures))

    def refused(self, measure: Measure) -> None:
        """Keep under a server's own limit from its second refusal on. One may be a fluke."""
        size = getattr(self.size, measure)
        if measure in self._refused_at:
            learned = int(LEARNED_SHARE * max(size, self._refused_at[measure]))
            self.limit = self.limit._replace(**{measure: min(getattr(self.limit, measure), learned)})
        self._refused_at[measure] = size

    @property
    def full(self) -> bool:
        """Whether one more round like the largest so far would pass a limit. A fresh context always gets one round."""
        if not self.replies:
            return False
        limit, largest = self.limit, self._largest_round
        needed = Size(
            tokens=RESERVE * limit.tokens + min(largest.tokens, limit.tokens / 4),
            images=min(self._shown_frames, largest.images or 1),
            bytes=RESERVE * limit.bytes + min(largest.bytes, limit.bytes / 4),
        )
        return self._crowded or self.size.plus(needed).exceeds(limit)

    @property
    def overflowing(self) -> bool:
        """Whether it cannot be sent even once more. Our own limit on tokens may be passed by one long reply."""
        if not self.replies:
            return False
        if self.size._replace(tokens=0).exceeds(self.limit):
            return True
        short_answers = sum(tokens for tokens in self._answers if tokens <= SHORT_TOKENS)
        return self.size.tokens > self.limit.tokens and short_answers > RESERVE * self.limit.tokens + SHORT_TOKENS

    def fitted(self, result: Result) -> Result:
        """The result, less whatever would leave no room for the request that ends the context."""
        limit = Size(self.limit.tokens * (1 - RESERVE), self.limit.images, self.limit.bytes * (1 - RESERVE / 2))
        # A fresh context is as much room as there will ever be, so one answer may pass our own limit there.
        if self.replies == 1 and "tokens" not in self._refused_at and sum(self._answers) <= SHORT_TOKENS:
            limit = limit._replace(tokens=math.inf)
        if not self.size.plus(size_of(result.parts)).exceeds(limit):
            return result
        text = [part for part in result.parts if isinstance(part, str)]
        long = size_of(text).tokens > SHORT_TOKENS and result.call.tool != PLAY
        if long and self.size.plus(size_of(text)).exceeds(limit):
            return replace(result, parts=(notices.NO_ROOM,), withheld=True)
        if pictures := len(result.parts) - len(text):
            return replace(result, parts=(*text, notices.WITHHELD.format(count=pictures)), withheld=True)
        return result
