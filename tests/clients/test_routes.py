"""Every way into a client either works, or is refused with a reason before anything is written."""

import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import pytest
from PIL import Image

from tests.support import players
from tests.support.client_api import ClientApi
from tests.support.client_lab import one_stand_in
from tests.support.commands import events, run, scores, vista, write_config
from tests.support.protocols import Answer
from vista_cli import api as vista_api
from vista_cli.checks.probe import COLOURS
from vista_cli.clients.mcp_server import Answer as ToolAnswer
from vista_cli.clients.tool_calls import Delivery
from vista_cli.environments.registry import get_benchmark
from vista_cli.models.faults import CallError


def refusal(**config):
    message = run(games=["flash"], **config, status=2).err
    assert not Path("results").exists() and len(message.strip().splitlines()) == 1
    return message


def test_a_client_that_is_logged_out_or_missing_gets_one_message(lab):
    model = {"provider": lab.provider}
    for name in (".claude/.credentials.json", ".codex/auth.json"):
        (lab.home / name).unlink()
    assert "is not logged in" in refusal(model=model)
    assert "is not logged in" in vista("check", "--config", "run.yaml", status=1).out
    for program in (lab.home.parent / "bin").iterdir():
        program.unlink()
    assert "is not installed" in refusal(model=model)


@one_stand_in
def test_an_old_client_gets_one_message(lab):
    lab.quirks(version="0.99.0")
    assert "0.99.0 is too old" in refusal(model={"provider": lab.provider})


def test_a_login_that_is_billed_by_the_token_is_refused(lab):
    if not lab.real:
        pytest.skip("the stand-in has only subscriptions")
    (lab.home / ".claude/.credentials.json").unlink()
    lab.write(".claude.json", {"primaryApiKey": "sk-dummy"})
    lab.write(".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": "sk-dummy"})
    assert "billed by the token" in refusal(model={"provider": lab.provider})


@pytest.mark.parametrize(
    ("provider", "model", "agent", "message"),
    [
        ("claude-code", {}, {"context": "window"}, "agent.context:"),
        ("claude-code", {}, {"preset": "native"}, "agent.context:"),
        ("claude-code", {}, {"reasoning": False}, "agent.reasoning:"),
        ("claude-code", {"extra_body": {"top_k": 1}}, {}, "model.extra_body:"),
        ("claude-code", {"cache": "off"}, {}, "model.cache:"),
        ("claude-code", {"headers": {"x-team": "vision"}}, {}, "model.headers:"),
        ("claude-code", {"deployment": "alias"}, {}, "model.deployment:"),
        ("codex", {"tier": "flex"}, {}, "model.tier is for"),
        ("codex", {"base_url": "http://127.0.0.1:1/v1?key=$TEST_KEY"}, {}, "cannot be given a query"),
        ("claude-code", {"effort": "minimal"}, {}, "model.effort:"),
        ("claude-code", {"max_images": 601}, {}, "model.max_images:"),
        ("claude-code", {"base_url": "https://proxy.invalid"}, {}, "sent your subscription's login"),
        ("claude-code", {"api_key_env": "NO_SUCH_KEY"}, {}, "NO_SUCH_KEY is not set"),
        ("claude-code", {"api_key_env": "TEST_KEY", "name": "unheard-of"}, {}, "No price is known"),
        ("codex", {"max_output_tokens": 1000}, {}, "model.max_output_tokens:"),
        ("codex", {"name": "gpt-5.6-sun"}, {}, "Did you mean gpt-5.6-sol?"),
        ("codex", {"effort": "none"}, {}, "model.effort:"),
        ("codex", {}, {"context_tokens": 800_000}, "Use at most 741200"),
    ],
)
def test_a_setting_that_a_client_cannot_honour_is_refused(stand_in, provider, model, agent, message):
    assert message in refusal(model={"provider": provider} | model, agent=agent)


@one_stand_in
def test_check_proves_the_client_and_prompt_needs_none(lab):
    def player(view):
        if view.images:
            seen = players.picture(view.images[0]).getpixel((0, 0))
            return Answer(
                text=next(name for name, code in COLOURS.items() if code == "#{:02X}{:02X}{:02X}".format(*seen))
            )
        return players.call("look") if "Call `look`" in view.text else Answer(text="OK")

    with ClientApi(player) as api:
        path = write_config(games=["flash"], model=api.model(lab.provider))
        report = vista("check", "--config", path, "--live").out
    assert "on your subscription" in report and "ok images" in report and not lab.processes()
    for program in (lab.home.parent / "bin").iterdir():
        program.unlink()
    assert "first message" in vista("prompt", "--config", path).out


def test_python_runs_it_from_a_thread_and_an_unpriced_model_is_not_shown_as_free(stand_in):
    with ClientApi(lambda _: players.play("ACTION5")) as api, ThreadPoolExecutor() as pool:
        model = api.model("claude-code", name="unheard-of")
        config = {"name": "run", "games": ["flash"], "model": model, "limits": {"actions": 2}}
        results = pool.submit(vista_api.run, config).result()
    assert [call["tools"] for call in results.calls] == ["play", "play"]
    assert (scores()["complete"], scores()["usd_basis"]) == (True, "unknown")


class Move(vista_api.Arguments):
    action: Literal["ACTION5"]


class Relay(vista_api.Game):
    """Two roles take turns, and the fourth calls for fresh contexts."""

    roles = tuple(vista_api.Role(briefing=f"You are {name}.", action=Move, controls="Go.") for name in ("Ann", "Bo"))
    turn = -1

    async def start(self):
        return await self.step(None)

    async def step(self, action):
        self.turn += 1
        frame = vista_api.Frame(Image.new("RGB", (64, 64), (self.turn, 0, 0)))
        return vista_api.Observation(frames=[frame], next_role=self.turn % 2, ends_context=self.turn == 4)


@one_stand_in
def test_each_role_has_its_own_client_and_a_game_can_call_for_fresh_ones(lab, monkeypatch):
    monkeypatch.setattr(type(get_benchmark("practice")), "game", lambda *_: Relay())
    asked = []

    def player(view):
        name = "Ann" if "You are Ann" in view.system else "Bo"
        if players.asked_for_checkpoint(view):
            return players.call("save_checkpoint", working=f"{name} was here.")
        asked.append((name, view.status["turn"], view.fresh, f"{name} was here." in view.text))
        return players.play("ACTION5")

    with ClientApi(player) as api:
        run(games=["flash"], model=api.model(lab.provider), limits={"actions": 6})
    assert asked == [
        *[("Ann", 0, True, False), ("Bo", 1, True, False), ("Ann", 2, False, False), ("Bo", 3, False, False)],
        *[("Ann", 4, True, True), ("Bo", 5, True, True)],
    ]
    contexts = [(context["role"], context["reason"]) for context in events("results/run/flash", "context")]
    assert contexts == [(0, "start"), (1, "start"), (0, "checkpoint"), (1, "checkpoint")]


def test_an_image_that_a_client_scales_is_not_played_on():
    def image(side):
        file = io.BytesIO()
        Image.new("RGB", (side, side)).save(file, "png")
        return file.getvalue()

    delivery = Delivery()
    delivery.given("call", ToolAnswer([image(64)]))
    with pytest.raises(CallError, match="from 64x64 to 32x32"):
        delivery.relayed("call", [image(32)])


@one_stand_in
def test_a_client_is_asked_which_games_it_knows_and_its_loss_is_a_finding(lab):
    with ClientApi(lambda _: players.call("answer", name="flash")) as api:
        path = write_config(games=["flash", "maze"], model=api.model(lab.provider), limits={"usd": 0.0001})
        assert "named 1 of 2 games" in vista("check", "--config", path, "--recognition").out
        lab.quirks(fault="crash")
        assert "FAIL recognition: the client ended" in vista("check", "--config", path, "--recognition", status=1).out
    assert not lab.processes()


def test_a_client_that_may_not_play_is_not_asked_which_games_it_knows(stand_in):
    stand_in.quirks(version="0.99.0")
    with ClientApi(lambda _: players.call("answer", name="flash")) as api:
        path = write_config(games=["flash"], model=api.model("claude-code"))
        vista("check", "--config", path, "--recognition", status=1)
    assert not api.views
