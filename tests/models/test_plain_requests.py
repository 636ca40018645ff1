"""One plain schema on every route, arguments however they are encoded, and settings as they were typed."""

import asyncio
import json
from pathlib import Path

import pytest
from mcp import Client

from tests.clients.test_mcp import as_view, stdio
from tests.support.commands import events, run, scores, vista, write_config
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.harnesses import Seat
from tests.support.players import play
from tests.support.protocols import Answer
from vista_cli.models.providers.server_errors import classify

LEAN = {"games": ["flash"], "limits": {"actions": 2}, "agent": {"preset": "lean"}}
PRESS = {"action": "ACTION5"}
CHECKED = PRESS | {"expect": json.dumps({"x": 0, "y": 0, "changed": False})}
AS_TEXT = [json.dumps({"actions": [PRESS]}), {"actions": json.dumps([PRESS])}, {"actions": [json.dumps(CHECKED)]}]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("arguments", AS_TEXT)
def test_arguments_that_arrive_as_json_text_are_decoded(provider, arguments):
    with FakeApi(lambda _: Answer([("play", json.dumps(arguments))])) as api:
        run(**LEAN, model=api.model(provider))
    assert (scores()["actions"], scores()["episodes"][0]["mistakes"], api.refusals) == (2, 0, [])


def test_text_stays_text_where_text_is_wanted():
    seat = Seat()
    seat.call("write_guide", content="[1, 2]")
    assert seat.text("read_guide") == "[1, 2]"
    assert seat.text("inspect", views=json.dumps([{"label": "{}"}])).startswith("{}: turn 0")


def test_every_route_has_the_same_plain_schemas():
    async def over_mcp():
        async with Client(stdio("--config", write_config("served", **LEAN))) as client:
            assert not as_view(await client.call_tool("play", AS_TEXT[1])).error
            return {
                tool.name: tool.input_schema for tool in (await client.list_tools()).tools if tool.name != "observe"
            }

    served = asyncio.run(over_mcp())
    assert '"const"' not in json.dumps(served)
    for provider in PROVIDERS:
        with FakeApi(lambda _: play("ACTION5")) as api:
            run(provider, **LEAN, model=api.model(provider))
        assert {tool["name"]: tool["parameters"] for tool in api.views[0].tools} == served
        assert "Requests were changed" not in str(scores(f"results/{provider}")["notes"])


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (503, "retry budget exhausted", "transient"),
        (502, "upstream: insufficient_quota", "transient"),
        (429, "Usage limit reached, retry after 20 seconds", "transient"),
        (429, "Usage limit reached. It resets in 5 minutes.", "transient"),
        (402, "In-flight budget exceeded. Try again in 2s.", "transient"),
        (402, "Payment required", "fatal"),
        (400, "You have reached your specified API usage limits.", "fatal"),
    ],
)
def test_a_fault_that_will_pass_is_not_an_empty_account(status, message, kind):
    assert classify(status, {"error": {"message": message}}).kind == kind


@pytest.mark.parametrize(
    ("provider", "name", "status"),
    [
        ("anthropic", "claude-sonnet-5-6", 1),
        ("anthropic", "claude-fable-5-2", 1),
        ("openai-compatible", "anthropic/claude-opus-5.5", 1),
        ("openai-compatible", "gemini-3.8-flash", 1),
        ("anthropic", "claude-opus-5", 0),
        ("openai", "gpt-5.6-sol", 0),
    ],
)
def test_no_effort_is_refused_for_a_model_that_always_thinks(provider, name, status):
    with FakeApi(None) as api:
        config = write_config(games=["flash"], model=api.model(provider, name=name, effort="none"))
        assert ("thinking switched off" in vista("check", "--config", config, status=status).out) == bool(status)


def test_the_scores_say_where_gemini_gets_its_images():
    with FakeApi(lambda _: play("ACTION5")) as api:
        run(**LEAN, model=api.model("openai-compatible", name="gemini-3.8-flash"))
    assert "each image follows in a user message" in str(scores()["notes"])
    assert "note model: Google advises" in vista("check", "--config", "run.yaml").out


def test_extra_body_is_typed_as_yaml_types_it():
    body = "{temperature: .6, enable_thinking: off, top_k: +1_0, p: 1e-3, id: 007, mode: 'off', effort: none}"
    with FakeApi(lambda _: play("ACTION5")) as api:
        path = write_config(**LEAN, model=api.model("openai-compatible"))
        Path(path).write_text(f"{path.read_text(encoding='utf-8')}  extra_body: {body}\n", encoding="utf-8")
        vista("run", path, "--set", "model.extra_body.min_p=.05")
    sent = {"temperature": 0.6, "enable_thinking": False, "top_k": 10, "p": 0.001, "id": "007", "mode": "off"}
    assert (sent | {"effort": "none", "min_p": 0.05}).items() <= api.bodies[0].items()
    assert events("results/run/flash")[0]["config"]["model"]["extra_body"]["enable_thinking"] is False
