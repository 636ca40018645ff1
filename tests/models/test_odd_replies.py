"""Replies in the odd shapes that public bug reports describe, and servers that are particular about what goes back."""

import json

import pytest
import yaml

from tests.support import players
from tests.support.commands import ROOT, events, run, scores
from tests.support.fake_api import PROVIDERS, FakeApi, Handler, pinging
from tests.support.players import play
from tests.support.protocols import Chat, Refused, require
from vista_cli.models.providers.chat_message import StreamedMessage

pytestmark = pytest.mark.usefixtures("short_waits")
SHORT = {"games": ["flash"], "limits": {"actions": 2}}
MOVE, OTHER = '{"action":"ACTION5"}', '{"action":"ACTION1"}'
PLAYED = [("play", MOVE)]


def piece(name=None, arguments=None, **labels):
    return labels | {"function": {"name": name, "arguments": arguments}}


def stream(*deltas, finish="tool_calls"):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return [*chunks, {"choices": [{"delta": {}, "finish_reason": finish}]}, "data: [DONE]\n\n"]


WHOLE_CALL = {"tool_calls": [piece("play", MOVE, index=0, id="a")]}
SHAPES = {
    "another id for the arguments": ([piece("play", index=0, id="a"), piece(None, MOVE, index=0, id="b")], PLAYED),
    "two at index 0 with no id": (
        [piece("read_guide", "{}", index=0), piece("play", MOVE, index=0)],
        [("read_guide", "{}"), *PLAYED],
    ),
    "two of one tool": ([piece("play", MOVE, index=0), piece("play", OTHER, index=0)], [*PLAYED, ("play", OTHER)]),
    "one id for two": ([piece("play", MOVE, id="a"), piece("play", OTHER, id="a")], [*PLAYED, ("play", OTHER)]),
    "no index": ([piece("history", id="a"), piece("play", id="b"), piece(None, MOVE)], [("history", ""), *PLAYED]),
    "interleaved": (
        [piece("play", index=0), piece("history", index=1), piece(None, MOVE, index=0), piece(None, "{}", index=1)],
        [*PLAYED, ("history", "{}")],
    ),
    "another index for the arguments": ([piece("play", index=2, id="a"), piece(None, MOVE, index=1)], PLAYED),
    "the name and a new id each time": ([piece("play", MOVE[:9], id="a"), piece("play", MOVE[9:], id="b")], PLAYED),
    "the name in parts": ([piece("pl", index=0, id="a"), piece("ay", index=0), piece("", MOVE, index=0)], PLAYED),
    "the name again at the end": ([piece("play", MOVE, index=0, id="a"), piece("play", "", index=0)], PLAYED),
    "said twice": ([piece("play", MOVE, index=0, id="a"), piece("play", MOVE, index=1, id="a")], PLAYED),
    "in parts and then whole": ([piece("play", MOVE[:9]), piece(None, MOVE[9:]), piece(None, MOVE)], PLAYED),
    "cumulative": ([piece("play", MOVE[:4]), piece(None, MOVE[:9]), piece(None, MOVE)], PLAYED),
    "an empty object first": ([piece("play", "{}", id="a"), piece(None, MOVE[:9]), piece(None, MOVE[9:])], PLAYED),
    "an object": ([piece("play", json.loads(MOVE), id="")], PLAYED),
    "an empty piece after": ([piece("play", MOVE, index=0), piece("", "", index=1)], PLAYED),
    "the model's own broken JSON": ([piece("play", '{"a":'), piece(None, MOVE)], [("play", '{"a":' + MOVE)]),
}


@pytest.fixture
def lenient(monkeypatch):
    """A Chat server that does not sign calls. Tests add their own rules for a request to the list that this gives."""
    rules = []

    def read(self, body, real=Chat.read):
        for rule in rules:
            rule(body)
        body = json.loads(json.dumps(body))
        for message in body["messages"]:
            message.pop("reasoning_details", None)
            if message["role"] == "assistant":
                message["content"] = str(message["content"])
            for call in message.get("tool_calls", ()):
                call["extra_content"] = {"signed": call["id"]}
        return real(self, body)

    monkeypatch.setattr(Chat, "read", read)
    return rules


def play_with(sent, provider="openai-compatible"):
    with FakeApi(lambda _: play("ACTION5"), lambda _: sent if callable(sent) else lambda _: sent) as api:
        run(**SHORT, model=api.model(provider))
    assert events("results/run/flash", "failure") == [] and scores()["actions"] == 2
    return api


@pytest.mark.parametrize("shape", SHAPES)
def test_what_a_piece_holds_decides_which_call_it_is_part_of(shape):
    pieces, expected = SHAPES[shape]
    message = StreamedMessage(["play", "history", "read_guide"])
    for each in pieces:
        message.add({"tool_calls": [each]})
    _, calls = message.finish()
    assert [(call.tool, call.arguments) for call in calls] == expected
    assert len({call.id for call in calls if call.id}) == len(calls)


@pytest.mark.parametrize("shape", list(SHAPES)[:2])
def test_calls_in_an_odd_shape_are_played(shape, lenient):
    pieces, expected = SHAPES[shape]
    play_with(stream(*({"tool_calls": [each]} for each in pieces)))
    assert scores()["tools"] == {tool: 2 for tool, _ in expected}


@pytest.mark.parametrize(
    "sent",
    [
        stream(WHOLE_CALL, finish=None),
        stream(WHOLE_CALL, finish="STOP"),
        stream({"function_call": {"name": "play", "arguments": MOVE}}, finish="function_call"),
        [": keep-alive\n\n", "data: ping\n\n", {"choices": [], "prompt_filter_results": []}, *stream(WHOLE_CALL)],
        [f"data:{json.dumps(chunk)}\r\n" for chunk in stream(WHOLE_CALL)[:-1]],
        [json.dumps({"choices": [{"message": WHOLE_CALL, "finish_reason": "tool_calls"}]}, indent=1)],
    ],
    ids=["no finish_reason", "capitals", "old style", "keep-alives", "no blank lines", "no stream"],
)
def test_a_whole_call_is_played_however_it_is_framed(sent, lenient):
    assert len(play_with(sent).views) == 2


@pytest.mark.parametrize(
    ("provider", "change"),
    [
        ("anthropic", lambda sent: sent[:-1]),
        ("anthropic", lambda sent: [f"data: {json.dumps(event)}\n\n" for event in sent]),
        ("anthropic", lambda sent: [event | {"index": 0} for event in sent]),
        ("openai", lambda sent: [json.dumps(sent[-1]["response"] | {"object": "response"})]),
        ("openai", lambda sent: [*sent[:4], sent[-1]]),
    ],
    ids=["no message_stop", "no event names", "one index", "no stream", "an item only at the end"],
)
def test_the_other_protocols_are_read_through_a_loose_gateway(provider, change):
    assert play_with(change, provider).refusals == []


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_stream_that_stays_open_after_its_reply_is_not_paid_for_again(provider, monkeypatch):
    monkeypatch.setattr("vista_cli.models.providers.received.TAIL_SECONDS", 0.1)
    assert len(play_with(pinging, provider).views) == 2


def thinking(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


IN_PARTS = stream(
    {"content": [thinking("Let me ")]},
    {"content": [thinking("see."), {"type": "text", "text": "I "}]},
    {"content": "move."},
    WHOLE_CALL,
)


def test_content_in_parts_is_read_and_goes_back_in_parts(lenient):
    api = play_with(IN_PARTS)
    reply = events("results/run/flash", "reply")[0]
    assert (reply["text"], reply["thinking"]) == ("I move.", "Let me see.")
    assert api.bodies[1]["messages"][2]["content"] == [thinking("Let me see."), {"type": "text", "text": "I move."}]


def test_content_goes_back_as_text_to_a_server_that_refuses_its_own_parts(lenient):
    lenient.append(lambda body: require('"thinking"' not in json.dumps(body["messages"]), "Bad body."))
    assert play_with(IN_PARTS).bodies[1]["messages"][2]["content"] == "I move."


def test_the_message_goes_back_with_every_field_as_it_came(lenient):
    def detail(**fields):
        return {"reasoning_details": [{"type": "reasoning.text", "index": 0} | fields]}

    signed = {"extra_content": {"google": {"thought_signature": "sig"}}}
    api = play_with(
        stream(
            {"role": "assistant", "reasoning_content": "", "new_text": "a", "new_list": [1], "mark": "m"},
            {"role": "assistant", "new_text": "b", "new_list": [2], "mark": "m", "nested": {"flag": False}},
            *(detail(text="One", signature=""), detail(text="."), detail(signature="s1")),
            *(detail(text="Two."), detail(signature="s2")),
            *(detail(type="reasoning.encrypted", data=data) for data in ("x", "y")),
            WHOLE_CALL,
            {"tool_calls": [{"index": 0} | signed]},
        )
    )
    blocks = [detail(text="One.", signature="s1"), detail(text="Two.", signature="s2")]
    blocks += [detail(type="reasoning.encrypted", data=data) for data in ("x", "y")]
    assert api.bodies[1]["messages"][2] == {
        "role": "assistant", "content": "", "reasoning_content": "", "new_text": "ab", "new_list": [1, 2],
        "mark": "m", "nested": {"flag": False},
        "reasoning_details": [block["reasoning_details"][0] for block in blocks],
        "tool_calls": [piece("play", MOVE, id="a", type="function") | signed],
    }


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
    with FakeApi(lambda _: play("ACTION5"), lambda _: outage.pop(0) if outage else None) as api:
        config = {"games": ["flash"], "limits": {"actions": 4}, "agent": {"tools": ["own.py:mark"]}}
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr("vista_cli.models.providers.chat_completions.keywords_in", lambda _: set())
            run(**config, model=api.model("openai-compatible"), status=3)
        run(**config, model=api.model("openai-compatible"))
        assert api.bodies[-1]["tools"] == api.bodies[0]["tools"]
        run("new", **config, model=api.model("openai-compatible"))
    (tool,) = (tool for tool in api.views[-1].tools if tool["name"] == "mark")
    assert tool["parameters"]["properties"] == {"const": {"type": "string", "enum": ["x"]}}
    assert api.refusals == ["No such key."]


def test_gemini_plays_across_a_hand_off_from_its_shipped_config(monkeypatch):
    ruled(monkeypatch, no_keyword("const"), no_keyword("additionalProperties"), named_results)
    monkeypatch.setattr(Handler, "do_POST", at_geminis_path(Handler.do_POST))
    with FakeApi(players.scripted(players.flash)) as api:
        model = shipped_model("arc-agi-3-gemini") | {"api_key_env": "TEST_KEY"}
        model["base_url"] = model["base_url"].replace(GOOGLE, f"http://127.0.0.1:{api.server_port}")
        run(games=["flash"], model=model, agent={"context_tokens": 7000})
    assert scores()["score"] == 100 and scores()["usd"] > 0 and scores()["episodes"][0]["handoffs"] >= 1


GOOGLE = "https://generativelanguage.googleapis.com"


def shipped_model(name):
    return yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_bytes())["model"]


def at_geminis_path(post):
    def handle(request):
        request.path = {"/v1beta/openai/chat/completions": "/v1/chat/completions"}[request.path]
        post(request)

    return handle
