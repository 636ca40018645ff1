"""The JSON-RPC of `codex app-server`."""

import base64
from collections.abc import Callable, Iterator, Sequence

from vista_cli import __version__
from vista_cli.clients.base import NAMESPACE, SERVER, Allowance, Breach, Content, Gone, Idle, Relayed, Report, Stream
from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.models.faults import CallError
from vista_cli.models.providers.server_errors import classify
from vista_cli.results.events import Reply
from vista_cli.results.totals import Usage

LONGEST_REPLY = 128_000
# They come with any MCP server. Ours has no resources, so they reach nothing.
RESOURCE_TOOLS = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
FOREIGN_WORK = ("commandExecution", "fileChange", "webSearch", "imageView", "collabAgentToolCall")
STATUSES = {"unauthorized": 401, "modelNotFound": 404, "badRequest": 400, "cyberPolicy": 400, "bioPolicy": 400}
OUT_OF_MONEY = ("apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded")


class CodexStream(Stream):
    """A request's id is its method, since no two of a kind are out at once."""

    unfinished_seconds = 180  # it reports a broken reply only once that reply's calls are answered

    def __init__(self, send: Callable[[Json], None], model: ModelConfig, tools: Sequence[str]) -> None:
        super().__init__(send, model, tools)
        self._thread: str | None = None
        self._opening: Sequence[Content] = ()
        self._served: Json = {}
        self._items: list[Json] = []  # of the reply that is arriving
        self._prompt_tokens = 0

    def _request(self, method: str, params: Json) -> None:
        self.send({"id": method, "method": method, "params": params})

    def say(self, blocks: Sequence[Content]) -> None:
        if self._thread:
            self._request("turn/start", {"threadId": self._thread, "input": [encode(block) for block in blocks]})
            return
        self._opening = blocks
        us = {"name": SERVER, "version": __version__}
        self._request("initialize", {"clientInfo": us, "capabilities": {"experimentalApi": True}})

    def read(self, event: Json) -> Iterator[Report]:
        match event:
            case {"id": "initialize", "result": _}:
                self.send({"method": "initialized"})
                self._request("skills/list", {})
            case {"id": "skills/list", "result": result}:
                # Some are outside its home folder, and a `$name` in a note would load one.
                off = [{"path": skill["path"], "enabled": False} for each in result["data"] for skill in each["skills"]]
                thread = {"ephemeral": True, "environments": [], "experimentalRawEvents": True}
                self._request("thread/start", thread | {"config": {"skills.config": off}})
            case {"id": "thread/start", "result": result}:
                yield from self._begin(result)
            case {"id": request, "error": error}:
                yield Gone(f"the client refused {request}: {error['message']}")
            case {"id": _, "method": method}:
                yield Gone(f"the client asked for something that it cannot be given ({method})")
            case {"method": method, "params": params}:
                yield from self._notified(method, params)

    def _begin(self, start: Json) -> Iterator[Report]:
        if start["instructionSources"]:
            yield Breach(f"it has other instructions: {', '.join(start['instructionSources'])}")
            return
        self._thread = start["thread"]["id"]
        self._served = {"model": start["model"], "client": start["thread"]["cliVersion"]}
        self.say(self._opening)

    def _notified(self, method: str, params: Json) -> Iterator[Report]:
        match method:
            case "rawResponseItem/completed":
                yield from self._add(params["item"])
            case "rawResponse/completed":
                yield self._finish(params["usage"])
            case "turn/completed":
                yield from self._end(params["turn"]["error"])
            case "model/rerouted":
                self._served = self._served | {"model": params["toModel"]}
            case "account/rateLimits/updated":
                windows = [params["rateLimits"].get(name) for name in ("primary", "secondary")]
                resets = [window.get("resetsAt") or 0 for window in windows if window and window["usedPercent"] >= 100]
                if resets:
                    yield Allowance(max(resets) or None)
            case "mcpServer/startupStatus/updated" if params["name"] != SERVER:
                yield Breach(f"it has other MCP servers: {params['name']}")
            case "hook/started":
                yield Breach("it ran a hook")
            case "item/started" if params["item"]["type"] in FOREIGN_WORK:
                yield Breach(f"it used a tool of its own ({params['item']['type']})")
            case "item/started" if params["item"]["type"] == "contextCompaction":
                yield Gone("the client compacted its context")

    def _add(self, item: Json) -> Iterator[Report]:
        match item:
            case {"type": "additional_tools"}:
                yield from self._inspect(item["tools"])
            case {"type": "function_call_output" | "custom_tool_call_output"}:
                yield Relayed(item["call_id"], decode(item["output"]))
            case {"type": "message", "role": "user"} if item["content"][0].get("text", "").startswith("<skill>"):
                yield Breach("it loaded a skill")
            case {"type": "reasoning" | "function_call" | "custom_tool_call"} | {"role": "assistant"}:
                self._items.append(item)

    def _inspect(self, groups: list[Json]) -> Iterator[Report]:
        offered = set()
        for group in groups:
            prefix = f"{NAMESPACE}__" if group.get("name") == NAMESPACE else ""
            offered |= {prefix + tool.get("name", tool["type"]) for tool in group.get("tools", [group])}
        ours = {f"{NAMESPACE}__{tool}" for tool in self.tools}
        if others := offered - ours - set(RESOURCE_TOOLS):
            yield Breach(f"it has other tools: {', '.join(sorted(others))}")
        if missing := ours - offered:
            yield Gone(f"the client did not load our tools ({', '.join(sorted(missing))})")

    def _finish(self, counts: Json | None) -> Report:
        items, self._items = self._items, []
        if not counts:
            return Gone("the client reported no token counts for a reply")
        calls = []
        for item in items:
            if "call_id" in item:
                tool = "__".join(filter(None, [item.get("namespace"), item["name"]]))
                calls.append(self.call(item["call_id"], tool, item.get("arguments", "")))
        text = words(items, "message", "content")
        self._prompt_tokens = counts["inputTokens"]
        return Reply(
            stop="done" if calls or text.strip() else "empty",
            text=text,
            thinking=words(items, "reasoning", "summary"),
            calls=tuple(calls),
            raw=items,
            served=self._served,
            usage=Usage(
                input=counts["inputTokens"],
                cache_read=counts["cachedInputTokens"],
                cache_write=counts.get("cacheWriteInputTokens", 0),
                output=counts["outputTokens"],
            ),
        )

    def _end(self, error: Json | None) -> Iterator[Report]:
        had_output, self._items = bool(self._items), []
        if error is None:
            yield Idle()
        elif "reason: max_output_tokens" in error["message"]:  # the dearest of replies, and Codex gives no count
            usage = Usage(input=self._prompt_tokens, output=LONGEST_REPLY)
            yield Reply(stop="cut", served=self._served, usage=usage, estimated=True)
            yield Idle()
        else:
            yield Idle(fault_of(error), error["codexErrorInfo"] == "usageLimitExceeded", had_output)


def fault_of(error: Json) -> CallError:
    kind, message = error["codexErrorInfo"], error["message"]
    if kind in OUT_OF_MONEY:
        return CallError("fatal", message)
    if isinstance(kind, dict):
        status = next(iter(kind.values())).get("httpStatusCode")
    else:
        status = STATUSES.get(kind)
    if status == 401:
        return CallError("fatal", f"Codex's login or key was refused ({message})")
    if isinstance(kind, dict) and status is None and "httpConnectionFailed" in kind:
        return CallError("unreachable", message)
    return classify(status, {"message": message})


def words(items: list[Json], kind: str, field: str) -> str:
    return "\n\n".join(part.get("text", "") for item in items if item["type"] == kind for part in item[field])


def encode(block: Content) -> Json:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    return {"type": "image", "url": f"data:image/png;base64,{base64.b64encode(block).decode()}", "detail": "original"}


def decode(output: str | list[Json]) -> list[Content]:
    if isinstance(output, str):
        return [output]
    blocks: list[Content] = []
    for item in output:
        if item["type"] == "input_image":
            blocks.append(base64.b64decode(item["image_url"].partition(",")[2]))
        else:
            blocks.append(item.get("text", ""))
    return blocks
