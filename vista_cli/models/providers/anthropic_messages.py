"""Anthropic's Messages API."""

from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal

from pydantic_core import to_json

from vista_cli.data import Json
from vista_cli.models.base import CallError, ModelTurn, Request, UserTurn
from vista_cli.models.providers.base import (
    Piece,
    Provider,
    Received,
    as_object,
    encode_picture,
    ended_early,
    strange_stop,
    well_formed,
)
from vista_cli.results.events import Call, Part, Reply, Usage

STOPS: dict[str, Literal["done", "cut", "refused"]] = {
    "end_turn": "done",
    "tool_use": "done",
    "stop_sequence": "done",
    "max_tokens": "cut",
    "refusal": "refused",
}
DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class AnthropicMessages(Provider):
    path = "/v1/messages"
    history_key = "messages"

    def connect(self, **options: Any) -> tuple[Any, Any]:
        import anthropic

        return anthropic, anthropic.AsyncAnthropic(**options)

    @property
    def _breakpoint(self) -> Json:
        ttl = self.config.cache
        return {} if ttl == "off" else {"cache_control": {"type": "ephemeral", "ttl": ttl}}

    def settings(self, request: Request) -> Json:
        config = self.config
        body = {
            "model": config.name,
            "max_tokens": config.max_output_tokens,
            "stream": True,
            "system": [{"type": "text", "text": request.system} | self._breakpoint],
            "tools": [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in request.tools
            ],
            "tool_choice": {"type": "auto"},
            "thinking": {"type": "disabled"}
            if config.effort == "none"
            else {"type": "adaptive", "display": "summarized"},
        }
        return body | ({"output_config": {"effort": config.effort}} if config.effort not in (None, "none") else {})

    def history(self, request: Request) -> list[list[Piece]]:
        """Mark this request's end, and the last one's: a breakpoint looks back only 20 blocks for a cached prefix."""
        history = super().history(request)
        if request.cache and self._breakpoint:
            mark = b"," + to_json(self._breakpoint)[1:-1] + b"}]}"
            for index in (-1, -3)[: (len(history) + 1) // 2]:
                history[index] = [memoryview(history[index][0])[:-3], mark]  # into the content's last block
        return history

    def user_items(self, turn: UserTurn, request: Request) -> list[Json]:
        results = [
            {"type": "tool_result", "tool_use_id": result.call.id, "content": blocks(result.parts, request)}
            | ({"is_error": True} if result.error and len(result.parts) == 1 else {})  # an error may hold only text
            for result in turn.results
        ]
        return [{"role": "user", "content": results + blocks(turn.parts, request)}]

    def model_items(self, turn: ModelTurn) -> list[Json]:
        content = turn.raw or [
            {"type": "text", "text": turn.text},
            *(
                {"type": "tool_use", "id": c.id, "name": c.tool, "input": as_object(c.arguments) or {}}
                for c in turn.calls
            ),
        ]
        # The API sends blank text blocks, and refuses to take them back.
        return [{"role": "assistant", "content": [b for b in content if b["type"] != "text" or b["text"].strip()]}]

    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        content: dict[int, Json] = {}
        usage: Json = {}
        served: Json = {}
        stop = None
        async for event in events:
            match event.get("type"):
                case "message_start":
                    usage, served = event["message"].get("usage") or {}, {"model": event["message"].get("model")}
                    received.usage = self._usage(usage)
                case "content_block_start":
                    content[event["index"]] = event["content_block"]
                    received.output()
                case "content_block_delta":
                    block = content[event["index"]]
                    for name in event["delta"].keys() & DELTA_FIELDS:
                        if piece := event["delta"][name]:
                            block[name] = (block.get(name) or "") + piece
                            received.output(len(piece))
                case "message_delta":
                    stop = event["delta"].get("stop_reason") or stop
                    usage |= {name: value for name, value in (event.get("usage") or {}).items() if value is not None}
                    received.usage = self._usage(usage)
                case "message_stop":
                    received.whole = True
        if not received.whole or stop is None:
            raise ended_early()
        if stop == "model_context_window_exceeded":
            raise CallError("too_large", "the reply reached the end of the model's context window", measure="tokens")
        raw = well_formed(list(content.values()))
        text = "".join(block["text"] for block in raw if block["type"] == "text")
        if stop not in STOPS:
            raise strange_stop(stop, text)
        return Reply(
            stop=STOPS[stop],
            text=text,
            thinking="\n".join(block.get("thinking", "") for block in raw if block["type"] == "thinking").strip(),
            calls=tuple(finish_call(block) for block in raw if block["type"] == "tool_use"),
            raw=raw,
            served=served,
            usage=self._usage(usage),
        )

    def _usage(self, usage: Json) -> Usage:
        read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
        hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens")
        return Usage(
            input=(usage.get("input_tokens") or 0) + read + written,
            cache_read=read,
            cache_write=written,
            cache_write_1h=written * (self.config.cache == "1h") if hour is None else min(hour, written),
            output=usage.get("output_tokens") or 0,
        )


def finish_call(block: Json) -> Call:
    arguments = block.pop("partial_json", "") or to_json(block.get("input", {})).decode()
    block["input"] = as_object(arguments) or {}
    return Call(block["id"], block["name"], arguments)


def blocks(parts: Iterable[Part], request: Request) -> list[Json]:
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": encode_picture(part, request)},
        }
        for part in parts
    ]
