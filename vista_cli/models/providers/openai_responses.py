"""OpenAI's Responses API, with nothing stored on the server."""

import os
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal

from vista_cli.data import Json
from vista_cli.models.base import ModelTurn, Request, Seat, UserTurn
from vista_cli.models.providers import faults
from vista_cli.models.providers.base import Provider, Received, data_url, ended_early, strange_stop, well_formed
from vista_cli.results.events import Call, Part, Reply, Usage


class OpenAIResponses(Provider):
    path = "/responses"
    history_key = "input"

    def __init__(self, seat: Seat) -> None:
        config = seat.model
        # These choose whom OpenAI bills, so they go to OpenAI alone.
        accounts = {"organization": "OPENAI_ORG_ID", "project": "OPENAI_PROJECT_ID"}
        self._account = {} if config.base_url else {name: os.environ.get(value) for name, value in accounts.items()}
        version = re.match(r"gpt-(\d+)(?:\.(\d+))?", config.name or "")
        self._recent = bool(version and (int(version[1]), int(version[2] or 0)) >= (5, 6))
        super().__init__(seat)

    def connect(self, **options: Any) -> tuple[Any, Any]:
        import openai

        options |= self._account
        return openai, openai.AsyncOpenAI(**options)

    def _caches(self, request: Request) -> bool:
        return request.cache and self.config.cache != "off"

    def settings(self, request: Request) -> Json:
        body: Json = {
            "model": self.config.name,
            "instructions": request.system,
            "tools": [{"type": "function", **tool, "strict": False} for tool in request.tools],
            "tool_choice": "auto",
            "max_output_tokens": self.config.max_output_tokens,
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "prompt_cache_key": self.seat.session,
        }
        if self.config.effort:
            body["reasoning"] = {"effort": self.config.effort}
        if self._recent:  # explicit with no breakpoints is no caching, which saves the price of unread writes
            body["prompt_cache_options"] = {"mode": "implicit" if self._caches(request) else "explicit", "ttl": "30m"}
        last = request.turns[-2] if len(request.turns) > 1 else None
        if isinstance(last, ModelTurn) and last.reply.served.get("image"):
            body["image"] = last.reply.served[
                "image"
            ]  # another setting would encode old images anew, and miss the cache
        return body

    def user_items(self, turn: UserTurn, request: Request) -> list[Json]:
        items: list[Json] = [
            {"type": "function_call_output", "call_id": result.call.id, "output": self._content(result.parts, request)}
            for result in turn.results
        ]
        if turn.parts:
            items.append({"type": "message", "role": "user", "content": self._content(turn.parts, request)})
        if self._recent and self._caches(request):
            items[-1]["content" if turn.parts else "output"][-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return items

    def _content(self, parts: Iterable[Part], request: Request) -> list[Json]:
        detail = "original" if self._recent else "high"
        return [
            {"type": "input_text", "text": part}
            if isinstance(part, str)
            else {"type": "input_image", "image_url": data_url(part, request), "detail": detail}
            for part in parts
        ]

    def model_items(self, turn: ModelTurn) -> list[Json]:
        if turn.raw:
            return turn.raw
        # Without ids, since an item's id ties it to the reasoning that is left out.
        phase = next(({"phase": item["phase"]} for item in turn.reply.raw or () if item.get("phase")), {})
        said = [{"type": "message", "role": "assistant", "content": turn.text} | phase] if turn.text else []
        return said + [
            {"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": call.arguments}
            for call in turn.calls
        ]

    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        items: list[Json] = []
        response: Json | None = None
        async for event in events:
            match event.get("type"):
                case "response.output_item.added":  # before the encrypted reasoning is whole
                    received.output()
                case "response.output_item.done":
                    items.append(event["item"])
                    received.output()
                case "response.completed" | "response.incomplete" | "response.failed":
                    response, received.whole = event["response"], True
                case "error":
                    raise faults.classify(None, event)
                case _ if isinstance(event.get("delta"), str) and event["delta"]:
                    received.output(len(event["delta"]))
        if response is None:
            raise ended_early()
        usage = read_usage(response.get("usage") or {})
        received.usage = usage if usage.input else None
        error = response.get("error") or {}
        objected = str(error.get("code")).endswith(("invalid_prompt", "_policy", "_policy_violation"))
        if (error or response.get("status") == "failed") and not objected:
            raise faults.classify(None, error)
        raw = well_formed(items or response.get("output") or [])
        content = [part for item in raw if item["type"] == "message" for part in item["content"]]
        reason = (response.get("incomplete_details") or {}).get("reason")
        text = "\n".join(part.get("text") or part.get("refusal") or "" for part in content)
        stop: Literal["done", "cut", "refused"] = "done"
        if objected or reason == "content_filter" or any(part["type"] == "refusal" for part in content):
            stop = "refused"
        elif reason in ("max_output_tokens", "reasoning_deadline_exceeded"):
            stop = "cut"
        elif response.get("status", "completed") != "completed":
            raise strange_stop(reason or response["status"], text)
        return Reply(
            stop=stop,
            text=text,
            thinking="\n".join(part["text"] for item in raw for part in item.get("summary") or ()),
            calls=tuple(Call(i["call_id"], i["name"], i["arguments"]) for i in raw if i["type"] == "function_call"),
            raw=raw,
            served={name: response[name] for name in ("model", "image", "input_transformations") if response.get(name)},
            usage=usage,
        )


def read_usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        input=usage.get("input_tokens") or 0,
        cache_read=details.get("cached_tokens") or 0,
        cache_write=details.get("cache_write_tokens") or 0,
        output=usage.get("output_tokens") or 0,
    )
