"""A small program that stands in for `claude` and `codex`. It calls the loopback model and our MCP server as they do.

Its events are those that Claude Code 2.1.358 and Codex 0.177.4 wrote in the same cases, less the fields that we do
not read. `~/stand-in.json` can give it another `version`, an `extra_tool`, or a `fault`: "crash" or "truncate".
"""

import json
import os
import sys
import tomllib
import urllib.error
import urllib.request
from collections import defaultdict
from pathlib import Path

PREFIX = "mcp__vista__"
QUIRKS = json.loads((Path.home() / "stand-in.json").read_bytes())
VERSION = QUIRKS.get("version", {"claude": "2.1.358", "codex": "0.177.4"}[sys.argv[1]])
ARGUMENTS = sys.argv[2:]


def emit(**event):
    print(json.dumps(event), flush=True)


def post(url, body, headers):
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"} | headers)
    try:
        response = urllib.request.urlopen(request)
    except urllib.error.HTTPError as error:
        response = error
    except urllib.error.URLError:
        return None, defaultdict(str), json.dumps({"error": {"message": "Connection refused"}})
    return response.status, response.headers, response.read().decode()


def stream_events(text):
    return [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: ")]


class Mcp:
    def __init__(self, url):
        if QUIRKS.get("fault") == "crash":
            sys.exit("out of memory")
        self.url, self.headers = url, {"Accept": "application/json, text/event-stream"}
        us = {"name": "stand-in", "version": VERSION}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=us)
        post(url, {"jsonrpc": "2.0", "method": "notifications/initialized"}, self.headers)
        self.tools = [tool["name"] for tool in self.request("tools/list")["tools"]]

    def request(self, method, **params):
        _, headers, text = post(self.url, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, self.headers)
        self.headers.setdefault("Mcp-Session-Id", headers["Mcp-Session-Id"])
        return json.loads(text)["result"]

    def call(self, tool, arguments, meta):
        try:
            content = self.request("tools/call", name=tool, arguments=arguments, _meta=meta)["content"]
        except (OSError, KeyError):  # like the real ones, it tells its model and goes on
            return [{"type": "text", "text": "Unable to connect."}]
        return content[:-1] if QUIRKS.get("fault") == "truncate" else content


def option(name):
    return ARGUMENTS[ARGUMENTS.index(name) + 1]


def claude():
    login = Path(os.environ.get("CLAUDE_CONFIG_DIR", Path.home() / ".claude"), ".credentials.json")
    if "auth" in ARGUMENTS:
        emit(loggedIn=login.exists(), authMethod="claude.ai" if login.exists() else "none")
        sys.exit(not login.exists())
    key = os.environ.get("ANTHROPIC_API_KEY")
    mcp = Mcp(json.loads(Path(option("--mcp-config")).read_bytes())["mcpServers"]["vista"]["url"])
    tools = [PREFIX + tool for tool in mcp.tools] + QUIRKS.get("extra_tool", "").split()
    system = [{"text": Path(option("--system-prompt-file")).read_text(encoding="utf-8")}]
    body = {"model": option("--model"), "system": system, "tools": [{"name": tool} for tool in tools], "messages": []}
    headers = {"x-api-key": key or json.loads(login.read_bytes())["claudeAiOauth"]["accessToken"]}
    for line in sys.stdin:
        body["messages"].append(json.loads(line)["message"])
        start = {"tools": tools, "mcp_servers": [{"name": "vista", "status": "connected"}], "skills": []}
        source = "ANTHROPIC_API_KEY" if key else "none"
        emit(type="system", subtype="init", claude_code_version=VERSION, apiKeySource=source, **start)
        while claude_call(mcp, body, headers):
            pass


def claude_call(mcp, body, request_headers):
    """Gives whether the turn goes on."""
    status, headers, text = post(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body, request_headers)
    resets = headers["anthropic-ratelimit-unified-reset"]
    limit = {"status": "rejected", "resetsAt": int(resets or 0), "isUsingOverage": status == 200}
    if status != 200:
        if resets:
            emit(type="rate_limit_event", rate_limit_info=limit)
        words = f"API Error: {status} {json.loads(text)['error']['message']}"
        kind = "authentication_failed" if status == 401 else "unknown"
        emit(type="assistant", message={"model": "<synthetic>", "content": []}, error=kind, api_error_status=status)
        emit(type="result", subtype="success", is_error=True, result=words, api_error_status=status)
        return False
    content, pieces, stop = [], {}, None
    for event in stream_events(text):
        if event["type"] == "content_block_start":
            content.append(event["content_block"])
            pieces = {}
        elif event["type"] == "content_block_delta":
            for field in event["delta"].keys() - {"type"}:
                pieces[field] = pieces.get(field, "") + event["delta"][field]
        elif event["type"] == "content_block_stop":
            content[-1] |= {"input": json.loads(pieces["partial_json"])} if "partial_json" in pieces else pieces
            emit(type="assistant", message={"model": body["model"], "content": content[-1:]})
        elif event["type"] == "message_delta":
            stop = event["delta"]["stop_reason"]
        emit(type="stream_event", event=event)
    if stop is None:
        emit(type="stream_event", event={"type": "message_stop"})
    results = [claude_result(mcp, block) for block in content if block["type"] == "tool_use"]
    if headers["anthropic-ratelimit-unified-overage-in-use"]:
        emit(
            type="rate_limit_event",
            rate_limit_info=limit | {"status": "allowed", "isUsingOverage": False, "overageInUse": True},
        )
    elif resets:
        emit(type="rate_limit_event", rate_limit_info=limit)
    body["messages"].append({"role": "assistant", "content": content})
    if stop == "end_turn":
        emit(type="result", subtype="success", is_error=False, result="", api_error_status=None)
        return False
    body["messages"].append({"role": "user", "content": results or "Resume directly from where it stops."})
    return True


def claude_result(mcp, use):
    content = "<tool_use_error>Error: No such tool available</tool_use_error>"
    if use["name"].startswith(PREFIX):
        content = mcp.call(use["name"].removeprefix(PREFIX), use["input"], {"claudecode/toolUseId": use["id"]})
        content = [{"type": "image", "source": item} if "data" in item else item for item in content]
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": content}
    emit(type="user", message={"role": "user", "content": [result]})
    return result


def codex():
    home = Path(os.environ["CODEX_HOME"])
    if "login" in ARGUMENTS:
        print("Logged in using ChatGPT" if (home / "auth.json").exists() else "Not logged in", file=sys.stderr)
        sys.exit(not (home / "auth.json").exists())
    if "models" in ARGUMENTS:
        levels = [{"effort": effort} for effort in ("low", "medium", "high", "xhigh", "max")]
        windows = {"context_window": 272_000, "max_context_window": 872_000}
        emit(models=[{"slug": "gpt-5.6-sol", "supported_reasoning_levels": levels} | windows])
        return
    config = tomllib.loads((home / "config.toml").read_text(encoding="utf-8"))
    provider, mcp = config["model_providers"]["vista"], Mcp(config["mcp_servers"]["vista"]["url"])
    if "env_key" in provider:
        key = os.environ[provider["env_key"]]
    else:
        key = json.loads((home / "auth.json").read_bytes())["tokens"]["access_token"]
    own = [
        "list_mcp_resources",
        "list_mcp_resource_templates",
        "read_mcp_resource",
        *QUIRKS.get("extra_tool", "").split(),
    ]
    groups = [
        {"type": "namespace", "name": name, "tools": [{"type": "function", "name": tool} for tool in tools]}
        for name, tools in {"functions": own, "mcp__vista": mcp.tools}.items()
    ]
    system = Path(config["model_instructions_file"]).read_text(encoding="utf-8")
    body = {"model": config["model"], "input": []}
    for request in map(json.loads, sys.stdin):
        if request["method"] == "initialize":
            emit(id=request["id"], result={})
        elif request["method"] == "skills/list":
            emit(id=request["id"], result={"data": [{"skills": []}]})
        elif request["method"] == "thread/start":
            thread = {"id": "thread", "cliVersion": VERSION}
            emit(id=request["id"], result={"thread": thread, "model": config["model"], "instructionSources": []})
            codex_item(body, type="additional_tools", role="developer", tools=groups)
            codex_item(body, type="message", role="developer", content=[{"text": system}])
        elif request["method"] == "turn/start":
            content = [{"image_url": part["url"]} if "url" in part else part for part in request["params"]["input"]]
            codex_item(body, type="message", role="user", content=content)
            error = codex_turn(mcp, body, provider["base_url"], {"Authorization": f"Bearer {key}"})
            emit(method="turn/completed", params={"turn": {"error": error}})


def codex_item(body, **item):
    body["input"].append(item)
    emit(method="rawResponseItem/completed", params={"item": item})


def codex_turn(mcp, body, url, request_headers):
    """Gives the error that ends it."""
    while True:
        status, headers, text = post(f"{url}/responses", body, request_headers)
        resets = headers["x-codex-primary-reset-at"]
        limits = {"rateLimits": {"primary": resets and {"usedPercent": 100, "resetsAt": int(resets)}}}
        if status != 200:
            emit(method="account/rateLimits/updated", params=limits)
            kind = "usageLimitExceeded" if resets else {"httpConnectionFailed": {"httpStatusCode": status}}
            return {
                "message": f"unexpected status {status}: {json.loads(text)['error']['message']}",
                "codexErrorInfo": kind,
            }
        events = stream_events(text)
        items = [event["item"] for event in events if "item" in event]
        for item in items:
            codex_item(body, **item)
        if events[-1]["type"] == "response.incomplete":
            return {"message": "Incomplete response returned, reason: max_output_tokens", "codexErrorInfo": "other"}
        if events[-1]["type"] != "response.completed":
            return {"message": "stream disconnected before completion", "codexErrorInfo": "other"}
        usage = events[-1]["response"]["usage"]
        counts = {"inputTokens": usage["input_tokens"], "outputTokens": usage["output_tokens"]}
        counts["cachedInputTokens"] = usage["input_tokens_details"]["cached_tokens"]
        emit(method="rawResponse/completed", params={"usage": counts})
        calls = [item for item in items if item["type"] == "function_call"]
        for call in calls:
            codex_item(body, type="function_call_output", call_id=call["call_id"], output=codex_output(mcp, call))
        emit(method="account/rateLimits/updated", params=limits)
        if not calls:
            return None


def codex_output(mcp, call):
    if "namespace" not in call:
        return f"unsupported call: {call['name']}"
    output = [{"type": "input_text", "text": "Wall time: 0.0032 seconds\nOutput:"}]
    for item in mcp.call(call["name"], json.loads(call["arguments"]), {"callId": call["call_id"]}):
        output.append(
            {"type": "input_image", "image_url": f"data:image/png;base64,{item['data']}"} if "data" in item else item
        )
    return output


if __name__ == "__main__":
    if "--version" in ARGUMENTS:
        print(VERSION)
    else:
        {"claude": claude, "codex": codex}[sys.argv[1]]()
