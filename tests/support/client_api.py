"""A loopback model for Claude Code, Codex and their stand-in. It sees a request as `FakeApi` does, as a `View`."""

import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler

from tests.support.fake_api import BackgroundServer, View, as_event
from tests.support.protocols import Anthropic, Block, Refused

PREFIX = "mcp__vista__"
OUTPUT_TOKENS = 50


def allowance_headers(resets, extra=False):
    """Both vendors' way of saying that a plan is used up. With `extra`, it goes on at a price."""
    claude = {"status": "rejected", "reset": resets, "representative-claim": "five_hour"}
    if extra:
        claude["overage-status"] = "allowed"
    codex = {"used-percent": 100, "window-minutes": 300, "reset-at": resets}
    headers = {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in claude.items()}
    return headers | {f"x-codex-primary-{name}": str(value) for name, value in codex.items()}


def usage_limit(seconds):
    resets = int(time.time()) + seconds
    body = {"error": {"type": "usage_limit_reached", "message": "limit", "resets_at": resets, "plan_type": "plus"}}
    return Refused("limit", 429, body=body, headers=allowance_headers(resets))


def content_blocks(role, content):
    for item in [{"text": content}] if isinstance(content, str) else content:
        if "text" in item:
            yield Block(role, "text", item["text"])
        elif "source" in item:
            yield Block(role, "image", item["source"]["data"])
        elif "image_url" in item:
            yield Block(role, "image", item["image_url"].partition(",")[2])
        elif item["type"] == "tool_result":
            yield from content_blocks(role, item["content"])
        elif item["type"] == "tool_use":
            yield Block(role, "call", item["name"])


class Messages:
    def read(self, body):
        blocks = [Block("system", "text", "\n".join(item["text"] for item in body["system"]))]
        for message in body["messages"]:
            blocks += content_blocks(message["role"].replace("system", "user"), message["content"])
        return [tool["name"] for tool in body["tools"]], blocks

    def stream(self, model, answer, calls, name, tokens):
        usage = {"input": tokens, "read": tokens * 3 // 4, "write": 0, "ttl": "1h", "output": OUTPUT_TOKENS}
        for event in Anthropic().stream(model, answer, calls, "signature", usage):
            if event["type"] == "message_start":
                event["message"] |= {"id": name, "type": "message", "role": "assistant"}
            if event["type"] == "content_block_delta":
                field = next(key for key in event["delta"] if key != "type")
                event["delta"]["type"] = field.replace("partial", "input") + "_delta"
            yield event


class Responses:
    def read(self, body):
        groups, blocks = list(body.get("tools", ())), []
        if body.get("instructions"):
            blocks.append(Block("system", "text", body["instructions"]))
        for item in body["input"]:
            match item["type"]:
                case "additional_tools":
                    groups += item["tools"]
                case "message":
                    blocks += content_blocks(item["role"].replace("developer", "system"), item["content"])
                case "function_call":
                    blocks.append(Block("assistant", "call", item["name"]))
                case "function_call_output":
                    blocks += content_blocks("user", item["output"])
        tools = []
        for group in groups:
            prefix = PREFIX if group.get("name") == "mcp__vista" else ""
            tools += [prefix + tool.get("name", tool["type"]) for tool in group.get("tools", [group])]
        return tools, blocks

    def stream(self, model, answer, calls, name, tokens):
        summary = [{"type": "summary_text", "text": "Thinking."}]
        items = [{"type": "reasoning", "id": f"rs_{name}", "summary": summary, "encrypted_content": "signature"}]
        if answer.text:
            items.append(
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer.text}]}
            )
        for call, tool, arguments in calls:
            item = {"type": "function_call", "call_id": call, "name": tool.removeprefix(PREFIX), "arguments": arguments}
            items.append(item | ({"namespace": "mcp__vista"} if tool.startswith(PREFIX) else {}))
        yield {"type": "response.created", "response": {"id": name}}
        yield from ({"type": "response.output_item.done", "item": item} for item in items)
        usage = {"input_tokens": tokens, "output_tokens": OUTPUT_TOKENS, "total_tokens": tokens + OUTPUT_TOKENS}
        response = {"id": name, "usage": usage | {"input_tokens_details": {"cached_tokens": tokens * 3 // 4}}}
        if answer.stop == "cut":
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        yield {"type": "response.incomplete" if answer.stop == "cut" else "response.completed", "response": response}


class ClientApi(BackgroundServer):
    """`player` gives an `Answer`, or a `Refused`. A tool's name gets our prefix unless it begins with `!`.

    An answer whose `stop` is "broken" loses the end of its stream.
    """

    daemon_threads = True

    def __init__(self, player):
        super().__init__(("127.0.0.1", 0), Handler)
        self.player, self.lock = player, threading.Lock()
        self.views, self.bodies, self.keys, self.prompts = [], [], [], []
        self.headers = {}  # for the next answer

    def model(self, provider, **keys):
        url = f"http://127.0.0.1:{self.server_port}" + ("/v1" if provider == "codex" else "")
        return {"provider": provider, "base_url": url} | keys


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        api, path = self.server, self.path.partition("?")[0]
        protocol = {"/v1/messages": Messages(), "/v1/responses": Responses()}.get(path)
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        if protocol is None or len(raw) < length:
            self.send(404, "{}", "application/json", {})
            return
        body = json.loads(raw)
        view = View(*protocol.read(body), hashlib.sha256(raw).hexdigest())
        tokens = 1000 + sum(400 if block.kind == "image" else 3 + len(block.data) // 3 for block in view.blocks)
        with api.lock:
            api.views.append(view)
            api.bodies.append(body)
            api.keys.append(self.headers["x-api-key"] or self.headers["Authorization"].removeprefix("Bearer "))
            name = f"reply_{len(api.views)}"
        answer = api.player(view)
        if isinstance(answer, Refused):
            error = answer.body or {"type": "error", "error": {"type": answer.kind, "message": str(answer)}}
            self.send(answer.status, json.dumps(error), "application/json", answer.headers or {})
            return
        calls = []
        for number, (tool, arguments) in enumerate(answer.calls):
            tool = tool[1:] if tool.startswith("!") else PREFIX + tool
            calls.append((f"toolu_{name}_{number}", tool, json.dumps(arguments)))
        events = list(protocol.stream(body["model"], answer, calls, name, tokens))
        if answer.stop == "broken":
            events = events[: -2 if isinstance(protocol, Messages) else -1]
        else:
            api.prompts.append(tokens)
        headers, api.headers = api.headers, {}
        self.send(200, "".join(map(as_event, events)), "text/event-stream", headers)

    def send(self, status, text, kind, headers):
        try:
            self.send_response(status)
            for name, value in (headers | {"Content-Type": kind, "Content-Length": len(text.encode())}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:  # a client that was killed
            pass
