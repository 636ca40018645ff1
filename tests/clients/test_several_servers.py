"""Several `vista mcp` servers on one run."""

import asyncio
import json
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mcp import Client

from tests.clients.test_mcp import stdio, win
from tests.support import players
from tests.support.commands import events, scores, spawn, vista, write_config
from tests.support.fake_api import FakeApi


@contextmanager
def serving(*arguments):
    with spawn("mcp", "--config", "run.yaml", "--port", 0, *arguments) as server:
        try:
            yield server
        finally:
            server.terminate()


def announced(server):
    _, episode, _, address = server.stderr.readline().split()
    return episode, address


def test_servers_started_together_take_an_episode_each_and_give_one_score():
    write_config(games=["flash"], repeats=3)

    async def win_all(addresses):
        await asyncio.gather(*map(win, addresses))

    with ExitStack() as stack:
        servers = [stack.enter_context(serving()) for _ in range(3)]
        addresses = dict(map(announced, servers))
        assert sorted(addresses) == ["flash", "flash.r1", "flash.r2"]
        assert "Another process is serving flash, flash.r1" in vista("mcp", "--config", "run.yaml", status=2).err
        asyncio.run(win_all(addresses.values()))
        (saved,) = json.loads(Path("results/run/scores.json").read_bytes())["runs"]
    assert [server.returncode for server in servers] == [0, 0, 0]
    assert saved == scores() and (saved["score"], saved["complete"], saved["usd_basis"]) == (100, True, "unknown")
    vista("score", "results", "--verify")


def test_nothing_disturbs_a_served_episode_and_a_killed_server_frees_it():
    write_config(games=["maze", "flash"])
    with serving("--episode", "flash") as first:
        assert announced(first)[0] == "flash"
        before = events("results/run/flash")
        for command, message in [
            (["mcp", "--episode", "flash"], "Another process is serving flash"),
            (["mcp", "--redo", "flash"], "another server has flash"),
            (["mcp", "--set", "agent.preset=lean"], "other settings"),
            (["run"], "Another process is writing"),
        ]:
            assert message in vista(*command, "--config", "run.yaml", status=2).err
        assert events("results/run/flash") == before
        first.kill()
    with serving("--episode", "flash") as second:
        assert announced(second)[0] == "flash"
    assert second.returncode == 3  # told to stop as soon as it had spoken, it stopped in good order
    assert events("results/run/flash")[-1]["type"] == "stop"


def test_a_stdio_server_that_is_started_twice_claims_its_episode_at_first_use():
    config = write_config(games=["flash"])

    async def use_the_second():
        async with Client(stdio("--config", config)) as unused:
            assert (await unused.list_tools()).tools
            await win(stdio("--config", config))
            return await unused.call_tool("observe", {})

    assert asyncio.run(use_the_second()).is_error and scores()["score"] == 100


def test_no_server_joins_a_run_that_is_being_played():
    held = players.Held()
    with FakeApi(held) as api:
        write_config(games=["flash", "maze"], jobs=1, model=api.model("openai"))
        with spawn("run", "--config", "run.yaml") as run:
            try:
                assert held.arrived.wait(60)
                refused = vista("mcp", "--config", "run.yaml", "--episode", "maze", status=2)
            finally:
                run.kill()
                held.release.set()
    assert "Another process is writing" in refused.err
