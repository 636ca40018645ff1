"""The contract between the loop and a player."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.models.prices import Pricing, pricing_for
from vista_cli.redaction import redact
from vista_cli.results.events import Call, Measure, Part, Picture, Reply, Result, Usage
from vista_cli.results.pictures import Pictures

LOST_REPLY_TOKENS = 1000
PROMPT_MARGIN = 1.25  # over our own count of a prompt's tokens
OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")  # as the protocols name it
STATUS_LINE = re.compile(r'(?:^|The latest status: )(\{"turn":.*\})$')  # alone, or in a window's heading
STICKY = ("state", "level", "levels", "available")  # which a brief status line has only when they change


@dataclass(eq=False, slots=True)
class UserTurn:
    """What the player is given between two replies: the answers to its calls, and then any messages."""

    results: tuple[Result, ...] = ()
    parts: tuple[Part, ...] = ()
    wire: Any = None  # the provider's encoding, made once
    _status: Json | None = field(default=None, init=False, repr=False)

    def content(self) -> Iterator[Part]:
        for result in self.results:
            yield from result.parts
        yield from self.parts

    def pictures(self) -> list[Picture]:
        return [part for part in self.content() if isinstance(part, Picture)]

    def status_after(self, before: Json) -> Json:
        """The status once this turn has been read, given the one that the turns before it left."""
        if self._status is None:
            self._status = before
            for line in filter(None, map(status_in, self.content())):
                self._status = {"frames": 1} | {key: self._status[key] for key in STICKY if key in self._status} | line
        return self._status


def status_in(part: Part) -> Json | None:
    found = STATUS_LINE.search(part) if isinstance(part, str) else None
    try:
        return dict(json.loads(found[1])) if found else None
    except ValueError:  # a note or a user's tool may say anything
        return None


@dataclass(eq=False, slots=True)
class ModelTurn:
    """A reply, as it goes back to the player in later requests."""

    reply: Reply
    reasoning: bool  # whether the provider's own blocks go back, or only the text and calls
    carried: bool = False  # from an earlier context
    wire: Any = None

    @property
    def calls(self) -> tuple[Call, ...]:
        """A call in a reply that was cut off may be half of one."""
        return self.reply.calls if self.reply.stop == "done" else ()

    @property
    def text(self) -> str:
        """Never blank in a turn with no calls, since servers refuse an empty message."""
        text = self.reply.text if self.reply.stop == "done" and self.reply.text.strip() else ""
        return text or ("" if self.calls else "(no reply)")

    @property
    def raw(self) -> list[Json] | None:
        """Servers also refuse reasoning that nothing follows."""
        whole = self.reply.stop == "done" and (self.calls or self.reply.text.strip())
        return self.reply.raw if self.reasoning and whole else None


type Turn = UserTurn | ModelTurn
type Wants = Literal["action", "checkpoint", "words"]  # the last two when a context strategy asks


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """All that a player is given for one reply."""

    system: str
    tools: Sequence[Json]
    turns: Sequence[Turn]  # alternating, from a user turn to a user turn
    pictures: Pictures
    tokens: int = 0  # an estimate of the prompt
    cached: int = 0  # how much of it the last request has already sent
    cache: bool = True  # whether the next request will start with this one
    plays: int = 0  # `play` calls answered so far in the episode
    wants: Wants = "action"
    output_limit: int | None = None  # below the config's, when all that matters is whether the server takes it

    @property
    def prompt(self) -> Usage:
        return Usage(input=self.tokens, cache_read=min(self.cached, self.tokens))

    @property
    def replies(self) -> list[Reply]:
        """The player's own in this context, oldest first."""
        return [turn.reply for turn in self.turns if isinstance(turn, ModelTurn)]

    @property
    def status(self) -> Json:
        """The latest status line, with `turn`, `frames`, `state` and `available`, even where it is brief."""
        status: Json = {}
        for turn in self.turns:
            if isinstance(turn, UserTurn):
                status = turn.status_after(status)
        return dict(status)

    @property
    def latest(self) -> list[str | Frame]:
        """The texts and frames that have come since the last reply."""
        turn = self.turns[-1]
        assert isinstance(turn, UserTurn)
        return [part if isinstance(part, str) else self.frame(part) for part in turn.content()]

    def frame(self, picture: Picture) -> Frame:
        return Frame.from_png(self.pictures.read(picture.path))

    def call(self, tool: str, arguments: Json) -> Reply:
        """A reply that makes one tool call."""
        return Reply(calls=(Call(f"call-{self.plays}-{len(self.turns)}", tool, json.dumps(arguments)),))


class CallError(Exception):
    """A request got no whole reply.

    `transient` may pass, `too_large` needs a smaller context, `rejected` is about this request, and `fatal`
    would meet every episode alike. `about_history` is a rejection that a fresh context could get past. `unusable`
    is an answer that is no reply, such as an empty message, which waiting is not known to cure. `unexplained`
    is a transient fault whose cause may be the request after all. `may_pass` is a fatal one in words that some
    servers use for a limit by the minute.
    """

    def __init__(
        self,
        kind: Literal["transient", "too_large", "rejected", "fatal"],
        cause: str,
        *,
        retry_after: float = 0,
        unreachable: bool = False,
        about_history: bool = False,
        unusable: bool = False,
        unexplained: bool = False,
        may_pass: bool = False,
        measure: Measure | None = None,
    ) -> None:
        cause = redact(str(cause))
        super().__init__(cause)
        self.kind, self.cause, self.retry_after, self.unreachable = kind, cause, retry_after, unreachable
        self.measure, self.about_history, self.usd = measure, about_history, 0.0
        self.unusable, self.traceback = unusable, ""
        self.unexplained, self.may_pass = unexplained, may_pass


class OutOfMoves(Exception):
    """The player has nothing more to play."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Seat:
    """What a player is told when it is made. It holds nothing of the game."""

    model: ModelConfig
    scale: int = 1  # shown pixels a cell
    seed: str = ""  # from the run's seed, the task and the repeat
    session: str = ""  # the same whenever an episode is continued, and different between episodes
    trace: Sequence[Json] = ()


class Player(ABC):
    """Whoever answers the requests of one episode. It is made again when the episode is continued."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @classmethod
    def check(cls, config: ModelConfig, cap: float | None) -> None:
        """Raise `UserError` for what would stop it from playing, before anything is written."""
        return

    @abstractmethod
    async def reply(self, request: Request) -> Reply:
        """One try, which gives a whole reply or raises `CallError`."""

    async def close(self) -> None:
        return

    @cached_property
    def pricing(self) -> Pricing | None:
        return pricing_for(self.seat.model)

    @property
    def paid(self) -> bool:
        return self.pricing is not None and self.seat.model.price != "free"

    def cost(self, usage: Usage) -> float:
        return self.pricing(usage) if self.pricing else 0

    def priced(self, reply: Reply) -> Reply:
        """The reply with its cost, or marked as having none that is known."""
        if reply.usd or reply.served.get("free"):
            return reply
        if self.pricing:
            return replace(reply, usd=self.pricing(reply.usage))
        return replace(reply, priced=reply.usage == Usage() and not reply.estimated)

    def estimate(self, request: Request) -> float:
        """The likely cost of a request whose answer is lost."""
        return self.cost(replace(request.prompt, output=min(LOST_REPLY_TOKENS, self.seat.model.max_output_tokens)))

    def highest_cost(self, request: Request) -> float | None:
        """What to set aside under the cap: the cache missed and written, and the longest reply. None if not known."""
        if self.pricing is None:
            return None
        return max(map(self.cost, dearest_usages(request, self.seat.model)))


def dearest_usages(request: Request, config: ModelConfig) -> list[Usage]:
    """The longest reply, after a prompt that is all written to the cache or not cached at all."""
    tokens = round(request.tokens * PROMPT_MARGIN)
    limits = [config.max_output_tokens, *(config.extra_body.get(name) for name in OUTPUT_LIMITS)]
    output = max(limit for limit in limits if isinstance(limit, int))
    hour = tokens if config.cache == "1h" else 0
    written = Usage(input=tokens, cache_write=tokens, cache_write_1h=hour, output=output)
    return [written, Usage(input=tokens, output=output)]
