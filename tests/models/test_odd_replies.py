"""Replies in the odd shapes that public bug reports describe, and how they go back."""

import json

import pytest

from tests.support.commands import events, run, scores
from tests.support.fake_api import PROVIDERS, FakeApi, pinging
from tests.support.players import play
from tests.support.protocols import Chat, require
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


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("messages: text content blocks must be non-empty", {"content": None, "reasoning": "Hm."}),
        ("the message at position 2 with role 'assistant' must not be empty", {"content": None, "reasoning": "Hm."}),
        ("'messages.2': property 'reasoning' is unsupported", {"content": ""}),
        (
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
            {"content": "", "reasoning": "Hm.", "reasoning_content": ""},
        ),
    ],
)
def test_a_message_goes_back_as_a_strict_server_asks(words, wanted, lenient):
    def rule(body):
        for message in body["messages"][2:3]:
            require(message == wanted | {"role": "assistant", "tool_calls": message["tool_calls"]}, words)

    lenient.append(rule)
    assert play_with(stream({"reasoning": "Hm."}, WHOLE_CALL)).refusals == [words]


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
        "role": "assistant",
        "content": "",
        "reasoning_content": "",
        "new_text": "ab",
        "new_list": [1, 2],
        "mark": "m",
        "nested": {"flag": False},
        "reasoning_details": [block["reasoning_details"][0] for block in blocks],
        "tool_calls": [piece("play", MOVE, id="a", type="function") | signed],
    }
