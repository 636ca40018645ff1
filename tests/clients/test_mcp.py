"""The official client against `vista mcp`."""

import asyncio
import base64
import json
import os
import signal
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from mcp import Client, StdioServerParameters

from tests.support import players
from tests.support.commands import COMMAND, events, run, scores, spawn, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.viewing import get
from vista_cli.config.load import load_config
from vista_cli.environments.registry import get_benchmark
from vista_cli.plan.episodes import make_plan
from vista_cli.runner.serving import open_session, played_outside


def stdio(*arguments):
    return StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *map(str, arguments)], env=dict(os.environ)
    )


def as_view(result):
    texts = [block.text for block in result.content if block.type == "text"]
    status = next((json.loads(text) for text in texts if text.startswith('{"turn":')), None)
    images = [base64.b64decode(block.data) for block in result.content if block.type == "image"]
    return SimpleNamespace(text="\n".join(texts), status=status, images=images, error=result.is_error)


async def win(server):
    async with Client(server) as client:
        view = as_view(await client.call_tool("observe", {}))
        script = players.flash(view)
        answer = next(script)
        while not (view := as_view(await client.call_tool(*answer.calls[0]))).status or not view.status.get("over"):
            answer = script.send(view)
        return as_view(await client.call_tool("play", {"action": "RESET"}))


def assert_won(after):
    assert after.error and "over" in after.text
    entry = scores()
    assert (entry["score"], entry["complete"], entry["provider"], entry["model"]) == (100, True, "mcp", None)
    assert "outside client" in entry["notes"][0]
    vista("score", "results", "--verify")


def test_the_client_wins_over_stdio():
    config = write_config(games=["flash"], model={"provider": "anthropic"})
    assert_won(asyncio.run(win(stdio("--config", config))))
    assert "is finished" in vista("mcp", "--config", config, status=2).err


def test_the_client_wins_over_http():
    with spawn("mcp", "--config", write_config(games=["flash"]), "--port", 0) as server:
        try:
            address = server.stderr.readline().split()[-1]
            assert len(urlsplit(address).path) > 24 and get(f"http://{urlsplit(address).netloc}", "/mcp").status == 404
            after = asyncio.run(win(address))
            assert "is finished" in vista("mcp", "--config", "run.yaml", status=2).err
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.wait() == 0
    assert_won(after)


def test_time_with_no_calls_is_not_play():
    plan = make_plan(played_outside(load_config(None, ["games=flash"])), Path("results"))

    async def linger():
        async with open_session(plan, None, []) as session:
            session.episode.log.discount(-3 * 86_400)
            result = await session.call("play", {"action": "ACTION5"})
            session.episode.log.discount(-3 * 86_400)
        return result

    assert not asyncio.run(linger()).error
    assert 600 <= scores("results/demo")["episodes"][0]["seconds"] < 1200


def test_a_client_gets_the_models_tools_and_can_leave_and_come_back():
    config = {"games": ["maze", "flash"], "agent": {"preset": "lean", "note_tools": True, "overview": False}}

    async def visit(*calls):
        async with Client(stdio("--config", write_config(**config), "--episode", "flash")) as client:
            views = [as_view(await client.call_tool(*call)) for call in calls]
            return client.instructions, (await client.list_tools()).tools, views

    first = [
        ("write_guide", {"content": "Remember this."}),
        ("play", {"actions": [{"action": "ACTION5"}]}),
        ("nope", {}),
    ]
    instructions, tools, views = asyncio.run(visit(*first))
    assert [view.error for view in views] == [False, False, True]
    assert [episode["end"] for episode in scores()["episodes"]] == ["pending", "interrupted"]
    (again,) = asyncio.run(visit(("observe", {})))[2]
    assert "Remember this." in again.text and again.status["turn"] == 1 and again.images == views[1].images[-1:]
    assert len(events("results/run/flash", "step")) == 2

    with FakeApi(players.chaotic) as api:
        run("api", **config, model=api.model("openai"), limits={"actions": 1})
    assert instructions.startswith(api.views[0].system)
    offered = [(tool["name"], tool["description"], tool["parameters"]) for tool in api.views[0].tools]
    assert [(tool.name, tool.description, tool.input_schema) for tool in tools[1:]] == offered


def test_it_reads_the_env_file_as_other_commands_do(monkeypatch):
    monkeypatch.setenv("ARC_BASE_URL", "no address")
    monkeypatch.delenv("VISTA_CACHE")
    monkeypatch.setattr("platformdirs.user_cache_path", Path)
    Path(f"mine/arc-agi-3-{get_benchmark('arc-agi-3').protocol}").mkdir(parents=True)
    Path(".env").write_text("VISTA_CACHE=mine", encoding="utf-8")
    assert "holds no arc-agi-3 games" in vista("mcp", "--set", "benchmark=arc-agi-3", status=2).err


def test_settings_that_only_the_loop_honours_are_not_claimed_for_a_client():
    async def observe():
        async with Client(stdio("--config", write_config(games=["flash"], agent={"preset": "native"}))) as client:
            await client.call_tool("observe", {})

    asyncio.run(observe())
    assert any("kept its own context and reasoning" in note for note in scores()["notes"])
