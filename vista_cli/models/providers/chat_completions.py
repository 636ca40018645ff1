"""The Chat Completions protocol, as vLLM, Ollama, llama.cpp and OpenRouter speak it."""

from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal

from pydantic_core import to_json

from vista_cli.config.model_section import Price
from vista_cli.data import Json
from vista_cli.models.base import ModelTurn, Request, UserTurn
from vista_cli.models.providers.base import (
    Piece,
    Provider,
    Received,
    as_object,
    data_url,
    ended_early,
    strange_stop,
    well_formed,
)
from vista_cli.results.events import Call, Part, Picture, Reply, Usage

STOPS: dict[str, Literal["done", "cut", "refused"]] = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"), "done"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut"),
    "content_filter": "refused",
}
STREAMED = ("content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary")


class ChatCompletions(Provider):
    path = "/chat/completions"
    history_key = "messages"

    def connect(self, **options: Any) -> tuple[Any, Any]:
        import openai

        # llama.cpp closes its connection after a stream without saying so, and a quick next call would die on it.
        return openai, openai.AsyncOpenAI(**options, default_headers={"Connection": "close"})

    def settings(self, request: Request) -> Json:
        config = self.config
        body: Json = {
            "model": config.name,
            "tools": [{"type": "function", "function": tool} for tool in request.tools],
            "max_tokens": config.max_output_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if config.effort:
            body["reasoning_effort"] = config.effort
        if str(config.name).startswith("anthropic/") and request.cache and config.cache != "off":
            body["cache_control"] = {"type": "ephemeral", "ttl": config.cache}  # through a router, only on request
        return body

    def history(self, request: Request) -> list[list[Piece]]:
        return [[to_json({"role": "system", "content": request.system})], *super().history(request)]

    def user_items(self, turn: UserTurn, request: Request) -> list[Json]:
        """Tool messages take only text, so the images follow in one user message, each under its number."""
        messages: list[Json] = []
        following: list[Part] = []
        for result in turn.results:
            lines = []
            for part in result.parts:
                if isinstance(part, Picture):
                    label = f"[image {len(following) // 2 + 1}]"
                    following += [label, part]
                lines.append(part if isinstance(part, str) else label)
            messages.append({"role": "tool", "tool_call_id": result.call.id, "content": "\n".join(lines)})
        if parts := [*following, *turn.parts]:
            messages.append({"role": "user", "content": content(parts, request)})
        return messages

    def model_items(self, turn: ModelTurn) -> list[Json]:
        if turn.raw:
            return turn.raw
        # A call keeps its unknown fields even so: Gemini refuses one without its signature.
        calls = {"tool_calls": turn.reply.raw[0]["tool_calls"]} if turn.calls and turn.reply.raw else {}
        return [{"role": "assistant", "content": turn.text} | calls]

    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        message: Json = {"role": "assistant", "content": ""}
        usage: Json = {}
        served: Json = {}
        finish = None
        async for chunk in events:
            usage = chunk.get("usage") or usage
            served |= {name: chunk[name] for name in ("model", "provider") if chunk.get(name)}
            for choice in chunk.get("choices") or ():
                if characters := absorb(message, choice.get("delta") or {}):
                    received.output(characters)
                finish = choice.get("finish_reason") or finish
                received.whole = finish is not None
        if finish is None:
            raise ended_early()
        message = well_formed(message)
        calls = tuple(finish_call(call, number) for number, call in enumerate(message.get("tool_calls") or ()))
        stop = STOPS.get(str(finish).lower())
        whole_calls = calls and all(as_object(call.arguments) is not None for call in calls)
        if stop is None and (finish in ("error", "abort") or not whole_calls):
            raise strange_stop(finish, message["content"])
        prompt, details = usage.get("prompt_tokens") or 0, usage.get("prompt_tokens_details") or {}
        return Reply(
            stop="refused" if message.get("refusal") else stop or "done",
            text=message["content"],
            thinking=message.get("reasoning") or message.get("reasoning_content") or "",
            calls=calls,
            raw=[message],
            served=served,
            usage=Usage(
                input=prompt,
                cache_read=details.get("cached_tokens") or 0,
                cache_write=details.get("cache_write_tokens") or 0,
                # Some servers count reasoning only in the total.
                output=max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt),
            ),
            usd=0 if isinstance(self.config.price, Price) else billed(usage),
        )


def billed(usage: Json) -> float:
    """A router's own figure, if it gives one. With the user's own upstream key, `cost` is only the router's fee."""
    upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost") if usage.get("is_byok") else 0
    return sum(part for part in (usage.get("cost"), upstream) if isinstance(part, int | float))


def absorb(whole: Json, delta: Json) -> int:
    """Add a streamed piece to what has come so far, keeping fields that we do not know. Gives the text's length."""
    added = 0
    for name, value in delta.items():
        if value in (None, "", []):
            continue
        if name in STREAMED and isinstance(value, str):
            whole[name] = whole.get(name, "") + value
            added += len(value)
        elif isinstance(value, dict):
            added += absorb(whole.setdefault(name, {}), value)
        elif name in ("tool_calls", "reasoning_details"):
            added += sum(absorb(continued(whole.setdefault(name, []), piece), piece) for piece in value)
        else:
            whole[name] = value
    return added


def continued(items: list[Json], piece: Json) -> Json:
    """The item that a piece belongs to. Some servers give every call index 0, or none, and only the id differs."""
    for item in reversed(items):
        same = all(
            piece.get(name) in (None, "", item.get(name)) or name not in item for name in ("index", "id", "type")
        )
        if same and "data" not in piece:
            return item
    items.append({})
    return items[-1]


def finish_call(call: Json, number: int) -> Call:
    call.pop("index", None)
    call.setdefault("type", "function")
    function = call.setdefault("function", {})
    arguments = function.get("arguments", "")
    arguments = arguments if isinstance(arguments, str) else to_json(arguments).decode()
    # Servers parse old calls to fill their templates, so broken JSON would fail every later request.
    function["arguments"] = "{}" if as_object(arguments) is None else arguments
    return Call(call.setdefault("id", f"call_{number}"), function.setdefault("name", "unnamed"), arguments)


def content(parts: Iterable[Part], request: Request) -> list[Json]:
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": data_url(part, request)}}
        for part in parts
    ]
