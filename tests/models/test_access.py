"""Headers, queries and proxies, and the secrets that they carry."""

import json
import os
import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.clouds import Front
from tests.support.commands import run, write_config
from tests.support.fake_api import KEY, PROVIDERS, FakeApi
from tests.support.players import play
from tests.support.protocols import Refused
from vista_cli.config.load import load_config
from vista_cli.config.model_section import ModelConfig
from vista_cli.errors import UserError
from vista_cli.models.base import Seat
from vista_cli.models.providers.openai_responses import OpenAIResponses

pytestmark = pytest.mark.usefixtures("short_waits")
every_provider = pytest.mark.parametrize("provider", PROVIDERS)
SHORT = {"games": ["flash"], "limits": {"actions": 2}}
SECRET = 'gate/way+"secret'


def mover(_):
    return play("ACTION5")


def sent(api):
    return {name.lower(): value for name, value in api.headers[-1].items()}


@every_provider
def test_headers_and_a_query_are_sent_and_their_secrets_are_never_kept(provider, monkeypatch):
    monkeypatch.setenv("GATE", SECRET)
    monkeypatch.setenv("CODE", "query/secret")
    faults = [lambda: Refused(f"Denied: {api.headers[-1]} {json.dumps(SECRET)} {api.paths[-1]}", 403)]
    with Front(mover, lambda _: faults.pop()() if faults else None) as api:
        model = api.model(provider, headers={"x-team": "vision", "X-Gate-Key": "Token ${GATE}"})
        model["base_url"] += "?api-version=2026-01-01&code=$CODE"
        shown = run(**SHORT, model=model, status=3)
        assert "Denied" in shown.err
        model["headers"]["x-team"] = "audio"
        run(**SHORT, model=model)
    assert (sent(api)["x-team"], sent(api)["x-gate-key"]) == ("audio", f"Token {SECRET}")
    assert api.paths[-1].endswith("?api-version=2026-01-01&code=query%2Fsecret")
    written = b"".join(path.read_bytes() for path in Path("results").rglob("*") if path.is_file())
    assert b"${GATE}" in written and b"secret" not in written + (shown.err + shown.out).encode()


@every_provider
def test_a_header_can_stand_in_for_the_key(provider):
    with FakeApi(mover) as api:
        run(**SHORT, model=api.model(provider, api_key_env=None, headers={"authorization": "Bearer $TEST_KEY"}))
    assert sent(api)["authorization"] == f"Bearer {KEY}"


@every_provider
def test_no_made_up_key_goes_beside_one_in_another_header(provider):
    def note(request, raw):
        seen.append(request.headers)
        raise Refused("Noted.", 401)

    seen = []
    with Front(mover) as api:
        api.translate = note
        run(**SHORT, model=api.model(provider, api_key_env=None, headers={"api-key": "$TEST_KEY"}), status=3)
    assert (seen[0]["api-key"], seen[0]["Authorization"]) == (KEY, None)


@pytest.mark.parametrize(
    "keys",
    [
        {"headers": {"Authorization": "Bearer SECRET"}},
        {"headers": {"x-api-key": "SECRET"}},
        {"headers": {"Helicone-Auth": "SECRET-123$TAIL"}},
        {"headers": {"x-lab": "sk-SECRET"}},
        {"headers": {"x-lab": "SECRET0a1b2c3d4e5f6a7b8c9d0e1f"}},
        {"base_url": "http://h/v1?api-version=1&sig=SECRET"},
        {"base_url": "http://h/v1?team_key=SECRET"},
    ],
)
def test_a_credential_that_is_written_out_is_refused_with_advice(keys):
    shown = run(model={"provider": "openai"} | keys, status=2)
    assert "$MY_VARIABLE" in shown.err and "SECRET" not in shown.err


def test_a_headers_missing_variable_is_named():
    model = {"provider": "openai", "api_key_env": "TEST_KEY", "headers": {"x-key": "$NOT_THERE"}}
    assert "model.headers.x-key: NOT_THERE is not set" in run(model=model, status=2).err


LAB = {"provider": "openai-compatible", "name": "m", "base_url": "http://lab/v1", "headers": {"x-key": "$LAB"}}
VENDOR = {"provider": "anthropic", "headers": {"x-key": "$LAB"}}
ELSEWHERE = {"base_url": "http://b", "api_key_env": "B"}


@pytest.mark.parametrize(
    ("base", "arm", "overrides", "headers"),
    [
        (LAB, {"name": "other"}, [], {"x-key": "$LAB"}),
        (LAB, {"headers": {"x-key": None}}, [], {}),
        (LAB, {"base_url": "http://b"}, [], {}),
        (LAB, ELSEWHERE | {"headers": {"x-b": "b"}}, [], {"x-b": "b"}),
        (LAB, ELSEWHERE, ["model.headers.x-token=$NEW"], {}),
        (LAB | {"headers": {}}, ELSEWHERE, ["model.headers.x-token=$NEW"], {}),
        (LAB, {"provider": "openai"}, [], {}),
        (LAB, {"headers": {"x-token": "$OWN"}}, ["model.base_url=http://b"], {}),
        (LAB, {}, ["model.base_url=http://b", "model.headers.x-b=b"], {"x-b": "b"}),
        (LAB, {}, ["arms.a.model.base_url=http://b"], {}),
        (VENDOR, ELSEWHERE, [], {}),
        (VENDOR, {}, ["model.base_url=http://b", "model.api_key_env=B"], {}),
    ],
)
def test_headers_go_only_to_the_server_that_they_were_given_for(base, arm, overrides, headers):
    arms = load_config(write_config(model=base, arms={"a": {"model": arm}}), overrides)
    assert arms["a"].model.headers == headers


def test_a_clouds_credentials_do_not_follow_an_arm_to_another_address():
    with pytest.raises(UserError, match=r"set model\.api_key_env"):
        load_config(write_config(model={"provider": "bedrock"}, arms={"a": {"model": {"base_url": "http://b"}}}))


@pytest.mark.parametrize(("key", "workspace"), [(None, "wrkspc_1"), ("TEST_KEY", None)])
def test_the_workspace_goes_where_anthropics_own_key_does(key, workspace, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    with FakeApi(mover) as api:
        run(**SHORT, model=api.model("anthropic", api_key_env=key))
    assert sent(api).get("anthropic-workspace-id") == workspace


def test_a_key_that_spans_workspaces_is_told_what_to_set():
    def fault(_):
        return None if "anthropic-workspace-id" in sent(api) else Refused("anthropic-workspace-id is required")

    with FakeApi(mover, fault) as api:
        assert "ANTHROPIC_WORKSPACE_ID" in run(**SHORT, model=api.model("anthropic"), status=3).err
        run(
            **SHORT, model=api.model("anthropic", headers={"anthropic-workspace-id": "wrkspc_011CZkZaBF1tNoB5wlCeusgy"})
        )


def test_making_a_client_leaves_the_environment_alone_for_other_threads(monkeypatch):
    def connect(self, real=OpenAIResponses.connect, **options):
        seen.append(os.environ.get("OPENAI_API_KEY"))
        return real(self, **options)

    seen = []
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(OpenAIResponses, "connect", connect)
    OpenAIResponses(Seat(model=ModelConfig(provider="openai", base_url="http://127.0.0.1:9")))
    assert seen == [KEY]


@contextmanager
def proxy_to(api):
    """An HTTP and SOCKS5 proxy that takes every connection to the fake server. Gives its port, and its connections."""
    connections = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            connections.append(client)
            if client.recv(1, socket.MSG_PEEK) == b"\x05":
                for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
                    client.recv(512)
                    client.sendall(answer)
            with socket.create_connection(api.server_address) as server:
                while data := (ready := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                    (server if ready is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy.server_address[1], connections
        proxy.shutdown()


@every_provider
@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")])
@pytest.mark.parametrize("host", ["localhost", "model.test"])
def test_a_proxy_is_used_except_for_loopback(provider, variable, scheme, host, monkeypatch):
    with Front(mover) as api, proxy_to(api) as (port, connections):
        monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{port}")
        model = api.model(provider)
        run(**SHORT, model=model | {"base_url": model["base_url"].replace("127.0.0.1", host)})
    assert bool(connections) == (host == "model.test")


@every_provider
def test_a_proxy_that_cannot_be_used_gets_one_message_without_its_password(provider, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:9")
    model = {"provider": provider, "name": "m", "base_url": "http://model.test", "api_key_env": "TEST_KEY"}
    shown = run(model=model, status=2)
    assert "ALL_PROXY" in shown.err and "hunter2" not in shown.err
