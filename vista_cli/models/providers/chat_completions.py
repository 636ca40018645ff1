"""The Chat Completions protocol, as Gemini, vLLM, Ollama, llama.cpp and OpenRouter speak it."""

import re
from collections.abc import AsyncIterator
from typing import Any, Literal

from vista_cli.config.model_names import claude_version
from vista_cli.config.model_section import Price
from vista_cli.data import Json
from vista_cli.models.base import ModelTurn, Request, UserTurn
from vista_cli.models.providers import chat_concessions, server_errors
from vista_cli.models.providers.access import NO_KEY, without_account
from vista_cli.models.providers.base import Provider
from vista_cli.models.providers.chat_concessions import BRIDGE, HINTS, NAMED_RESULTS, NEW_LIMIT, without_keywords
from vista_cli.models.providers.chat_form import user_messages
from vista_cli.models.providers.chat_message import StreamedMessage, said, thought
from vista_cli.models.providers.encoding import as_object, data_url, tokens
from vista_cli.models.providers.received import Received
from vista_cli.models.providers.streams import DONE
from vista_cli.results.events import Reply
from vista_cli.results.totals import Usage

STOPS: dict[str, Literal["done", "cut", "refused"]] = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"), "done"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "sensitive"), "refused"),
}
ANNOUNCES_A_CALL = ("tool_calls", "function_call")
BROKE_OFF = re.compile(r"error|abort|cancel|timeout|insufficient")


class ChatCompletions(Provider):
    """Any server with this protocol. They differ in what they take, which is learned from their refusals."""

    sdk_name = "openai"
    path = "/chat/completions"
    history_key = "messages"
    optional_fields = ("stream_options", "cache_control")

    def connect(self, **options: Any) -> Any:
        client = self.sdk.AsyncOpenAI(api_key=self.access.key or NO_KEY, base_url=self.access.url, **options)
        return without_account(client)

    def headers(self) -> dict[str, str]:
        """llama.cpp closes its connection after a stream without saying so, and a quick next call would die on it."""
        return {"Connection": "close"}

    def remedies(self, cause: str, request: Request) -> list[str]:
        asked = {*super().remedies(cause, request), *chat_concessions.remedies(cause, request)}
        return list(asked - self.concessions or chat_concessions.last_resort(request))

    def settings(self, request: Request) -> Json:
        config = self.config
        body: Json = {
            "model": self.model_id,
            "tools": [{"type": "function", "function": self._tool(tool)} for tool in request.tools],
            NEW_LIMIT if NEW_LIMIT in self.concessions else "max_tokens": self.output_limit(request),
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if config.effort:
            body["reasoning_effort"] = config.effort
        if config.tier:
            body["service_tier"] = config.tier
        if self._asks_to_cache and request.cache:
            body["cache_control"] = {"type": "ephemeral", "ttl": config.cache}
        return body

    @property
    def _asks_to_cache(self) -> bool:
        """Through a router, Claude caches only on request."""
        is_claude = claude_version(self.config.name) is not None or str(self.config.name).startswith("anthropic/")
        return is_claude and self.config.cache != "off" and self.takes("cache_control")

    def _tool(self, tool: Json) -> Json:
        if not self.concessions:
            return tool
        dropped = {keyword for keyword in HINTS if not self.takes(keyword)}
        return tool | {"parameters": without_keywords(tool["parameters"], dropped)}

    def history(self, request: Request) -> list[Any]:
        return [{"role": "system", "content": request.system}, *super().history(request)]

    def user_items(self, turn: UserTurn, request: Request) -> list[Json]:
        answers, following = user_messages(turn, lambda picture: data_url(picture, request))
        if NAMED_RESULTS in self.concessions:
            answers = [each | {"name": result.call.tool} for each, result in zip(answers, turn.results, strict=True)]
        if answers and following and BRIDGE in self.concessions:
            answers.append({"role": "assistant", "content": "Understood."})
        return [*answers, *following]

    def model_items(self, turn: ModelTurn) -> list[Json]:
        message: Json = {"role": "assistant", "content": turn.text}
        if turn.raw:
            message = turn.raw[0]
        elif turn.calls and turn.reply.raw:  # they keep their unknown fields: Gemini refuses one without its signature
            message["tool_calls"] = turn.reply.raw[0]["tool_calls"]
        return [chat_concessions.as_taken(message, turn.text, self.concessions)]

    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        streamed = StreamedMessage([tool["name"] for tool in received.request.tools])
        usage: Json = {}
        served: Json = {}
        finish = ""
        async for chunk in events:
            if server_errors.is_error(chunk):
                raise server_errors.classify(None, chunk)
            usage = chunk.get("usage") or usage
            served |= {name: chunk[name] for name in ("model", "provider") if chunk.get(name)}
            if chunk.get("service_tier"):
                served["tier"] = chunk["service_tier"]
            for choice in chunk.get("choices") or ():
                if server_errors.is_error(choice):
                    raise server_errors.classify(None, choice["error"])
                delta = choice.get("delta")
                if not delta and not received.generating:  # a server that does not stream
                    delta = choice.get("message")
                characters = streamed.add(delta or {})
                if characters:
                    received.output(characters)
                reason = str(choice.get("finish_reason")).lower()
                if reason not in ("", "none", "null"):
                    finish = reason
            if finish or (chunk is DONE and received.generating):
                received.finish()
        if not received.whole:
            raise received.ended_early()
        message, calls = streamed.finish()
        received.usage = self._usage(usage)
        reply = Reply(
            stop="refused" if message.get("refusal") else STOPS.get(finish, "done"),
            text=said(message),
            thinking=thought(message),
            calls=calls,
            raw=[message],
            served=served,
            usage=received.usage,
            usd=0 if isinstance(self.config.price, Price) else billed(usage),
        )
        if not ended_well(finish, reply):
            raise received.strange_stop(finish or "no reason", reply)
        return reply

    def _usage(self, usage: Json) -> Usage:
        counts = usage | (usage.get("prompt_tokens_details") or {})
        prompt = tokens(counts, "prompt_tokens")
        written = tokens(counts, "cache_write_tokens", "cache_creation_input_tokens")
        return Usage(
            input=prompt,
            cache_read=tokens(counts, "cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens"),
            cache_write=written,
            cache_write_1h=written if self._asks_to_cache and self.config.cache == "1h" else 0,
            # Some servers count reasoning only in the total.
            output=max(tokens(counts, "completion_tokens"), tokens(counts, "total_tokens") - prompt),
        )


def ended_well(finish: str, reply: Reply) -> bool:
    """A whole call is the model's, whatever the server calls its end. Words alone need an end that we know."""
    if finish in STOPS:
        return bool(reply.calls) or finish not in ANNOUNCES_A_CALL
    if BROKE_OFF.search(finish):
        return False
    if reply.calls:
        # With no arguments, a call is whole only if the server counted its tokens to the end.
        blank = "{}" if reply.usage.output else ""
        return all(as_object(call.arguments or blank) is not None for call in reply.calls)
    return not finish and reply.usage.output > 0


def billed(usage: Json) -> float:
    """A router's own figure, if it gives one. With the user's own upstream key, `cost` is only the router's fee."""
    parts = [usage.get("cost")]
    if usage.get("is_byok"):
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    return sum(part for part in parts if isinstance(part, int | float))
