"""Claude Code's `stream-json`."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from vista_cli.clients.base import (
    NAMESPACE,
    SERVER,
    Allowance,
    Breach,
    BrokenReply,
    Content,
    Gone,
    Idle,
    Relayed,
    Report,
    Stream,
)
from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.models.faults import CallError
from vista_cli.models.providers.refusals import about_refusal
from vista_cli.models.providers.server_errors import classify
from vista_cli.results.events import Call, Reply
from vista_cli.results.totals import Usage

NO_CONNECTION = re.compile(r"connection refused|unable to connect|ENOTFOUND", re.IGNORECASE)
OWN_WORDS = "<synthetic>"  # the model of a message that the client wrote itself


class ClaudeStream(Stream):
    """A reply is put together from the API's own events, which the client passes on."""

    def __init__(self, send: Callable[[Json], None], model: ModelConfig, tools: Sequence[str]) -> None:
        super().__init__(send, model, tools)
        self._version = ""
        self._message: Json | None = None  # the reply that is arriving
        self._error: Json = {}  # the client's account of this turn's fault
        self._limited = False

    def say(self, blocks: Sequence[Content]) -> None:
        self.send({"type": "user", "message": {"role": "user", "content": [encode(block) for block in blocks]}})

    def read(self, event: Json) -> Iterator[Report]:
        match event:
            case {"type": "system", "subtype": "init"}:
                self._version = event["claude_code_version"]
                yield from self._inspect(event)
            case {"type": "system", "subtype": "hook_started"}:
                yield Breach(f"it ran the hook {event.get('hook_name')}")
            case {"type": "system", "subtype": "compact_boundary" | "microcompact_boundary"}:
                yield Gone("the client compacted its context")
            case {"type": "stream_event"}:
                yield from self._follow(event["event"])
            case {"type": "assistant", "message": message} if message["model"] == OWN_WORDS:
                self._error = event
            case {"type": "assistant", "message": message} if self._message:
                self._message["content"] += message["content"]
            case {"type": "user", "message": {"content": list(content)}}:
                for item in content:
                    if item["type"] == "tool_result":
                        yield Relayed(item["tool_use_id"], decode(item["content"]))
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                self._limited = info["status"] == "rejected"
                paid = bool(info.get("isUsingOverage") or info.get("overageInUse"))
                if self._limited:
                    yield Allowance(info.get("resetsAt"), paid)
                elif paid:  # the plan has room, and does not cover this model, so no reset would help
                    yield Allowance(None, paid)
            case {"type": "result"}:
                yield Idle(self._fault(event), self._limited, had_output=self._message is not None)
                self._message, self._error, self._limited = None, {}, False

    def _inspect(self, start: Json) -> Iterator[Report]:
        ours = {f"{NAMESPACE}__{tool}" for tool in self.tools}
        extras = {
            "tools": [tool for tool in start["tools"] if tool not in ours],
            "MCP servers": [server["name"] for server in start["mcp_servers"] if server["name"] != SERVER],
            "plugins": [plugin["name"] for plugin in start.get("plugins", ()) if plugin["path"] != "builtin"],
            "skills": start.get("skills"),
            "memory": start.get("memory_paths"),
        }
        for kind, names in extras.items():
            if names:
                yield Breach(f"it has other {kind}: {', '.join(names)}")
        if not self.model.api_key_env and start["apiKeySource"] != "none":
            yield Breach(f"it would bill the key from {start['apiKeySource']}, and not the subscription")
        if missing := ours - set(start["tools"]):
            yield Gone(f"the client did not load our tools ({', '.join(sorted(missing))})")

    def _follow(self, event: Json) -> Iterator[Report]:
        if event["type"] == "message_start":
            if self._message:
                yield BrokenReply(self._calls(self._message))
            self._message = event["message"] | {"content": []}
        elif self._message and event["type"] == "message_delta":
            self._message |= {name: event["delta"].get(name) for name in ("stop_reason", "stop_details")}
            self._message["usage"] |= {key: value for key, value in event["usage"].items() if value is not None}
        elif self._message and event["type"] == "message_stop":
            message, self._message = self._message, None
            yield self._finish(message)

    def _calls(self, message: Json) -> tuple[Call, ...]:
        uses = [block for block in message["content"] if block["type"] == "tool_use"]
        return tuple(self.call(use["id"], use["name"], json.dumps(use["input"], ensure_ascii=False)) for use in uses)

    def _finish(self, message: Json) -> Report:
        content, calls = message["content"], self._calls(message)
        text = "\n\n".join(block["text"] for block in content if block["type"] == "text")
        served = {"model": message["model"], "client": self._version}
        stop: Literal["done", "cut", "refused", "empty"]
        match message.get("stop_reason"):
            case "end_turn" | "tool_use" | "stop_sequence":
                stop = "done" if calls or text.strip() else "empty"
            case "max_tokens" | "model_context_window_exceeded":
                stop = "cut"
            case "refusal":
                stop = "refused"
                served |= about_refusal(message["stop_details"], bool(content or message["usage"]["output_tokens"]))
            case _:
                return BrokenReply(calls)
        return Reply(
            stop=stop,
            text=text,
            thinking="\n\n".join(block["thinking"] for block in content if block["type"] == "thinking"),
            calls=calls,
            raw=content,
            served=served,
            usage=usage_of(message["usage"]),
        )

    def _fault(self, result: Json) -> CallError | None:
        if not result["is_error"]:
            return None
        words = result.get("result") or "; ".join(result.get("errors", ())) or result["subtype"]
        if self._error.get("error") == "authentication_failed":
            return CallError("fatal", f"Claude Code's login or key was refused ({words})")
        status = result.get("api_error_status") or self._error.get("api_error_status")
        if status is None and NO_CONNECTION.search(words):
            return CallError("unreachable", words)
        return classify(status, {"message": words, "type": self._error.get("api_error")})


def usage_of(counts: Json) -> Usage:
    read, written = counts.get("cache_read_input_tokens") or 0, counts.get("cache_creation_input_tokens") or 0
    return Usage(
        input=counts["input_tokens"] + read + written,
        cache_read=read,
        cache_write=written,
        cache_write_1h=(counts.get("cache_creation") or {}).get("ephemeral_1h_input_tokens", 0),
        output=counts["output_tokens"],
    )


def encode(block: Content) -> Json:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(block).decode()}
    return {"type": "image", "source": source}


def decode(content: str | list[Json]) -> list[Content]:
    if isinstance(content, str):
        return [content]
    blocks: list[Content] = []
    for item in content:
        if item["type"] == "image":
            blocks.append(base64.b64decode(item["source"]["data"]))
        else:
            blocks.append(item.get("text", ""))
    return blocks
