"""What only the vendors' own programs can show. Run these when raising the oldest version that is accepted."""

import json
import os
import subprocess

import pytest

from tests.support import client_api, players
from tests.support.client_api import ClientApi
from tests.support.client_lab import PROGRAMS, client_lab, dummy_token
from tests.support.commands import ROOT, events, run, scores, spawn, write_config
from tests.support.protocols import Answer
from tests.support.ray_cluster import ADDRESS, two_nodes
from vista_cli.config.parts import CLIENTS

PLAY = players.play("ACTION5")


@pytest.fixture(params=PROGRAMS)
def real(request, tmp_path, monkeypatch, short_waits):
    with client_lab(request.param, True, tmp_path, monkeypatch) as lab:
        lab.log_in()
        yield lab


def test_a_full_context_keeps_every_image(real):
    def player(view):
        if players.asked_for_checkpoint(view):
            return players.call("save_checkpoint", working="Saved.")
        if view.fresh and len(api.views) > 1:
            return PLAY
        return players.look(*[{"turn": 0}] * 16)

    with ClientApi(player) as api:
        run(games=["flash"], model=api.model(real.provider), agent={"context_tokens": 740_000}, limits={"actions": 1})
    counts = [sum(block.kind == "image" for block in view.blocks) for view in api.views[:-1]]
    assert counts == sorted(counts) and counts[-1] > CLIENTS[real.provider].defaults["max_images"] - 32
    assert [context["reason"] for context in events("results/run/flash", "context")] == ["start", "checkpoint"]


@pytest.mark.parametrize("real", ["codex"], indirect=True)
def test_a_login_that_codex_renews_is_renewed_for_the_user_too(real, monkeypatch):
    renewed, post = dummy_token(4_100_000_000), client_api.Handler.do_POST

    def renewing(handler):
        if handler.path != "/token":
            return post(handler)
        handler.rfile.read(int(handler.headers["Content-Length"]))
        tokens = {"id_token": renewed, "access_token": renewed, "refresh_token": "rotated"}
        return handler.send(200, json.dumps(tokens), "application/json", {})

    real.log_in(dummy_token(expires=1))
    monkeypatch.setattr(client_api.Handler, "do_POST", renewing)
    with ClientApi(lambda _: PLAY) as api:
        launcher = real.home.parent / "bin" / "codex"
        program = launcher.resolve()
        launcher.unlink()
        renewal = f"CODEX_REFRESH_TOKEN_URL_OVERRIDE=http://127.0.0.1:{api.server_port}/token"
        launcher.write_text(f'#!/bin/sh\n{renewal} exec "{program}" "$@"\n', encoding="utf-8")
        launcher.chmod(0o755)
        run(games=["flash"], model=api.model("codex"), limits={"actions": 1})
    assert api.keys == [renewed]
    assert json.loads((real.home / ".codex/auth.json").read_bytes())["tokens"]["refresh_token"] == "rotated"


def documented_command(provider, url):
    """As docs/mcp.md has it, but with no terminal and for the loopback model."""
    lines = (ROOT / "docs" / "mcp.md").read_text(encoding="utf-8").splitlines()
    claude, codex = (line for line in lines if "play to the end" in line)
    if provider == "claude-code":
        return f"ANTHROPIC_BASE_URL={url} {claude} --print"
    model = f'model_providers.v={{name="v",env_key="TEST_KEY",base_url="{url}"}}'
    return codex.replace("codex", f"codex exec --skip-git-repo-check -m gpt-5.6-sol -c model_provider=v -c '{model}'")


def test_the_documented_command_gets_the_longest_notes_whole_from_vista_mcp(real):
    guide = " ".join(map(str, range(12_000)))
    script = players.in_order(players.call("write_guide", content=guide), players.call("observe"), Answer(text="Bye."))
    with ClientApi(script) as api, spawn("mcp", "--config", write_config(games=["flash"]), "--port", 0) as server:
        try:
            command = documented_command(real.provider, api.model(real.provider)["base_url"])
            command = command.replace("ADDRESS", server.stderr.readline().split()[-1])
            subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, check=True, timeout=90)
        finally:
            server.terminate()
    assert guide in api.views[-1].text and api.views[-1].images and f"{client_api.PREFIX}play" in api.views[0].tools


@pytest.mark.parametrize("real", ["claude-code"], indirect=True)
def test_ray_nodes_play_through_their_own_clients_outside_the_cap(real, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{os.defpath}")  # for Ray's own shell
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(real.home / ".claude"))  # the nodes have another home
    monkeypatch.setattr("tempfile.tempdir", "/tmp")
    with two_nodes() as cluster, ClientApi(lambda _: PLAY) as api:
        config = {"games": ["flash"], "repeats": 2, "executor": "ray", "limits": {"actions": 3, "usd": 0.0001}}
        path = write_config(**config, model=api.model(real.provider))
        with spawn("run", "--config", path, env=cluster.environment | {"RAY_ADDRESS": ADDRESS}) as command:
            _, errors = command.communicate(timeout=240)
    assert command.returncode == 0, errors
    assert (scores()["actions"], scores()["usd_basis"]) == (6, "api_equivalent")
