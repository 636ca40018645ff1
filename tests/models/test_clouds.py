"""Each cloud's real SDK client, with dummy credentials, against a loopback stand-in."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import clouds, players
from tests.support.commands import events, run, scores, vista, write_config
from tests.support.fake_api import KEY
from tests.support.players import call, play, scripted
from tests.support.protocols import Refused
from vista_cli.models.providers import azure

pytestmark = pytest.mark.usefixtures("short_waits")
SHORT = {"games": ["flash"], "limits": {"actions": 2}}
DEPLOYED = {"deployment": "vision-prod"}
CLOUDS = {
    "bedrock": (clouds.Bedrock, "", {"region": "us-east-1"}),
    "vertex": (clouds.Vertex, "/v1", {"project": "lab"}),
    "azure": (clouds.Azure, "", DEPLOYED),
    "azure-anthropic": (clouds.Azure, "", DEPLOYED),
}


@pytest.fixture(autouse=True)
def dummy_credentials(monkeypatch, tmp_path):
    """Explicit ones, so that no SDK goes on down its chain."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", clouds.AWS_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", clouds.AWS_SECRET)
    monkeypatch.setenv("AWS_SESSION_TOKEN", clouds.AWS_SESSION)
    token = SimpleNamespace(token=clouds.TOKEN, expires_on=2**40)
    monkeypatch.setattr(
        "azure.identity.DefaultAzureCredential", lambda: SimpleNamespace(get_token=lambda *_, **__: token)
    )
    azure.token_source.cache_clear()


def google_sign_in(api, monkeypatch):
    """As `gcloud` leaves it, but with the stand-in as the place to get tokens."""
    account = {"type": "external_account_authorized_user", "token_url": f"{api.url}/token", "refresh_token": "dummy"}
    Path("google.json").write_text(json.dumps(account | {"client_id": "a", "client_secret": "b"}), encoding="utf-8")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "google.json")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "lab")


def model(provider, api, **keys):
    _, path, needed = CLOUDS[provider]
    return {"provider": provider, "base_url": api.url + path} | needed | keys


def mover(view):
    return call("save_checkpoint", working="") if players.asked_for_checkpoint(view) else play("ACTION5")


@pytest.mark.parametrize("key", [None, "TEST_KEY"])
@pytest.mark.parametrize("provider", CLOUDS)
def test_a_cloud_plays_across_a_hand_off(provider, key, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient")
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "ambient")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "x-other: ambient")
    with CLOUDS[provider][0](scripted(players.flash)) as api:
        google_sign_in(api, monkeypatch)
        settings = model(provider, api, api_key_env=key, headers={"x-team": "vision"})
        run(games=["flash"], model=settings, agent={"context_tokens": 7000})
    (episode,) = scores()["episodes"]
    assert (episode["end"], episode["score"], api.refusals) == ("won", 100, [])
    assert episode["handoffs"] >= 1 and scores()["cache_rate"] > 0.5 and scores()["usd"] > 0
    assert api.headers[-1]["x-team"] == "vision" and "ambient" not in json.dumps(api.headers)


def test_azure_hands_off_before_its_fifty_images():
    with clouds.Azure(mover) as api:
        run(games=["flash"], model=model("azure", api), limits={"actions": 55})
    assert api.refusals == []
    assert [event["reason"] for event in events("results/run/flash", "context")] == ["start", "checkpoint"]


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("/openai/v1/", "/openai/v1/responses?api-version=v1"),
        ("/openai/responses?api-version=2025-04-01-preview", "/openai/responses?api-version=2025-04-01-preview"),
    ],
)
def test_a_deployment_keeps_its_models_caching_and_image_detail(address, path):
    with clouds.Azure(mover) as api:
        settings = {"provider": "azure", "name": "vision-prod", "base_url": api.url + address}
        assert "model.deployment" in run(**SHORT, model=settings, status=2).err
        run(**SHORT, model=settings | {"price": {"input": 5, "output": 30}})
    sent = json.dumps(api.bodies[0])
    assert '"detail": "original"' in sent and "prompt_cache_breakpoint" in sent and set(api.paths) == {path}


@pytest.mark.parametrize(
    ("provider", "keys"),
    [("bedrock", {"name": "us.anthropic.claude-opus-5"}), ("vertex", {"region": "europe-west1"})],
)
def test_a_regional_endpoint_costs_a_tenth_more(provider, keys):
    for name, extra in (("global", {}), ("regional", keys)):
        region = {"region": extra["region"]} if "region" in extra else {}
        with CLOUDS[provider][0](mover, **region) as api:
            run(name, **SHORT, model=model(provider, api, api_key_env="TEST_KEY", **extra))
    assert scores("results/regional")["usd"] == pytest.approx(1.1 * scores("results/global")["usd"])


def test_bedrock_takes_an_arn_and_an_older_model():
    arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"
    with clouds.Bedrock(mover) as api:
        run(**SHORT, model=model("bedrock", api, name="us.anthropic.claude-haiku-4-5-20251001-v1:0", deployment=arn))
    assert (api.bodies[0]["model"], api.bodies[0]["thinking"]["type"]) == (arn, "enabled")


def test_bedrocks_throttling_inside_the_stream_is_waited_out_for_nothing():
    faults = [lambda _: [{"exception": "throttlingException", "message": "Too many tokens, please wait."}]] * 7
    with clouds.Bedrock(mover, lambda _: faults.pop() if faults else None) as api:
        run(**SHORT, model=model("bedrock", api))
    assert [(event["kind"], event["usd"]) for event in events("results/run/flash", "failure")] == [("transient", 0)] * 7


@pytest.mark.parametrize("provider", CLOUDS)
def test_a_token_that_a_cloud_quotes_back_is_not_shown_or_saved(provider, monkeypatch):
    def refuse(request, raw):
        raise Refused(f"Denied: {dict(request.headers)}", 403)

    with CLOUDS[provider][0](mover) as api:
        google_sign_in(api, monkeypatch)
        api.translate = refuse
        shown = run(**SHORT, model=model(provider, api), status=3)
    everything = shown.err + shown.out + json.dumps(events("results/run/flash"))
    assert "the key was refused" in shown.err
    assert not any(secret in everything for secret in (clouds.TOKEN, clouds.AWS_SESSION, KEY))


def test_missing_credentials_pause_the_run_with_the_sdks_words():
    with clouds.Vertex(mover) as api:
        shown = run(**SHORT, model=model("vertex", api), status=3)
    assert "could not be sent" in shown.err and "Traceback" not in shown.err and api.paths == []


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"provider": "bedrock"}, "model.region"),
        ({"provider": "vertex"}, "model.project"),
        ({"provider": "azure"}, "model.base_url"),
        ({"provider": "openai", "region": "us-east-1"}, "is for bedrock, vertex"),
    ],
)
def test_a_missing_setting_is_named(settings, advice):
    assert advice in run(model=settings, status=2).err


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("vista_cli.models.providers.access.find_spec", lambda _: None)
    config = write_config(games=["maze"], model={"provider": "bedrock", "region": "us-east-1"})
    assert "vista-cli[bedrock]" in vista("check", "--config", config, status=1).out
