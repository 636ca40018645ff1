"""The contract between the loop and a player."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.models.prices import Pricer
from vista_cli.results.events import Call, Part, Picture, Reply, Result
from vista_cli.results.pictures import Pictures
from vista_cli.results.totals import Usage

LOST_REPLY_TOKENS = 1000


@dataclass(eq=False, slots=True)
class UserTurn:
    """What the player is given between two replies: the answers to its calls, and then any messages."""

    results: tuple[Result, ...] = ()
    parts: tuple[Part, ...] = ()
    game: Json = field(default_factory=dict)  # its `level`, `state` and `available` actions at the time
    wire: Any = None  # the provider's encoding, made once

    def content(self) -> Iterator[Part]:
        for result in self.results:
            yield from result.parts
        yield from self.parts

    def pictures(self) -> list[Picture]:
        return [part for part in self.content() if isinstance(part, Picture)]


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
    role: int = 0
    status: Json = field(default_factory=dict)  # the latest status line, with `turn`, `frames`, `state` and `available`
    tokens: int = 0  # an estimate of the prompt
    cached: int = 0  # how much of it the last request has already sent
    cache: bool = True  # whether the next request will start with this one
    plays: int = 0  # `play` calls answered so far in the episode
    wants: Wants = "action"
    output_limit: int | None = None  # set only in a request that tests the server, whose reply is never played

    @property
    def prompt(self) -> Usage:
        return Usage(input=self.tokens, cache_read=min(self.cached, self.tokens))

    @property
    def replies(self) -> list[Reply]:
        """The player's own in this context, oldest first."""
        return [turn.reply for turn in self.turns if isinstance(turn, ModelTurn)]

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

    def check_settings(self) -> None:
        """Raise `UserError` for what would stop it from playing, before anything is written."""
        return

    @abstractmethod
    async def reply(self, request: Request) -> Reply:
        """Give a whole reply, or raise `CallError`. The caller does any waiting and retrying."""

    async def close(self) -> None:
        return

    @cached_property
    def pricer(self) -> Pricer:
        return Pricer(self.seat.model)

    def usage_so_far(self, request: Request) -> Usage:
        """What a request is likely to have used, if its answer is lost."""
        return replace(request.prompt, output=min(LOST_REPLY_TOKENS, self.seat.model.max_output_tokens))

    def take_extra_usage(self) -> float:
        """The dollars of earlier replies that a subscription turns out not to cover. Each is given once."""
        return 0

    def cost_of_unasked_calls(self) -> float:
        """The dollars of calls that the player has begun by itself since its last reply."""
        return 0
