"""The contract between the loop and a player."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from vista_cli.data import Json
from vista_cli.results.events import Call, Measure, Part, Picture, Reply, Result
from vista_cli.results.pictures import Pictures


@dataclass(eq=False, slots=True)
class UserTurn:
    results: tuple[Result, ...] = ()
    parts: tuple[Part, ...] = ()
    wire: bytes | None = None  # the provider's encoding, made once

    def content(self) -> Iterator[Part]:
        for result in self.results:
            yield from result.parts
        yield from self.parts

    def pictures(self) -> list[Picture]:
        return [part for part in self.content() if isinstance(part, Picture)]


@dataclass(eq=False, slots=True)
class ModelTurn:
    reply: Reply
    reasoning: bool  # whether the provider's own blocks go back, or only the text and calls
    carried: bool = False  # from an earlier context
    wire: bytes | None = None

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


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    system: str
    tools: Sequence[Json]
    turns: Sequence[Turn]  # alternating, from a user turn to a user turn
    pictures: Pictures
    tokens: int = 0  # an estimate of the prompt
    cached: int = 0  # how much of it the last request has already sent
    cache: bool = True  # whether the next request will start with this one
    plays: int = 0  # `play` calls answered so far in the episode


class Fault(Exception):
    """A request got no whole reply.

    `transient` may pass, `too_large` needs a smaller context, `rejected` is about this request, and `fatal`
    would meet every episode alike. `about_history` is a rejection that a fresh context could get past. `unusable`
    is an answer that is no reply, such as an empty message, which waiting is not known to cure.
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
        measure: Measure | None = None,
    ) -> None:
        super().__init__(cause)
        self.kind, self.cause, self.retry_after, self.unreachable = kind, cause, retry_after, unreachable
        self.measure, self.about_history, self.usd = measure, about_history, 0.0
        self.unusable, self.traceback = unusable, ""


class OutOfMoves(Exception):
    """The player has nothing more to play."""


class Model(ABC):
    paid = False

    @abstractmethod
    async def reply(self, request: Request) -> Reply:
        """One attempt, which gives a whole reply or raises `Fault`."""

    def estimate(self, request: Request) -> float:
        """The likely cost of a request whose answer is lost, from what has arrived if it has been sent."""
        return 0

    def highest_cost(self, request: Request) -> float:
        """What to set aside under the cap while the request is out."""
        return 0

    async def close(self) -> None:
        return
