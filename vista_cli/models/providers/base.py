"""What the API providers share: sending a long conversation cheaply, and accounting for what comes back."""

import base64
import json
import traceback
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import httpx2
from pydantic_core import from_json, to_json

from vista_cli.clock import awake, until
from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json, merge
from vista_cli.errors import UserError
from vista_cli.models.base import CallError, ModelTurn, Player, Request, Seat, Turn, UserTurn
from vista_cli.models.prices import no_price, pricing_for
from vista_cli.models.providers import faults
from vista_cli.models.providers.access import address, api_key, without_ambient_settings
from vista_cli.results.events import Picture, Reply, Usage

type Piece = bytes | memoryview

CHUNK_BYTES = 1 << 18
TOKENS_A_SECOND = 40  # hidden reasoning leaves only the clock to go by
QUOTED_CHARS = 2000


@dataclass
class Received:
    """How far a stream got, for estimating the cost of one that breaks."""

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


class Provider(Player):
    """A model behind a streaming HTTP API. A subclass gives the request's shape and reads the stream."""

    path: ClassVar[str]
    history_key: ClassVar[str]

    @classmethod
    def check(cls, config: ModelConfig, cap: float | None) -> None:
        address(config)
        api_key(config)
        if cap is not None and pricing_for(config) is None:
            raise UserError(no_price(config))

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.config = config = seat.model
        self._key = api_key(config)
        self._received: Received | None = None
        url = address(config)
        timeout = httpx2.Timeout(None, connect=min(30, config.timeout_seconds / 2))  # `reply` times the rest
        with without_ambient_settings():
            self._sdk, self._client = self.connect(
                api_key=self._key or "none", base_url=url, timeout=timeout, max_retries=0
            )

    @abstractmethod
    def connect(self, **options: Any) -> tuple[Any, Any]:
        """The SDK's module, and a client."""

    @abstractmethod
    def settings(self, request: Request) -> Json:
        """The request's body without its history."""

    @abstractmethod
    def user_items(self, turn: UserTurn, request: Request) -> list[Json]: ...

    @abstractmethod
    def model_items(self, turn: ModelTurn) -> list[Json]: ...

    @abstractmethod
    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        """Assemble a stream into a reply, or raise `CallError` if it is not whole."""

    def history(self, request: Request) -> list[list[Piece]]:
        """Each turn's JSON, in one piece or more."""
        return [[self.encoded(turn, request)] for turn in request.turns]

    def encoded(self, turn: Turn, request: Request) -> bytes:
        """Each turn is serialised once. Left to the SDK, every call would serialise every image again."""
        if turn.wire is None:
            items = self.user_items(turn, request) if isinstance(turn, UserTurn) else self.model_items(turn)
            turn.wire = to_json(items)[1:-1]
        return turn.wire

    async def reply(self, request: Request) -> Reply:
        settings = merge(self.settings(request), self.config.extra_body)
        settings.pop(self.history_key, None)
        head = to_json(settings | {self.history_key: []})
        history = [piece for turn in self.history(request) for piece in (b",", *turn)]
        body = [head[:-2], *history[1:], head[-2:]]  # into the empty list that ends the head
        self._received = received = Received(request)
        try:
            async with until(lambda: received.last_output + self.config.timeout_seconds):
                reply = await self._exchange(body, received)
            reply = self._priced(vetted(reply, received), received)
        except Exception as error:
            raise self._fault(error, received) from None
        self._received = None
        return reply

    async def _exchange(self, body: list[Piece], received: Received) -> Reply:
        stream = await self._client.post(
            self.path,
            cast_to=object,
            content=chunks(body),
            options={"headers": {"Content-Length": str(sum(map(len, body)))}, "follow_redirects": False},
            stream=True,
            stream_cls=self._sdk.AsyncStream[object],
        )
        received.accepted = True
        async with stream:
            return await self.read(self._events(stream, received), received)

    def _fault(self, error: Exception, received: Received) -> CallError:
        """What a failed call means, and what it is likely to have cost."""
        billed = received.generating or (received.whole and received.usage is not None)
        if isinstance(error, CallError):
            fault = error
        elif isinstance(error, TimeoutError):
            fault = CallError("transient", f"no output for model.timeout_seconds ({self.config.timeout_seconds:g})")
            billed = received.accepted  # it may be reasoning unseen
        elif isinstance(error, self._sdk.APIError | httpx2.HTTPError | ConnectionError):
            fault = faults.from_exception(error)
        else:  # trying again would pay again for the same end
            event = json.dumps(received.last_event, default=repr)
            fault = CallError("fatal", f"vista could not read the reply ({error!r}). Its last event was: {event}")
            fault.traceback = self._redact("".join(traceback.format_exception(error)))
        fault.cause = self._redact(fault.cause)[:QUOTED_CHARS]
        fault.args = (fault.cause,)
        fault.usd = self.cost(self._guess(received)) if billed else 0
        self._received = None
        return fault

    async def _events(self, stream: AsyncIterator[Json], received: Received) -> AsyncIterator[Json]:
        """A connection that breaks after the reply's last event must not make us pay for it again."""
        try:
            async for event in stream:
                received.last_event = event
                yield event
        except (self._sdk.APIConnectionError, httpx2.TransportError, ConnectionError):
            if not received.whole:
                raise
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            if not received.whole:
                raise CallError("transient", f"the stream was malformed: {error}", unusable=True) from None

    def _priced(self, reply: Reply, received: Received) -> Reply:
        if not reply.usage.input:
            return replace(reply, usd=reply.usd or self.cost(self._guess(received)), estimated=True)
        return replace(reply, usd=reply.usd or self.cost(reply.usage))

    def _guess(self, received: Received) -> Usage:
        if received.whole and received.usage:
            return received.usage
        known = received.usage or received.request.prompt
        timed = round((awake() - received.began) * TOKENS_A_SECOND)
        output = max(known.output, received.characters // 4, timed)
        return replace(known, output=min(output, self.config.max_output_tokens))

    def estimate(self, request: Request) -> float:
        """From what has arrived, if the request is out."""
        if self._received and self._received.request is request:
            return self.cost(self._guess(self._received))
        return super().estimate(request)

    def _redact(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return well_formed(text.replace(self._key, "[key]") if self._key else text)

    async def close(self) -> None:
        await self._client.close()


def vetted(reply: Reply, received: Received) -> Reply:
    """A reply with no call counts against the model, so it must be the model's own."""
    if reply.calls or reply.stop != "done":
        return reply
    blank = not reply.text.strip()
    earlier = (turn.reply.usage for turn in received.request.turns if isinstance(turn, ModelTurn))
    counts_tokens = reply.usage.input > 0 or any(usage.output for usage in earlier)
    if reply.usage.output or reply.thinking or not (blank or counts_tokens):
        return replace(reply, stop="empty") if blank else reply
    received.generating, received.usage = False, reply.usage if reply.usage.input else None
    said = "an empty message" if blank else f"words that no model generated: {reply.text}"
    raise CallError("transient", f"the server answered with {said}", unusable=True)


async def chunks(pieces: Iterable[Piece]) -> AsyncIterator[bytes]:
    """The pieces in writes of one size, so that no large copy is ever held."""
    pending: list[Piece] = []
    room = CHUNK_BYTES
    for piece in pieces:
        while len(piece) >= room:
            piece = memoryview(piece)
            yield b"".join([*pending, piece[:room]])
            pending, piece, room = [], piece[room:], CHUNK_BYTES
        pending.append(piece)
        room -= len(piece)
    yield b"".join(pending)


def encode_picture(picture: Picture, request: Request) -> str:
    return base64.b64encode(request.pictures.read(picture.path)).decode()


def data_url(picture: Picture, request: Request) -> str:
    return f"data:image/png;base64,{encode_picture(picture, request)}"


def well_formed[T](value: T) -> T:
    """A stream can split an emoji between two events, or end on half of one, which no log or request can hold."""
    text = json.dumps(value, ensure_ascii=False)
    mended: T = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return mended


def as_object(arguments: str) -> Json | None:
    try:
        value = from_json(arguments, allow_inf_nan=False)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def strange_stop(reason: object, text: str) -> CallError:
    said = f": {text}" if text.strip() else ""
    return CallError("transient", f"the server ended the reply with {reason!r}{said}", unusable=True)


def ended_early() -> CallError:
    return CallError("transient", "the stream ended before the reply did")
