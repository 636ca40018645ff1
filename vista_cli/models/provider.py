"""What the API providers share: sending a long conversation cheaply, and accounting for what comes back."""

import base64
import json
import time
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import httpx2
from pydantic_core import from_json, to_json

from vista_cli.config.schema import ModelConfig
from vista_cli.data import Json, merge
from vista_cli.models import faults
from vista_cli.models.access import address, api_key, without_ambient_settings
from vista_cli.models.base import Fault, Model, ModelTurn, Request, Turn, UserTurn
from vista_cli.models.prices import pricing_for
from vista_cli.results.events import Picture, Reply, Usage

type Piece = bytes | memoryview

CHUNK_BYTES = 1 << 18
TOKENS_A_SECOND = 40  # hidden reasoning leaves only the clock to go by
LOST_REPLY_TOKENS = 1000


@dataclass
class Received:
    """How far a stream got, for estimating the cost of one that breaks."""

    began: float | None = None
    characters: int = 0
    usage: Usage | None = None
    whole: bool = False


class Provider(Model):
    path: ClassVar[str]
    history_key: ClassVar[str]

    def __init__(self, config: ModelConfig, session: str) -> None:
        """`session` is stable for an episode and differs between episodes."""
        self.config, self.session = config, session
        self._key = api_key(config)
        self._pricing = pricing_for(config)
        self.paid = self._pricing is not None
        url = address(config)
        timeout = httpx2.Timeout(config.timeout_seconds, connect=min(30, config.timeout_seconds))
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
        """Assemble a stream into a reply, or raise `Fault` if it is not whole."""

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
        received = Received()
        try:
            stream = await self._client.post(
                self.path,
                cast_to=object,
                content=chunks(body),
                options={"headers": {"Content-Length": str(sum(map(len, body)))}, "follow_redirects": False},
                stream=True,
                stream_cls=self._sdk.AsyncStream[object],
            )
            received.began = time.monotonic()
            async with stream:
                reply = await self.read(self._events(stream, received), received)
        except Fault as error:
            fault = error
        except (self._sdk.APIError, httpx2.HTTPError, ConnectionError) as error:
            fault = faults.from_exception(error)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if received.began is None:
                raise
            fault = Fault("transient", f"the stream was malformed: {error!r}")
        else:
            return self._priced(reply, request, received)
        fault.cause = self._redact(fault.cause)[:600]
        fault.args = (fault.cause,)
        fault.usd = 0 if received.began is None else self._cost(self._guess(request, received))
        raise fault from None

    async def _events(self, stream: AsyncIterator[Json], received: Received) -> AsyncIterator[Json]:
        """A connection that breaks after the reply's last event must not make us pay for it again."""
        try:
            async for event in stream:
                yield event
        except (self._sdk.APIConnectionError, httpx2.TransportError, ConnectionError):
            if not received.whole:
                raise

    def _priced(self, reply: Reply, request: Request, received: Received) -> Reply:
        if not reply.usage.input:
            return replace(reply, usd=self._cost(self._guess(request, received)), estimated=True)
        return replace(reply, usd=reply.usd or self._cost(reply.usage))

    def _guess(self, request: Request, received: Received) -> Usage:
        timed = round((time.monotonic() - received.began) * TOKENS_A_SECOND) if received.began else LOST_REPLY_TOKENS
        known = received.usage or Usage(input=request.tokens, cache_read=min(request.cached, request.tokens))
        output = max(known.output, received.characters // 4, timed)
        return replace(known, output=min(output, self.config.max_output_tokens))

    def _cost(self, usage: Usage) -> float:
        if (cached := usage.cache_read + usage.cache_write) > usage.input:  # some proxies count those apart
            usage = replace(usage, input=usage.input + cached)
        return self._pricing(usage) if self._pricing else 0

    def estimate(self, request: Request) -> float:
        return self._cost(self._guess(request, Received()))

    def _redact(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return well_formed(text.replace(self._key, "[key]") if self._key else text)

    async def close(self) -> None:
        await self._client.close()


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


def ended_early() -> Fault:
    return Fault("transient", "the stream ended before the reply did")
