"""What the API providers share: making one call, and accounting for what comes back."""

import importlib
import traceback
from abc import abstractmethod
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, ClassVar

import httpx2
import orjson
from pydantic_core import to_json

from vista_cli.clock import until
from vista_cli.config.model_names import always_thinks
from vista_cli.data import Json
from vista_cli.errors import UserError
from vista_cli.models.base import ModelTurn, Player, Request, Seat, Turn, UserTurn
from vista_cli.models.faults import CallError
from vista_cli.models.prices import Pricer
from vista_cli.models.providers import refusals, server_errors, streams
from vista_cli.models.providers.access import Access
from vista_cli.models.providers.encoding import chunks, overlaid, well_formed
from vista_cli.models.providers.received import Received
from vista_cli.redaction import redact
from vista_cli.results.events import Reply
from vista_cli.results.log import codec, parse
from vista_cli.results.totals import Usage

QUOTED_CHARS = 8000


class Provider(Player):
    """A model behind a streaming HTTP API. A subclass gives the client and the request, and reads the stream."""

    sdk_name: ClassVar[str]
    path: ClassVar[str]
    history_key: ClassVar[str]
    key_variable: ClassVar[str | None] = None
    needs_key: ClassVar[bool] = False
    optional_fields: ClassVar[tuple[str, ...]] = ()  # a server that refuses one gets the request without it
    client_reads_body: ClassVar[bool] = False  # as a cloud's does, to rewrite and sign it

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.config = config = seat.model
        self.access = Access(config, self.key_variable, self.needs_key)
        self.sdk = importlib.import_module(self.sdk_name)
        self.concessions: set[str] = set()  # of the request that is being made
        self._conceded: set[str] = set()  # of the last one that was answered
        self._received: Received | None = None
        self.pricer = Pricer(config, unasked_tiers=self.unasked_tiers(), surcharge=self.surcharge())
        self.client = self.connect(
            http_client=self.access.http_client(self.sdk),
            default_query=self.access.query,
            timeout=httpx2.Timeout(None, connect=min(30, config.timeout_seconds / 2)),  # `reply` times the rest
            max_retries=0,
        )
        # An SDK adds headers from the environment whatever the address, and has no public way to take them back.
        self.client._custom_headers = self.access.laid_over(self.headers())

    def check_settings(self) -> None:
        config = self.config
        if config.effort == "none" and always_thinks(config.name) and "thinking" not in config.extra_body:
            raise UserError(f"model.effort: {config.name} cannot have its thinking switched off. Set it to `low`.")

    @abstractmethod
    def connect(self, **options: Any) -> Any:
        """The SDK's client. Raises `UserError` for settings that cannot work."""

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

    def headers(self) -> dict[str, str]:
        return {}

    def events(self, stream: Any) -> AsyncIterator[Json]:
        return streams.events_of(stream.response.aiter_bytes())

    def unasked_tiers(self) -> tuple[str, ...]:
        """Those at which the server may bill a call of its own accord."""
        return ()

    def surcharge(self) -> float:
        return 1

    def concessions_for(self, request: Request) -> set[str]:
        """What this server is already known to need."""
        logged = [reply.served.get("concessions", ()) for reply in request.replies[-1:]]
        return self._conceded.union(*logged)

    def remedies(self, cause: str, request: Request) -> list[str]:
        """The concessions that might answer this refusal."""
        return refusals.unwanted(cause, self.settings(request).keys() & self.optional_fields)

    def takes(self, field: str) -> bool:
        return refusals.without(field) not in self.concessions

    @property
    def model_id(self) -> str | None:
        return self.config.deployment or self.config.name

    def output_limit(self, request: Request) -> int:
        return min(self.config.max_output_tokens, request.output_limit or self.config.max_output_tokens)

    def body(self, request: Request) -> Json:
        settings = {name: value for name, value in self.settings(request).items() if self.takes(name)}
        return overlaid(settings, self.config.extra_body) | {self.history_key: self.history(request)}

    def history(self, request: Request) -> list[Any]:
        return [item for turn in request.turns for item in self.encoded(turn, request)]

    def encoded(self, turn: Turn, request: Request) -> list[Any]:
        """A turn's items, made once: otherwise every call would read and serialise every image again."""
        if turn.wire is None or turn.wire[0] != self.concessions:
            items: list[Any] = self.user_items(turn, request) if isinstance(turn, UserTurn) else self.model_items(turn)
            if not self.client_reads_body:
                items = [orjson.Fragment(to_json(item)) for item in items]
            turn.wire = (frozenset(self.concessions), items)
        return list(turn.wire[1])

    async def reply(self, request: Request) -> Reply:
        self.concessions = self.concessions_for(request)
        while True:
            try:
                reply = await self._try(request)
                break
            except CallError as fault:
                if fault.usd or not fault.request_may_be_the_cause:
                    raise
                untried = set(self.remedies(fault.cause, request)) - self.concessions
                if not untried:
                    if fault.kind in ("rejected", "objection"):
                        fault.cause = refusals.with_advice(fault.cause)
                    raise
                self.concessions |= untried
        self._conceded = self.concessions
        if self.concessions:
            return replace(reply, served=reply.served | {"concessions": sorted(self.concessions)})
        return reply

    async def _try(self, request: Request) -> Reply:
        body = self.body(request)
        self._received = received = Received(request)
        try:
            async with until(lambda: received.last_output + self.config.timeout_seconds):
                stream = await self._post(body)
                received.accepted = True
                async with stream:
                    reply = await self.read(received.follow(self.events(stream)), received)
            parse(codec().dump_json(reply, warnings=False))  # a reply that the log cannot read back would spoil it
            reply = self._priced(received.vetted(reply), received)
        except Exception as error:
            raise self._fault(error, received) from None
        self._received = None
        return reply

    async def _post(self, body: Json) -> Any:
        options: Json = {"cast_to": object, "stream": True, "stream_cls": self.sdk.AsyncStream[object]}
        if self.client_reads_body:
            return await self.client.post(self.path, body=body, **options)
        data = orjson.dumps(body)
        headers = {"Content-Length": str(len(data))}
        if self.access.key_elsewhere:
            headers["Authorization"] = self.sdk.omit
        options |= {"content": chunks(data), "options": {"headers": headers}}
        del data  # so that it is freed as soon as it is sent
        return await self.client.post(self.path, **options)

    def _fault(self, error: Exception, received: Received) -> CallError:
        """What a failed call means, and what it is likely to have cost."""
        billed = received.generated
        if isinstance(error, CallError):
            fault = error
        elif isinstance(error, TimeoutError):
            fault = CallError("transient", f"no output for model.timeout_seconds ({self.config.timeout_seconds:g})")
            billed = received.accepted  # it may be reasoning unseen
        elif isinstance(error, self.sdk.APIError | httpx2.HTTPError | ConnectionError):
            fault = server_errors.from_exception(error)
        elif not received.accepted:  # a cloud's credentials, most likely
            fault = CallError("fatal", f"the request could not be sent ({type(error).__name__}: {error})")
        else:  # trying again would pay again for the same end
            cause = f"vista could not read the reply ({error!r}). Its last event was: {received.quoted_event}"
            fault = CallError("fatal", cause)
            fault.traceback = well_formed("".join(traceback.format_exception(error)))
        fault.cause = well_formed(redact(fault.cause))[:QUOTED_CHARS]
        fault.usd = self._likely_cost(received) if billed else 0
        self._received = None
        return fault

    def _priced(self, reply: Reply, received: Received) -> Reply:
        self.pricer.served_at(reply.served.get("tier"))
        if reply.usage.input or reply.served.get("free") or not received.generating:
            return self.pricer.priced(reply)
        return replace(reply, usd=reply.usd or self._likely_cost(received), estimated=True)  # it came with no usage

    def _likely_cost(self, received: Received) -> float:
        return self.pricer.charge(received.likely_usage(self.config.max_output_tokens)).amount

    def usage_so_far(self, request: Request) -> Usage:
        if self._received and self._received.request is request:
            return self._received.likely_usage(self.config.max_output_tokens)
        return super().usage_so_far(request)

    async def close(self) -> None:
        await self.client.close()
