"""Chat Completions servers that refuse a request for its form."""

import json

import pytest
import yaml

from tests.support import players
from tests.support.commands import ROOT, run, scores
from tests.support.fake_api import FakeApi, Handler
from tests.support.players import play
from tests.support.protocols import Chat, Refused, require
from vista_cli.harness.harness import Harness

GOOGLE = "https://generativelanguage.googleapis.com"


def no_user_after_tool(body):
    roles = " ".join(message["role"] for message in body["messages"])
    require("tool user" not in roles, "Unexpected role 'user' after role 'tool'")


def alternating_template(body):
    if "tool user" in " ".join(message["role"] for message in body["messages"]):
        raise Refused("Conversation roles must alternate user/assistant/user/assistant/...", 500, "server_error")


def named_results(body):
    results = [message for message in body["messages"] if message["role"] == "tool"]
    require(all("name" in message for message in results), "Request contains an invalid argument.")


def no_max_tokens(body):
    words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    require("max_tokens" not in body and body["max_completion_tokens"] == 64000, words)


def no_stream_options(body):
    if "stream_options" in body:
        detail = [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted", "input": "context size"}]
        raise Refused("", 422, body={"detail": detail})


def no_keyword(keyword):
    words = f'Invalid JSON payload received. Unknown name "{keyword}" at tools[0]: Cannot find field.'
    return lambda body: require(f'"{keyword}"' not in json.dumps(body["tools"]), words)


def ruled(monkeypatch, *rules):
    def read(self, body, real=Chat.read):
        for rule in rules:
            rule(body)
        return real(self, body)

    monkeypatch.setattr(Chat, "read", read)


@pytest.mark.parametrize(
    "rule",
    [no_user_after_tool, alternating_template, named_results, no_max_tokens, no_stream_options, no_keyword("minimum")],
)
def test_a_form_that_the_server_refuses_is_changed_once_and_for_later_commands(rule, monkeypatch):
    ruled(monkeypatch, rule)
    outage = [None] * 3 + [Refused("No such key.", 401)]
    with FakeApi(lambda _: play("ACTION5"), lambda _: outage.pop(0) if outage else None) as api:
        config = {"games": ["flash"], "limits": {"actions": 6}, "model": api.model("openai-compatible")}
        run(**config, status=3)
        run(**config)
    assert len(api.refusals) == 2 and scores()["episodes"][0]["handoffs"] == 0
    assert sum(block.kind == "image" for block in api.views[-1].blocks) == 6


TOOL = '''from typing import Literal
def mark(frames, const: Literal["x"]) -> str:
    """Marks."""
'''


def test_const_goes_as_enum_but_not_into_a_conversation_that_began_with_it(monkeypatch, tmp_path):
    (tmp_path / "own.py").write_text(TOOL, encoding="utf-8")
    outage = [None, None, Refused("No such key.", 401)]

    def with_const(harness, role, real=Harness.tools):
        return json.loads(json.dumps(real(harness, role)).replace('"enum": ["x"]', '"const": "x"'))

    with FakeApi(lambda _: play("ACTION5"), lambda _: outage.pop(0) if outage else None) as api:
        config = {"games": ["flash"], "limits": {"actions": 4}, "agent": {"tools": ["own.py:mark"]}}
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(Harness, "tools", with_const)
            run(**config, model=api.model("openai-compatible"), status=3)
        assert '"const": "x"' in json.dumps(api.bodies[0]["tools"])
        run(**config, model=api.model("openai-compatible"))
        assert api.bodies[-1]["tools"] == api.bodies[0]["tools"]
        run("new", **config, model=api.model("openai-compatible"))
    (tool,) = (tool for tool in api.views[-1].tools if tool["name"] == "mark")
    assert tool["parameters"]["properties"] == {"const": {"type": "string", "enum": ["x"]}}
    assert api.refusals == ["No such key."]


def shipped_model(name):
    return yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_bytes())["model"]


def at_geminis_path(post):
    def handle(request):
        request.path = {"/v1beta/openai/chat/completions": "/v1/chat/completions"}[request.path]
        post(request)

    return handle


def test_gemini_plays_across_a_hand_off_from_its_shipped_config(monkeypatch):
    ruled(monkeypatch, no_keyword("const"), no_keyword("additionalProperties"), named_results)
    monkeypatch.setattr(Handler, "do_POST", at_geminis_path(Handler.do_POST))
    with FakeApi(players.scripted(players.flash)) as api:
        model = shipped_model("arc-agi-3-gemini") | {"api_key_env": "TEST_KEY"}
        model["base_url"] = model["base_url"].replace(GOOGLE, f"http://127.0.0.1:{api.server_port}")
        run(games=["flash"], model=model, agent={"context_tokens": 7000})
    assert scores()["score"] == 100 and scores()["usd"] > 0 and scores()["episodes"][0]["handoffs"] >= 1
