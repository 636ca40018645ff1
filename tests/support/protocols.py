"""The three wire protocols from the server's side: a request as neutral blocks, and an answer as stream events."""

import base64
import json
import math
import struct
from dataclasses import dataclass, field


class Refused(Exception):
    """What the real service would answer with an error."""

    def __init__(self, message, status=400, kind="invalid_request_error", body=None, headers=None):
        super().__init__(message)
        self.status, self.kind, self.body, self.headers = status, kind, body, headers


@dataclass(slots=True)
class Block:
    role: str
    kind: str  # text, image, thinking, call or result
    data: str  # the text, base64, signature or arguments
    id: str = ""
    breakpoint: str | None = None  # its lifetime
    nested: bool = False  # inside a tool result

    @property
    def png(self):
        return base64.b64decode(self.data)

    @property
    def size(self):
        return struct.unpack(">II", base64.b64decode(self.data[:32])[16:24])


@dataclass
class Answer:
    calls: list = field(default_factory=list)  # of (tool, arguments as a dict or as raw text)
    text: str = ""
    stop: str = "done"  # or cut, refused
    thinking: int = 20  # tokens
    bare: bool = False  # with no reasoning block at all
    category: str | None = None  # of Claude's refusal


def require(condition, message):
    if not condition:
        raise Refused(message)


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


class Anthropic:
    lookback = 20

    def image_tokens(self, width, height):
        return math.ceil(width / 28) * math.ceil(height / 28)

    def read(self, body):
        require(not {"temperature", "top_p", "top_k"} & body.keys(), "sampling parameters are not supported")
        require(body["max_tokens"] > 0 and body["stream"], "max_tokens and stream are needed")
        roles = [message["role"] for message in body["messages"]]
        require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles must alternate")
        tools = [tool | {"parameters": tool["input_schema"]} for tool in body["tools"]]
        blocks = [block for item in body["system"] for block in self.blocks("system", item)]
        for message in body["messages"]:
            kinds = [item["type"] for item in message["content"]]
            require(kinds and kinds[-1] != "thinking", "a message cannot be empty or end in thinking")
            require(kinds == sorted(kinds, key=lambda kind: kind != "tool_result"), "tool results must come first")
            blocks += [block for item in message["content"] for block in self.blocks(message["role"], item)]
        require(sum(bool(block.breakpoint) for block in blocks) <= 4, "at most 4 cache breakpoints")
        return tools, blocks

    def blocks(self, role, item, nested=False):
        match item["type"]:
            case "text":
                require(item["text"].strip(), "text content blocks must be non-empty")
                found = [Block(role, "text", item["text"], nested=nested)]
            case "image":
                found = [Block(role, "image", item["source"]["data"], nested=nested)]
            case "thinking":
                require(item["thinking"] == "Thinking.", "thinking blocks cannot be modified")
                found = [Block(role, "thinking", item["signature"])]
            case "tool_use":
                require(item.keys() == {"type", "id", "name", "input"}, "extra inputs are not permitted")
                found = [Block(role, "call", json.dumps([item["name"], item["input"]]), item["id"])]
            case "tool_result":
                inner = [block for part in item["content"] for block in self.blocks(role, part, nested=True)]
                require(not item.get("is_error") or all(b.kind == "text" for b in inner), "errors hold only text")
                found = [Block(role, "result", "", item["tool_use_id"]), *inner]
        if "cache_control" in item:
            found[-1].breakpoint = item["cache_control"].get("ttl", "5m")
        return found

    def stream(self, model, answer, calls, signature, usage):
        counts = {
            "input_tokens": usage["input"] - usage["read"] - usage["write"],
            "cache_read_input_tokens": usage["read"],
            "cache_creation_input_tokens": usage["write"],
            "cache_creation": {
                f"ephemeral_{t}_input_tokens": usage["write"] * (usage["ttl"] == t) for t in ("5m", "1h")
            },
            "output_tokens": 1,
        }
        yield {"type": "message_start", "message": {"id": "msg", "model": model, "content": [], "usage": counts}}
        thinking = [{"thinking": piece} for piece in halves("Thinking.")] + [{"signature": signature}]
        blocks = [] if answer.bare else [({"type": "thinking", "thinking": "", "signature": ""}, thinking)]
        blocks += [({"type": "text", "text": ""}, [{"text": piece} for piece in halves(answer.text)])]
        for name, tool, arguments in calls:
            start = {"type": "tool_use", "id": name, "name": tool, "input": {}}
            blocks.append((start, [{"partial_json": piece} for piece in halves(arguments)]))
        for index, (start, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        stop = {"cut": "max_tokens", "refused": "refusal"}.get(answer.stop, "tool_use" if calls else "end_turn")
        delta = {"stop_reason": stop}
        if stop == "refusal":
            delta["stop_details"] = {"type": "refusal", "category": answer.category}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": usage["output"]}}
        yield {"type": "message_stop"}

    def error(self, kind, message):
        return {"type": "error", "error": {"type": kind, "message": message}}


class Responses:
    lookback = math.inf

    def image_tokens(self, width, height):
        return math.ceil(math.ceil(width / 32) * math.ceil(height / 32) * 1.2)

    def read(self, body):
        require(body["store"] is False and body["stream"] and "temperature" not in body, "unsupported parameter")
        blocks = [Block("system", "text", body["instructions"])]
        for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
            match item["type"]:
                case "message":
                    blocks += self.content(item["role"], item["content"])
                case "reasoning":
                    require("id" in following, "a reasoning item was provided without its required following item")
                    blocks.append(Block("assistant", "thinking", item["encrypted_content"]))
                case "function_call":
                    require("id" not in item or blocks[-1].role == "assistant", "a call lacks its reasoning item")
                    blocks.append(Block("assistant", "call", item["name"] + item["arguments"], item["call_id"]))
                case "function_call_output":
                    blocks += [Block("user", "result", "", item["call_id"]), *self.content("user", item["output"])]
        if body.get("prompt_cache_options", {}).get("mode") != "explicit":
            blocks[-1].breakpoint = "30m"
        return body["tools"], blocks

    def content(self, role, content):
        for part in [{"text": content}] if isinstance(content, str) else content:
            kind, data = ("text", part["text"]) if "text" in part else ("image", part["image_url"].partition(",")[2])
            yield Block(role, kind, data, breakpoint="30m" if "prompt_cache_breakpoint" in part else None)

    def stream(self, model, answer, calls, signature, usage):
        yield {"type": "response.created", "response": {"status": "in_progress"}}
        summary = [{"type": "summary_text", "text": "Thinking."}]
        items = [{"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": signature}]
        items = [] if answer.bare else items
        if answer.text:
            content = [{"type": "output_text", "text": answer.text, "annotations": []}]
            items.append(
                {"type": "message", "id": "msg", "role": "assistant", "phase": "commentary", "content": content}
            )
        for name, tool, arguments in calls:
            items.append(
                {"type": "function_call", "id": f"fc{name}", "call_id": name, "name": tool, "arguments": arguments}
            )
        for item in items:
            unfinished = item | ({"encrypted_content": "partial"} if item["type"] == "reasoning" else {})
            yield {"type": "response.output_item.added", "item": unfinished}
            yield {"type": "response.output_text.delta", "delta": "..."}
            yield {"type": "response.output_item.done", "item": item}
        reason = {"cut": "max_output_tokens", "refused": "content_filter"}.get(answer.stop)
        details = {"cached_tokens": usage["read"], "cache_write_tokens": usage["write"]}
        response = {
            "model": model,
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "image": {"context_compression": "disabled"},
            "output": items,
            "usage": {
                "input_tokens": usage["input"],
                "input_tokens_details": details,
                "output_tokens": usage["output"],
            },
        }
        yield {"type": f"response.{response['status']}", "response": response}

    def error(self, kind, message):
        return {"type": "error", "error": {"type": kind, "code": kind, "message": message}}


class Chat(Responses):
    def read(self, body):
        blocks = []
        for message in body["messages"]:
            role, content = message["role"], message["content"]
            if role == "tool":
                require(isinstance(content, str), "tool messages hold only text")
                require(blocks[-1].kind == "call" or blocks[-1].nested, "a tool message must follow its call")
                blocks += [
                    Block("user", "result", "", message["tool_call_id"]),
                    Block("user", "text", content, nested=True),
                ]
                continue
            blocks += [Block(role, "thinking", detail["data"]) for detail in message.get("reasoning_details", ())]
            for part in [{"text": content}] if isinstance(content, str) else content:
                url = part.get("image_url", {}).get("url")
                blocks.append(Block(role, "image", url.partition(",")[2]) if url else Block(role, "text", part["text"]))
            for call in message.get("tool_calls", ()):
                require(call["extra_content"] == {"signed": call["id"]}, "a call lacks its thought signature")
                arguments = json.dumps(json.loads(call["function"]["arguments"]))
                blocks.append(Block(role, "call", call["function"]["name"] + arguments, call["id"]))
        blocks[-1].breakpoint = "30m"
        return [tool["function"] for tool in body["tools"]], blocks

    def stream(self, model, answer, calls, signature, usage):
        deltas = [{"role": "assistant", "content": None}, *({"reasoning": piece} for piece in halves("Thinking."))]
        deltas.append({"reasoning_details": [{"type": "reasoning.encrypted", "data": signature}]})
        deltas = deltas[:1] if answer.bare else deltas
        deltas += [{"content": piece} for piece in halves(answer.text)]
        for index, (name, tool, arguments) in enumerate(calls):
            first = {"id": name, "type": "function", "function": {"name": tool}, "extra_content": {"signed": name}}
            pieces = [first, *({"function": {"arguments": piece}} for piece in halves(arguments))]
            deltas += [{"tool_calls": [piece | {"index": index}]} for piece in pieces]
        yield from ({"model": model, "choices": [{"index": 0, "delta": delta}]} for delta in deltas)
        finish = {"cut": "length", "refused": "content_filter"}.get(answer.stop, "tool_calls" if calls else "stop")
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
        details = {"cached_tokens": usage["read"]}
        counts = {
            "prompt_tokens": usage["input"],
            "completion_tokens": usage["output"],
            "prompt_tokens_details": details,
        }
        yield {"choices": [], "usage": counts}


PROTOCOLS = {"/v1/messages": Anthropic(), "/v1/responses": Responses(), "/v1/chat/completions": Chat()}
