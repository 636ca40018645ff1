"""OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import AsyncIterator, Iterable
from typing import Any, ClassVar, Literal

from vista_cli.config.model_names import gpt_version
from vista_cli.data import Json
from vista_cli.models.base import ModelTurn, Request, UserTurn
from vista_cli.models.providers import refusals, server_errors
from vista_cli.models.providers.access import NO_KEY, refuse_ambient_address, without_account
from vista_cli.models.providers.base import Provider
from vista_cli.models.providers.encoding import as_text, data_url, tokens, well_formed
from vista_cli.models.providers.received import Received
from vista_cli.results.events import Call, Part, Reply
from vista_cli.results.totals import Usage

ADDRESS = "https://api.openai.com/v1"
RECENT_VERSION = (5, 6)  # the first with cache breakpoints, and images at their own size
RECENT = "recent model"  # as a concession: the name did not say so, and a reply has
ENDS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponses(Provider):
    """GPT at OpenAI, or at any server with its protocol."""

    sdk_name = "openai"
    path = "/responses"
    history_key = "input"
    key_variable: ClassVar[str | None] = "OPENAI_API_KEY"
    needs_key = True
    optional_fields = ("image", "include", "prompt_cache_key", "prompt_cache_options")
    recent_unless_named: ClassVar[bool] = False

    def connect(self, **options: Any) -> Any:
        key = self.access.key or NO_KEY
        if self.access.url:
            return without_account(self.sdk.AsyncOpenAI(api_key=key, base_url=self.access.url, **options))
        refuse_ambient_address("OPENAI_BASE_URL", ADDRESS)
        return self.sdk.AsyncOpenAI(api_key=key, base_url=ADDRESS, **options)

    def unasked_tiers(self) -> tuple[str, ...]:
        """A project's own settings may choose the tier."""
        return () if self.config.tier == "default" else ("priority",)

    def concessions_for(self, request: Request) -> set[str]:
        concessions = super().concessions_for(request)
        if request.replies and gpt_version(self.config.name) is None:
            served = gpt_version(str(request.replies[-1].served.get("model")))
            if served and served >= RECENT_VERSION:
                concessions.add(RECENT)
        return concessions

    def remedies(self, cause: str, request: Request) -> list[str]:
        remedies = super().remedies(cause, request)
        if self._recent:
            remedies += refusals.unwanted(cause, ["prompt_cache_breakpoint"])
        if self._recent and gpt_version(self.config.name) is None:  # we only guessed that it keeps an image's size
            remedies += refusals.unwanted(cause, ["original"])
        return remedies

    @property
    def _recent(self) -> bool:
        version = gpt_version(self.config.name)
        if version:
            return version >= RECENT_VERSION
        return self.recent_unless_named or RECENT in self.concessions

    def _caches(self, request: Request) -> bool:
        return request.cache and self.config.cache != "off"

    def settings(self, request: Request) -> Json:
        body: Json = {
            "model": self.model_id,
            "instructions": request.system,
            "tools": [{"type": "function", **tool, "strict": False} for tool in request.tools],
            "tool_choice": "auto",
            "max_output_tokens": self.output_limit(request),
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "prompt_cache_key": self.seat.session,
        }
        if self.config.effort:
            body["reasoning"] = {"effort": self.config.effort}
        if self.config.tier:
            body["service_tier"] = self.config.tier
        if self._recent:
            # Explicit with no breakpoints is no caching, which saves the price of unread writes.
            body["prompt_cache_options"] = {"mode": "implicit" if self._caches(request) else "explicit", "ttl": "30m"}
            body["image"] = {"context_compression": "disabled"}
        if request.replies and request.replies[-1].served.get("image"):
            # Another setting would encode the old images anew, and miss the cache.
            body["image"] = request.replies[-1].served["image"]
        return body

    def user_items(self, turn: UserTurn, request: Request) -> list[Json]:
        items: list[Json] = []
        content: list[Json] = []
        for result in turn.results:
            content = self._content(result.parts, request)
            items.append({"type": "function_call_output", "call_id": result.call.id, "output": content})
        if turn.parts:
            content = self._content(turn.parts, request)
            items.append({"type": "message", "role": "user", "content": content})
        if self._recent and self._caches(request) and self.takes("prompt_cache_breakpoint"):
            content[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return items

    def _content(self, parts: Iterable[Part], request: Request) -> list[Json]:
        detail = "original" if self._recent and self.takes("original") else "high"
        content = []
        for part in parts:
            if isinstance(part, str):
                content.append({"type": "input_text", "text": part})
            else:
                content.append({"type": "input_image", "image_url": data_url(part, request), "detail": detail})
        return content

    def model_items(self, turn: ModelTurn) -> list[Json]:
        if turn.raw:
            return turn.raw
        # Without ids, since an item's id ties it to the reasoning that is left out.
        items: list[Json] = []
        if turn.text:
            items.append({"type": "message", "role": "assistant", "content": turn.text})
            phases = [item["phase"] for item in turn.reply.raw or () if item.get("phase")]
            if phases:
                items[0]["phase"] = phases[0]
        for call in turn.calls:
            items.append({"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": call.arguments})
        return items

    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        items: list[Json] = []
        response: Json = {}
        error = None
        async for event in events:
            kind = event.get("type")
            if kind in ENDS or event.get("object") == "response":  # the latter from a server that does not stream
                response = event.get("response", event)
                received.finish()
            elif server_errors.is_error(event):  # `response.failed` may follow, with the usage
                error = event
                received.finish()
            elif kind == "response.output_item.added":  # before the encrypted reasoning is whole
                received.output()
            elif kind == "response.output_item.done":
                items.append(event["item"])
                received.output()
            elif isinstance(event.get("delta"), str) and event["delta"]:
                received.output(len(event["delta"]))
        if not received.whole:
            raise received.ended_early()
        received.usage = read_usage(response.get("usage") or {})
        if error or response.get("error") or response.get("status") == "failed":
            fault = server_errors.classify(None, error or response.get("error") or {"status": "failed"})
            if fault.kind != "objection" or not server_errors.OBJECTION.search(fault.cause):
                raise fault
            return Reply(stop="refused", text=well_formed(fault.cause), usage=received.usage)
        output = response.get("output") or []
        # A gateway may leave items out of either.
        return whole_reply(response, well_formed(items if len(items) >= len(output) else output), received)


def whole_reply(response: Json, raw: list[Json], received: Received) -> Reply:
    content = [part for item in raw if item["type"] == "message" for part in parts_of(item)]
    thoughts = [part for item in raw if item["type"] == "reasoning" for part in item.get("summary") or parts_of(item)]
    reason = (response.get("incomplete_details") or {}).get("reason")
    stop: Literal["done", "cut", "refused"] = "done"
    if reason == "content_filter" or any(part.get("type") == "refusal" for part in content):
        stop = "refused"
    elif reason in ("max_output_tokens", "reasoning_deadline_exceeded"):
        stop = "cut"
    served = {name: response[name] for name in ("model", "image", "input_transformations") if response.get(name)}
    if response.get("service_tier"):
        served["tier"] = response["service_tier"]
    reply = Reply(
        stop=stop,
        text="\n".join(part.get("text") or part.get("refusal") or "" for part in content),
        thinking="\n".join(part.get("text") or "" for part in thoughts),
        calls=tuple(finish_call(item) for item in raw if item["type"] == "function_call"),
        raw=raw,
        served=served,
        usage=received.usage or Usage(),
    )
    if raw:
        received.output()
    if stop == "done" and response.get("status", "completed") != "completed":
        raise received.strange_stop(reason or response["status"], reply)
    return reply


def parts_of(item: Json) -> list[Json]:
    content = item.get("content") or []
    return [{"text": content}] if isinstance(content, str) else content


def finish_call(item: Json) -> Call:
    item["arguments"] = as_text(item.get("arguments") or "")
    item["call_id"] = item.get("call_id") or item["id"]
    return Call(item["call_id"], item["name"], item["arguments"])


def read_usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        input=tokens(usage, "input_tokens"),
        cache_read=tokens(details, "cached_tokens"),
        cache_write=tokens(details, "cache_write_tokens"),
        output=tokens(usage, "output_tokens"),
    )
