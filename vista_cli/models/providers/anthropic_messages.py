"""Anthropic's Messages API."""

import os
from collections.abc import AsyncIterator, Iterable
from typing import Any, ClassVar, Literal

from vista_cli.config.model_names import claude_version, is_early_claude
from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.errors import UserError
from vista_cli.models.base import ModelTurn, Request, UserTurn
from vista_cli.models.faults import CallError
from vista_cli.models.providers import refusals, server_errors
from vista_cli.models.providers.access import NO_KEY, refuse_ambient_address
from vista_cli.models.providers.base import Provider
from vista_cli.models.providers.encoding import as_object, as_text, encode_picture, tokens, well_formed
from vista_cli.models.providers.received import Received
from vista_cli.results.events import Call, Part, Reply
from vista_cli.results.totals import Usage

ADDRESS = "https://api.anthropic.com"
STOPS: dict[str, Literal["done", "cut", "refused"]] = {
    "end_turn": "done",
    "tool_use": "done",
    "stop_sequence": "done",
    "max_tokens": "cut",
    "refusal": "refused",
}
DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")
LEAST_BUDGET = 1024  # tokens of thinking


class AnthropicMessages(Provider):
    """Claude at Anthropic, or at any server with its protocol. The clouds' providers change only the client."""

    sdk_name = "anthropic"
    path = "/v1/messages"
    history_key = "messages"
    key_variable: ClassVar[str | None] = "ANTHROPIC_API_KEY"
    needs_key = True

    def check_settings(self) -> None:
        if "thinking" not in self.config.extra_body:
            check_thinking(self.config)
        super().check_settings()

    def connect(self, **options: Any) -> Any:
        if not self.access.url:
            refuse_ambient_address("ANTHROPIC_BASE_URL", ADDRESS)
        address = self.access.url or ADDRESS
        return self.sdk.AsyncAnthropic(api_key=self.access.key or NO_KEY, base_url=address, **options)

    def headers(self) -> dict[str, str]:
        """A key that spans workspaces must name one. The name goes only where Anthropic's own key goes."""
        config, workspace = self.config, os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip()
        own_key = not config.base_url or config.api_key_env in (None, "ANTHROPIC_API_KEY")
        if workspace and own_key and config.provider == "anthropic":
            return {"anthropic-workspace-id": workspace}
        return {}

    def remedies(self, cause: str, request: Request) -> list[str]:
        """An alias does not say how old its model is."""
        return refusals.unwanted(cause, ["adaptive"])

    @property
    def _breakpoint(self) -> Json:
        if self.config.cache == "off":
            return {}
        return {"cache_control": {"type": "ephemeral", "ttl": self.config.cache}}

    def settings(self, request: Request) -> Json:
        body = {
            "model": self.model_id,
            "max_tokens": self.output_limit(request),
            "stream": True,
            "system": [{"type": "text", "text": request.system} | self._breakpoint],
            "tools": [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in request.tools
            ],
            "tool_choice": {"type": "auto"},
            "thinking": self._thinking(request),
        }
        if self.config.effort not in (None, "none"):
            body["output_config"] = {"effort": self.config.effort}
        return body

    def _thinking(self, request: Request) -> Json:
        own = self.config.extra_body.get("thinking")
        if isinstance(own, dict) and own.get("type") not in (None, "adaptive"):
            return {}  # our fields would be refused beside the user's type
        if self.config.effort == "none":
            return {"type": "disabled"}
        if is_early_claude(self.config.name) or not self.takes("adaptive"):
            return {"type": "enabled", "budget_tokens": max(LEAST_BUDGET, self.output_limit(request) // 2)}
        return {"type": "adaptive", "display": "summarized"}

    def history(self, request: Request) -> list[Any]:
        """Mark this request's end, and the last one's: a breakpoint looks back only 20 blocks for a cached prefix."""
        marked = request.turns[-3:] if request.cache and self._breakpoint else ()
        messages = []
        for turn in request.turns:
            if isinstance(turn, UserTurn) and turn in marked:
                (message,) = self.user_items(turn, request)
                message["content"][-1] |= self._breakpoint
                messages.append(message)
            else:
                messages += self.encoded(turn, request)
        return messages

    def user_items(self, turn: UserTurn, request: Request) -> list[Json]:
        content = []
        for result in turn.results:
            block: Json = {
                "type": "tool_result",
                "tool_use_id": result.call.id,
                "content": blocks(result.parts, request),
            }
            if result.error and len(result.parts) == 1:  # an error may hold only text
                block["is_error"] = True
            content.append(block)
        return [{"role": "user", "content": content + blocks(turn.parts, request)}]

    def model_items(self, turn: ModelTurn) -> list[Json]:
        content = turn.raw or [{"type": "text", "text": turn.text}, *map(tool_use, turn.calls)]
        # The API sends blank text blocks, and refuses to take them back.
        return [{"role": "assistant", "content": [b for b in content if b["type"] != "text" or b["text"].strip()]}]

    async def read(self, events: AsyncIterator[Json], received: Received) -> Reply:
        message: Json = {}
        content: list[Json] = []
        by_index: dict[int, Json] = {}
        usage: Json = {}
        async for event in events:
            if server_errors.is_error(event):
                raise server_errors.classify(None, event)
            match event.get("type"):
                case "message":  # from a server that does not stream
                    message, content, usage = event, event["content"], event.get("usage") or {}
                    received.output()
                case "message_start":
                    message["model"], usage = event["message"].get("model"), event["message"].get("usage") or {}
                case "content_block_start":
                    by_index[event["index"]] = event["content_block"]
                    content.append(event["content_block"])
                    received.output()
                case "content_block_delta":
                    added = extend(by_index[event["index"]], event["delta"])
                    if added:
                        received.output(added)
                case "message_delta":
                    message["stop_reason"] = event["delta"].get("stop_reason") or message.get("stop_reason")
                    message["stop_details"] = event["delta"].get("stop_details") or message.get("stop_details")
                    usage |= {name: value for name, value in (event.get("usage") or {}).items() if value is not None}
                case _:
                    continue
            received.usage = self._usage(usage)
            if message.get("stop_reason"):
                received.finish()
        if not received.whole:
            raise received.ended_early()
        return self._reply(message, well_formed(content), usage, received)

    def _reply(self, message: Json, raw: list[Json], usage: Json, received: Received) -> Reply:
        stop = message["stop_reason"]
        if stop == "model_context_window_exceeded":
            raise CallError("too_large", "the reply reached the end of the model's context window", measure="tokens")
        served = {"model": message.get("model")}
        if usage.get("speed") == "fast":
            served["tier"] = "fast"
        if stop == "refusal":
            served |= refusals.about_refusal(
                message.get("stop_details"), bool(received.characters or tokens(usage, "output_tokens"))
            )
        reply = Reply(
            stop=STOPS.get(stop, "done"),
            text="".join(block["text"] for block in raw if block["type"] == "text"),
            thinking="\n".join(block.get("thinking") or "" for block in raw if block["type"] == "thinking").strip(),
            calls=tuple(finish_call(block) for block in raw if block["type"] == "tool_use"),
            raw=raw,
            served=served,
            usage=self._usage(usage),
        )
        if stop not in STOPS or (stop == "tool_use" and not reply.calls):
            raise received.strange_stop(stop, reply)
        return reply

    def _usage(self, usage: Json) -> Usage:
        read, written = tokens(usage, "cache_read_input_tokens"), tokens(usage, "cache_creation_input_tokens")
        hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens")
        if hour is None:
            hour = written if self.config.cache == "1h" else 0
        return Usage(
            input=tokens(usage, "input_tokens") + read + written,
            cache_read=read,
            cache_write=written,
            cache_write_1h=min(hour, written),
            output=tokens(usage, "output_tokens"),
        )


def check_thinking(config: ModelConfig) -> None:
    """Refuse what is known not to work. Another effort in its place would change what the score means."""
    version = claude_version(config.name)
    if version is None:
        return
    if config.effort == "minimal":
        raise UserError("model.effort: Claude has no `minimal`. Set it to `low`.")
    if config.effort != "none" and is_early_claude(config.name) and config.max_output_tokens <= LEAST_BUDGET:
        raise UserError(f"model.max_output_tokens: {config.name} needs over 1024 to think. Or set model.effort: none.")


def extend(block: Json, delta: Json) -> int:
    """Gives the number of characters added."""
    added = 0
    for name in DELTA_FIELDS:
        if delta.get(name):
            block[name] = (block.get(name) or "") + delta[name]
            added += len(delta[name])
    return added


def finish_call(block: Json) -> Call:
    arguments = block.pop("partial_json", "") or as_text(block.get("input") or {})
    block["input"] = as_object(arguments) or {}
    return Call(block["id"], block["name"], arguments)


def tool_use(call: Call) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.tool, "input": as_object(call.arguments) or {}}


def blocks(parts: Iterable[Part], request: Request) -> list[Json]:
    content: list[Json] = []
    for part in parts:
        if isinstance(part, str):
            content.append({"type": "text", "text": part})
        else:
            source = {"type": "base64", "media_type": "image/png", "data": encode_picture(part, request)}
            content.append({"type": "image", "source": source})
    return content
