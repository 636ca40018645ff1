"""Whatever a game's code does, it reaches only its own episode."""

import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.support import players
from tests.support.commands import COMMAND, events, frames, replaying, run, scores, spawn, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys, own_game, touch, tricky_game, wait_for
from tests.support.ray_cluster import until
from vista_cli import api
from vista_cli.environments.arc import hosted
from vista_cli.environments.arc.benchmark import ArcAgi3

posix = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
STUCK_IN_C = "sum(range(10**18))"  # never lets another thread or a signal handler run
FAULTS = {
    "loop": ("while True: print('again')", "took over 1 s"),
    "deep": (STUCK_IN_C, "took over 1 s"),
    "naps": ("time.sleep(10**6)", "took over 1 s"),
    "quit": ("sys.exit(4)", "SystemExit(4)"),
    "exit": ("os._exit(0)", "exited with status 0"),
    "segv": ("signal.raise_signal(signal.SIGSEGV)", "exited" if os.name == "nt" else "was ended by SIGSEGV"),
    "oops": ("raise ValueError('bad \\ud800')", "bad"),
    "asks": ("input()", "EOF"),
}


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("where", "when"), [("on_action3", "on ACTION3"), ("on_load", "while loading")])
def test_a_game_that_hangs_exits_or_raises_ends_only_its_own_episode(where, when):
    for game, (code, _) in FAULTS.items():
        tricky_game(game, **{where: code})
    before = psutil.Process().children()
    model = replaying(**{game: keys(1, 3, 1) for game in FAULTS}, well=keys(2, 1, 1))
    out = run(**own_game("well"), model=model, limits={"step_seconds": 1}, status=3).out
    episodes = {episode["game"]: episode for episode in scores()["episodes"]}
    assert episodes.pop("well")["end"] == "won"
    for game, (_, cause) in FAULTS.items():
        assert episodes[game]["end"] == "error"
        assert cause in episodes[game]["cause"] and when in episodes[game]["cause"]
        assert ("--redo" in episodes[game]["cause"]) == (where == "on_action3")
    assert "raise limits.step_seconds" in out
    assert set(psutil.Process().children()) <= set(before)


def test_a_slow_step_is_played_again_under_a_higher_limit_and_no_call_is_paid_twice():
    config = tricky_game("slow", f"{wait_for('go')}; time.sleep(1.5)")
    with FakeApi(lambda view: players.play(["ACTION1", "ACTION3", "ACTION1"][view.status["turn"]])) as server:
        config["model"] = server.model("anthropic")
        for _ in range(2):
            assert "took over 0.5 s on ACTION3" in run(**config, limits={"step_seconds": 0.5}, status=3).out
            assert len(server.answered) == 2
        Path("go").touch()
        run(**config)
    assert (scores()["ends"], len(server.answered)) == ({"won": 1}, 3)


def test_a_redo_gets_past_an_action_that_always_sticks():
    config = tricky_game("own1", "while True: pass") | {"limits": {"step_seconds": 0.5}}
    moves = iter(["ACTION3", "ACTION1", "ACTION1"])
    with FakeApi(lambda _: players.play(next(moves))) as server:
        assert "--redo" in run(**config, model=server.model("anthropic"), status=3).out
        run("run", "--redo", "own1", **config, model=server.model("anthropic"))
    assert scores()["ends"] == {"won": 1}


def test_a_game_sees_no_key_in_its_environment_or_its_folder(monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "dummy-secret")
    Path(".env").write_text("FROM_FILE=dummy-secret\n", encoding="utf-8")
    look = "from arc_agi import Arcade; print('folder:', os.listdir(), 'found:', 'dummy' in repr(os.environ))"
    try:
        done = run(**tricky_game("own1", on_load=look), model=replaying(own1=keys(1, 1)))
    finally:
        os.environ.pop("FROM_FILE", None)
    assert "folder: [] found: False" in done.err


def test_a_game_that_reads_files_is_not_shown_the_keys_beside_them():
    Path(".env").write_text("# no key\n", encoding="utf-8")
    look = "print('sees:', os.path.exists('run.yaml'), os.path.exists('.env'))"
    assert "sees: True False" in run(**tricky_game("own1", on_load=look), model=replaying(own1=keys(1, 1))).err


def test_a_game_that_iterates_over_a_set_continues_in_another_process(monkeypatch):
    config = tricky_game("own1", "random.seed(''.join(set('abcdefghijklmnop')))")
    config["model"] = replaying(own1=keys(3, 2, 2, 1, 1))
    monkeypatch.setenv("PYTHONHASHSEED", "1")
    run(**config)
    whole, log = frames("results/run/own1"), Path("results/run/own1/events.jsonl")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-3]))
    monkeypatch.setenv("PYTHONHASHSEED", "2")
    run(**config)
    assert frames("results/run/own1") == whole


def test_what_a_game_prints_is_plain_and_bounded():
    config = tricky_game("own1", "print('\\x1b[2J' + 'x' * 10**6, file=sys.stderr); sys.stdout.close()")
    done = run(**config, model=replaying(own1=keys(3, 1, 1)))
    assert scores()["ends"] == {"won": 1}
    assert 9000 < done.err.count("x") < 11_000 and "\x1b" not in done.err and done.err.count("chatter") == 4


def test_a_game_neither_writes_to_nor_reads_from_the_mcp_stream():
    config = write_config(**tricky_game("own1", "os.write(1, b'{junk'); assert os.read(0, 9) == b''"))

    async def play():
        arguments = [*COMMAND[1:], "mcp", "--config", str(config)]
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))) as client:
            return [(await client.call_tool("play", action)).is_error for action in keys(3, 1, 1)]

    assert asyncio.run(asyncio.wait_for(play(), 60)) == [False] * 3
    assert scores()["ends"] == {"won": 1}


def test_games_are_checked_from_another_thread():
    tricky_game("well")
    tricky_game("gone", on_load="os._exit(7)")
    with ThreadPoolExecutor(1) as thread:
        (fault,) = thread.submit(api.conformance_faults, ArcAgi3(), api.Options(assets=Path("games"))).result()
    assert fault.startswith("gone fails to start: the game's process exited with status 7")


def test_a_script_without_a_main_guard_runs_once_and_lends_its_import_path():
    tricky_game("own1", on_load="import helper")
    Path("lib").mkdir()
    Path("lib/helper.py").touch()
    Path("script.py").write_text(
        "import pathlib, sys\n"
        "from vista_cli import api\n"
        "from vista_cli.environments.arc.benchmark import ArcAgi3\n"
        "sys.path.append('lib')\n"
        "print(api.conformance_faults(ArcAgi3(), api.Options(assets=pathlib.Path('games'))))\n",
        encoding="utf-8",
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "[]\n"


def test_a_worker_that_cannot_start_is_reported(monkeypatch):
    monkeypatch.setattr(hosted, "HOST", "no_such_module")
    out = vista("check", "--config", write_config(**own_game()), status=1).out
    assert "exited with status 1 before it could load any game" in out


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_to_every_process_lets_a_paid_reply_land_and_be_played(name):
    held = players.Held()

    def player(view):
        held(view)
        return players.play("ACTION1")

    with FakeApi(player) as server:
        config = write_config(**own_game(), model=server.model("anthropic"))
        with spawn("run", "--config", config, start_new_session=True) as child:
            assert held.arrived.wait(60)
            workers = psutil.Process(child.pid).children()
            assert workers and child.pid not in [os.getpgid(worker.pid) for worker in workers]
            os.killpg(child.pid, getattr(signal, name))
            for worker in workers:
                worker.send_signal(getattr(signal, name))
            until(lambda: "Stopping" in child.stderr.readline(), "the run to notice")
            assert all(map(alive, workers))
            held.release.set()
            assert child.wait() == 130
    assert [step["levels_completed"] for step in events("results/run/own1", "step")] == [0, 1]
    assert not any(map(alive, workers))


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_nothing_of_a_stuck_game_outlives_the_runner(name):
    helper = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    config = tricky_game("own1", f"{helper}; open('litter', 'w'); {touch('stuck')}; {STUCK_IN_C}")
    Path("tmp").mkdir()
    path = write_config(**config, model=replaying(own1=keys(3)))
    environment = os.environ | {"TMPDIR": str(Path("tmp").absolute())}
    with spawn("run", "--config", path, start_new_session=True, env=environment) as child:
        until(Path("stuck").exists, "the game to stick")
        started = psutil.Process(child.pid).children(recursive=True)
        os.killpg(child.pid, getattr(signal, name))
        if name == "SIGINT":
            until(lambda: "Stopping" in child.stderr.readline(), "the run to notice")
            os.killpg(child.pid, signal.SIGINT)
        assert child.wait() == {"SIGINT": 130, "SIGKILL": -9}[name]
    until(lambda: not any(map(alive, started)), "its processes to end")
    assert len(started) == 3 and not list(Path("tmp").iterdir())
