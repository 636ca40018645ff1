"""What each model is sent, and what each call costs."""

import json

import pytest
import yaml

from tests.support.commands import ROOT, events, run, scores, write_config
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import play
from tests.support.protocols import Refused
from vista_cli.config.load import load_config
from vista_cli.config.model_section import ModelConfig
from vista_cli.config.parts import PROVIDERS as REGISTERED
from vista_cli.models.base import Seat
from vista_cli.models.prices import pricing_for
from vista_cli.models.providers.openai_responses import OpenAIResponses
from vista_cli.results.totals import Usage

pytestmark = pytest.mark.usefixtures("short_waits")
SHORT = {"games": ["flash"], "limits": {"actions": 2}}


def mover(_):
    return play("ACTION5")


def reporting(**fields):
    """A fault that adds fields to what a Responses or Chat server says of its reply."""

    def change(sent):
        last = sent[-1]
        return [*sent[:-1], last | ({"response": last["response"] | fields} if "response" in last else fields)]

    return lambda _: change


@pytest.mark.parametrize(
    ("name", "kind", "images"),
    [
        ("claude-haiku-4-5", "enabled", 100),
        ("claude-opus-4-5-20251101", "enabled", 100),
        ("claude-opus-4-6", "adaptive", 600),
        ("claude-haiku-5-5", "adaptive", 600),
    ],
)
def test_each_claude_gets_the_thinking_and_limits_that_it_has(name, kind, images):
    with FakeApi(mover) as api:
        run(**SHORT, model=api.model("anthropic", name=name))
    assert api.bodies[0]["thinking"]["type"] == kind
    assert events("results/run/flash")[0]["config"]["model"]["max_images"] == images


def test_an_alias_of_an_older_claude_is_found_out():
    def fault(_):
        adaptive = api.bodies[-1]["thinking"]["type"] == "adaptive"
        return Refused("adaptive thinking is not supported on this model") if adaptive else None

    with FakeApi(mover, fault) as api:
        run(**SHORT, model=api.model("anthropic", name="small", price="free"))
    assert len(api.refusals) == 1 and api.bodies[-1]["thinking"] == {"type": "enabled", "budget_tokens": 32000}


@pytest.mark.parametrize("keys", [{"effort": "minimal"}, {"effort": "none", "name": "claude-opus-5-5"}])
def test_an_effort_that_claude_lacks_is_refused_before_any_call(keys):
    with FakeApi(mover) as api:
        assert "Set it to `low`" in run(**SHORT, model=api.model("anthropic", **keys), status=2).err
    assert api.headers == []


@pytest.mark.parametrize(
    "words", ['"thinking.type.disabled" is not supported for this model.', "This model does not support effort."]
)
def test_an_effort_that_the_server_refuses_names_the_key(words):
    with FakeApi(mover, lambda _: Refused(words)) as api:
        assert "Set model.effort" in run(**SHORT, model=api.model("anthropic", effort="none"), status=3).err


@pytest.mark.parametrize(
    ("name", "recent"),
    [("gpt-5.6-sol", True), ("azure/gpt-6-astra", True), ("lab-gpt-56", True), ("gpt-5.4", False), ("gpt-4o", False)],
)
def test_a_recent_gpt_keeps_its_pixels_from_the_first_request(name, recent):
    with FakeApi(mover) as api:
        run(**SHORT, model=api.model("openai", name=name, price="free"))
    assert api.bodies[0].get("image") == ({"context_compression": "disabled"} if recent else None)
    assert ('"detail": "original"' in json.dumps(api.bodies[0])) == recent


def test_an_alias_gets_its_models_settings_once_a_reply_names_the_model():
    with FakeApi(mover, reporting(model="gpt-5.6-sol")) as api:
        run(**SHORT, model=api.model("openai", name="prod", price="free"))
    assert ["prompt_cache_options" in body for body in api.bodies] == [False, True] and api.refusals == []


@pytest.mark.parametrize("field", ["image", "prompt_cache_options", "prompt_cache_breakpoint"])
def test_a_convenience_that_a_gateway_refuses_is_left_out(field):
    def fault(_):
        return Refused(f"Unknown parameter: '{field}'.") if f'"{field}"' in json.dumps(api.bodies[-1]) else None

    with FakeApi(mover, fault) as api:
        run(**SHORT, model=api.model("openai"))
    assert len(api.refusals) == 1


def test_each_config_in_the_docs_loads_and_has_a_price():
    page = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    models = [
        load_config(config)[None].model for config in yaml.safe_load_all(page.split("```")[1].removeprefix("yaml"))
    ]
    assert {model.provider for model in models} == set(REGISTERED) and all(map(pricing_for, models))


def test_a_null_in_extra_body_removes_the_field():
    extra = {"max_tokens": None, "max_completion_tokens": 99, "stream_options": {"include_usage": None}, "x": None}
    with FakeApi(mover) as api:
        run(**SHORT, model=api.model("openai-compatible", extra_body=extra))
    body = api.bodies[0]
    assert (body.keys() & extra, body["stream_options"]) == ({"max_completion_tokens", "stream_options"}, {})


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_deployment_is_what_the_server_is_asked_for(provider):
    with FakeApi(mover) as api:
        run(**SHORT, model=api.model(provider, deployment="prod"))
    assert {body["model"] for body in api.bodies} == {"prod"}


@pytest.mark.parametrize(
    ("name", "usd"),
    [
        ("azure/gpt-5.6-sol", 35),
        ("litellm_proxy/openai/gpt-5.6-sol", 35),
        ("vertex_ai/claude-opus-5@20260101", 30),
        ("azure_ai/claude-opus-5", 30),
        ("us.anthropic.claude-opus-5", 33),
        ("bedrock/converse/global.anthropic.claude-opus-5", 30),
        ("bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0", 6.6),
        ("gemini/gemini-3.5-flash", 10.5),
        ("openai/gpt-oss-120b", None),
        ("Qwen/Qwen3-VL-30B-A3B-Instruct", None),
    ],
)
@pytest.mark.parametrize("provider", ["openai-compatible", "anthropic"])
def test_a_gateways_spelling_finds_its_price(provider, name, usd):
    pricing = pricing_for(ModelConfig(provider=provider, name=name, base_url="http://gateway/v1"))
    assert (pricing and round(pricing(Usage(input=1000, output=1000)) * 1000, 6)) == usd


@pytest.mark.parametrize(
    ("provider", "keys", "served", "factor"),
    [
        ("openai", {"tier": "flex"}, "flex", 0.5),
        ("openai", {"tier": "flex"}, "default", 1),
        ("openai", {"tier": "flex"}, None, 1),
        ("openai", {}, "priority", 2),
        ("openai", {"tier": "priority"}, None, 2),
        ("openai", {}, "ultrafast", 6),
        ("openai-compatible", {"tier": "flex", "name": "azure/gpt-5.6-sol", "price": None}, "flex", 0.5),
        ("openai-compatible", {"price": {"input": 5, "output": 30, "cache_read": 0.5}}, "priority", 2),
    ],
)
def test_a_call_is_priced_at_the_tier_that_its_reply_reports(provider, keys, served, factor):
    with FakeApi(mover, reporting(service_tier=served)) as api:
        run(**SHORT, model=api.model(provider, **keys))
    used = scores()["tokens"]
    total, read, written, output = used.values()
    standard = ((total - read - written) * 5 + read * 0.5 + written * 6.25 + output * 30) / 1e6
    assert scores()["usd"] == pytest.approx(standard * factor)
    assert api.bodies[0].get("service_tier") == keys.get("tier")


def test_flex_waits_out_its_shortage_for_nothing():
    faults = [Refused("Resource unavailable: insufficient resources.", 429, "resource_unavailable")] * 9
    with FakeApi(mover, lambda _: faults.pop() if faults else None) as api:
        run(**SHORT, model=api.model("openai", tier="flex"))
    assert scores()["usd_discarded"] == 0
    for keys, minutes in (({}, 360), ({"retry_minutes": 30}, 30)):
        (config,) = load_config(write_config(model={"provider": "openai", "tier": "flex"} | keys)).values()
        assert config.model.retry_minutes == minutes


@pytest.mark.parametrize(
    ("keys", "factor"),
    [
        ({"tier": "default"}, 1),
        ({}, 2),
        ({"tier": "flex"}, 2),
        ({"extra_body": {"service_tier": "ultrafast"}}, 6),
        ({"tier": "default", "extra_body": {"max_output_tokens": 3000}}, 3),
    ],
)
def test_the_cap_sets_aside_the_dearest_that_a_call_could_be(keys, factor):
    keys = keys | {"base_url": "http://127.0.0.1:9", "api_key_env": "TEST_KEY", "max_output_tokens": 1000}
    model = ModelConfig(provider="openai", name="gpt-5.6-sol", **keys)
    assert OpenAIResponses(Seat(model=model)).pricer.highest_cost(prompt_tokens=0).usd == pytest.approx(0.03 * factor)
