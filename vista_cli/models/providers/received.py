"""How far a reply got, and whether it is the model's own."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from vista_cli.clock import awake
from vista_cli.data import Json
from vista_cli.models.base import Request
from vista_cli.models.faults import CallError
from vista_cli.models.providers.server_errors import wait_in
from vista_cli.models.providers.streams import DONE
from vista_cli.results.events import Reply
from vista_cli.results.totals import Usage

TOKENS_A_SECOND = 40  # hidden reasoning leaves only the clock to go by
TAIL_SECONDS = 10  # for a stream to close after its reply


@dataclass
class Received:
    """What has come of a request so far, for estimating the cost of one that breaks."""

    request: Request
    began: float = field(default_factory=awake)
    last_output: float = field(default_factory=awake)
    accepted: bool = False  # the server has answered with a stream
    generating: bool = False
    characters: int = 0
    usage: Usage | None = None
    whole: bool = False
    last_event: object = None

    def output(self, characters: int = 0) -> None:
        """The model has produced something. A ping is not output."""
        self.generating, self.last_output = True, awake()
        self.characters += characters

    def finish(self) -> None:
        """The server has said that the reply is over."""
        if not self.whole:
            self.whole, self.last_output = True, awake()

    async def follow(self, events: AsyncIterator[Json]) -> AsyncIterator[Json]:
        """A connection that breaks or hangs after the reply's end must not make us pay for it again."""
        while True:
            try:
                if self.whole:
                    event = await asyncio.wait_for(anext(events), self.last_output + TAIL_SECONDS - awake())
                else:
                    event = await anext(events)
            except StopAsyncIteration:
                return
            except Exception:
                if self.whole:
                    return
                raise
            if event is not DONE:
                self.last_event = event
            yield event

    @property
    def generated(self) -> bool:
        """By the server's own count, if it got as far as giving one."""
        if self.whole and self.usage and self.usage.input:
            return self.usage.output > 0
        return self.generating

    def likely_usage(self, output_limit: int) -> Usage:
        if self.usage and self.usage.input:
            if self.whole:
                return self.usage
            known = self.usage
        else:
            known = self.request.prompt
        timed = round((awake() - self.began) * TOKENS_A_SECOND)
        output = max(known.output, self.characters // 4, timed)
        return replace(known, output=min(output, output_limit))

    def ended_early(self) -> CallError:
        cause = "the stream ended before the reply did"
        if self.last_event is not None and not self.generating:
            cause += f". Its last event was: {self.quoted_event}"
        return CallError("broken" if self.generating else "no_output", cause)

    @property
    def quoted_event(self) -> str:
        return json.dumps(self.last_event, default=repr, ensure_ascii=False)

    def strange_stop(self, reason: object, reply: Reply) -> CallError:
        """For a reply that ends in a way that the protocol does not have, or without the call that it announces."""
        said = f": {reply.text}" if reply.text.strip() else ""
        return self._no_reply(f"the server ended the reply with {reason!r} and no whole call{said}", reply)

    def vetted(self, reply: Reply) -> Reply:
        """A reply with no call counts against the model, so it must be the model's own."""
        if reply.stop == "cut" and not (self.generating or reply.usage.output):  # its context is full, most likely
            raise self._no_reply("the server cut the reply before it began", reply)
        if reply.calls or reply.stop != "done":
            return reply
        by_the_model = bool(reply.usage.output or reply.thinking)
        if not reply.text.strip():
            if by_the_model:
                return replace(reply, stop="empty")
            raise self._no_reply("the server answered with an empty message", reply)
        counts_tokens = reply.usage.input > 0 or any(earlier.usage.output for earlier in self.request.replies)
        if counts_tokens and not by_the_model:
            raise self._no_reply(f"the server answered with words that no model generated: {reply.text}", reply)
        return reply

    def _no_reply(self, cause: str, reply: Reply) -> CallError:
        self.generating = bool(reply.usage.output or reply.thinking or reply.calls)
        if self.generating:
            return CallError("broken", cause)
        return CallError("no_output", cause, retry_after=wait_in(reply.text))
