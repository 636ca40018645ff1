"""`api.run` and `api.load`."""

import _thread
import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import polars
import pytest

from tests.support import players
from tests.support.commands import scores, write_config
from tests.support.fake_api import FakeApi
from vista_cli import api
from vista_cli.environments.registry import get_benchmark

SHORT = {"games": ("lamps", "flash"), "limits": {"actions": 30}}
TABLES = ("runs", "episodes", "levels", "calls")


def test_the_tables_are_flat_and_add_up():
    faults = ["early_end"]
    with FakeApi(players.scripted(players.flash), lambda _: faults.pop() if faults else None) as server:
        config = {"name": "idea", "games": ["flash"], "model": server.model("anthropic"), "agent": {"notes": True}}
        results = api.run(config, out=Path("out"))
    (run,), (episode,) = results.runs, results.episodes
    assert (run["score"], run["usd"], episode["end"]) == (100, scores("out")["usd"], "won")
    assert [(row["level"], row["actions"], row["completed"]) for row in results.levels] == [
        (n, n + 1, True) for n in (1, 2, 3)
    ]
    assert [(row["turn"], row["level"], row["tools"]) for row in results.calls[:4]] == [
        *((0, 1, tools) for tools in ("", "write_guide", "play")),
        (1, 1, "inspect"),
    ]
    for rows in (results.episodes, results.levels, results.calls):
        assert sum(row["usd"] for row in rows) == pytest.approx(run["usd"])
    assert (
        sum(row["tokens_input"] for row in results.calls)
        == run["tokens_input"]
        == sum(b["input"] for b in server.bills)
    )
    assert all(getattr(api.load("out"), table) == getattr(results, table) for table in TABLES)


def test_pandas_and_polars_take_them_directly():
    api.run(SHORT | {"repeats": 2, "arms": {"a": {}, "b": {"agent": {"frames": False}}}})
    api.run({"name": "plain", "games": "maze", "limits": {"actions": 2}})
    results = api.load("results")
    for table in TABLES:
        rows = getattr(results, table)
        assert all(isinstance(value, str | int | float | None) for row in rows for value in row.values())
        assert pandas.DataFrame(rows).shape == polars.DataFrame(rows).shape == (len(rows), len(rows[0]))


def test_it_works_under_a_running_loop_and_in_threads_and_prints_nothing(capfd):
    async def cell():
        return api.run(write_config("notebook", games=["lamps", "flash"], limits={"actions": 30}))

    handler, expected = signal.getsignal(signal.SIGINT), asyncio.run(cell()).runs[0]["score"]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda name: api.run(SHORT | {"name": name}).runs[0]["score"], "abc"))
    assert found == [expected] * 3 and signal.getsignal(signal.SIGINT) is handler
    assert capfd.readouterr() == ("", "")


def test_conformance_can_be_checked_under_a_running_loop():
    async def cell():
        return api.conformance_faults(get_benchmark("practice"))

    assert asyncio.run(cell()) == []


def test_bad_input_raises_and_a_pause_warns():
    with pytest.raises(api.UserError, match="Did you mean frames"):
        api.run({"agent": {"frmaes": "off"}})
    with pytest.raises(api.UserError, match=r"FILE\.py:NAME"):
        api.run({"agent": {"tools": [len]}})
    with FakeApi(players.chaotic) as server, pytest.warns(UserWarning, match="the spending cap"):
        results = api.run({"games": "maze", "model": server.model("openai"), "limits": {"usd": 0.01}})
    assert (results.runs[0]["complete"], results.episodes[0]["end"]) == (False, "paused")


def test_an_interrupt_keeps_the_call_in_flight():
    player = players.Held(turn=2)

    def interrupt():
        player.arrived.wait(60)
        _thread.interrupt_main()
        threading.Timer(2, player.release.set).start()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with FakeApi(player) as server, pytest.raises(KeyboardInterrupt):
            api.run({"games": "flash", "model": server.model("openai")})
    finally:
        signal.signal(signal.SIGINT, previous)
    (episode,) = api.load("results").episodes
    assert (episode["end"], episode["actions"]) == ("interrupted", 3)
