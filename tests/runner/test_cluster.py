"""`executor: ray` on a real two-node cluster, inside a loopback-only network namespace."""

import os
import re
import signal
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import players
from tests.support.arc_server import write_game
from tests.support.browser_games import decision, gamestore_assets, needs_browser
from tests.support.commands import Finished, events, frames, run, scores, spawn, vista, write_config
from tests.support.fake_api import KEY, FakeApi
from tests.support.protocols import Refused
from tests.support.ray_cluster import ADDRESS, two_nodes, until
from vista_cli.errors import UserError
from vista_cli.runner import locks
from vista_cli.runner.cluster import QUIET

PRICE = {"input": 0, "output": 100_000}


@pytest.fixture(scope="module")
def nodes():
    with two_nodes() as cluster:
        yield cluster


@pytest.fixture
def cluster(nodes):
    if nodes.second.killed:
        nodes.second = nodes.add("second")
    for node in nodes.nodes:
        (node.folder / ".env").write_text(f"TEST_KEY={KEY}\n", encoding="utf-8")
    return nodes


@pytest.fixture
def start(cluster):
    """Starts `vista run` on the cluster, leaving to it the settings that it must make by itself."""
    environment = {name: value for name, value in cluster.environment.items() if name not in QUIET}
    with ExitStack() as stack:

        def start(*arguments, env=None, **config):
            path = write_config(executor="ray", **config)
            command = spawn(
                "run", "--config", path, *arguments, env=environment | {"RAY_ADDRESS": ADDRESS} | (env or {})
            )
            stack.enter_context(command)
            stack.callback(command.kill)
            return command

        yield start


def finish(command, status=0):
    out, err = command.communicate(timeout=240)
    assert command.returncode == status, f"{out}\n{err}"
    assert "Traceback" not in err
    return Finished(status, out, err)


class Gated(FakeApi):
    """Holds open the calls of the given numbers, or at the given turn, until `release` is set."""

    def __init__(self, *held, turn=None, player=players.chaotic, **settings):
        super().__init__(player, self._hold, **settings)
        self.held, self.turn, self.holding, self.release = held, turn, 0, threading.Event()

    def _hold(self, view):
        if len(self.views) in self.held or view.status["turn"] == self.turn:
            self.holding += 1
            self.lock.release()
            self.release.wait(240)
            self.lock.acquire()

    def __exit__(self, *error):
        self.release.set()
        super().__exit__(*error)

    def paid(self, **keys):
        return self.model("openai-compatible", **{"price": PRICE, "max_output_tokens": 50} | keys)

    def wait_for(self, calls, command):
        until(lambda: self.holding >= calls or command.poll() is not None, "a call in flight")
        assert command.poll() is None, command.communicate()


def results(path="results/run"):
    """What a lost worker must not change. Its lost call costs money."""
    entry = scores(path)
    keys = ("game", "task", "repeat", "score", "raw_score", "progress", "actions", "end", "model_calls")
    return entry["complete"], entry["score"], [{key: episode.get(key) for key in keys} for episode in entry["episodes"]]


def shown_usd(err):
    return float(re.findall(r"episodes done.*?\$([\d.]+)", err)[-1])


def logged_usd():
    return sum(episode["usd"] for episode in scores()["episodes"])


def test_a_branch_goes_on_as_it_does_locally(start):
    run("pilot", games=["maze"], limits={"actions": 4})
    config = {"games": ["maze"], "limits": {"actions": 9}, "branch": {"from": "pilot"}}
    run("local", **config)
    finish(start(**config))
    assert results() == results("results/local") and scores()["inherited_actions"] == 4


def test_the_cap_is_shared_and_a_local_run_continues(cluster, start):
    config = {"games": ["maze"], "repeats": 4, "jobs": 4}
    with Gated(1, 2, player=lambda view: players.play("ACTION1")) as api:
        command = start(model=api.paid(), limits={"usd": 50, "actions": 12}, **config)
        api.wait_for(2, command)
        assert all(any(map(node.writers, Path("results/run").iterdir())) for node in cluster.nodes)
        api.release.set()
        err = finish(command, 3).err
        call = logged_usd() / len(api.answered)

        assert "the spending cap is reached" in err
        assert call * 12 < 50 <= logged_usd() <= 50 + call  # no episode reaches it alone
        assert shown_usd(err) == pytest.approx(logged_usd(), abs=0.006)

        run(model=api.paid(), limits={"usd": None, "actions": 12}, **config)
        assert len(api.answered) == 4 * 12


def test_a_lost_call_counts_against_the_cap(cluster, start):
    with Gated(3, player=lambda view: players.play("ACTION1")) as api:
        model = api.paid(price={"input": 1000, "output": 0})
        run("two", model=model, games=["maze"], limits={"actions": 2, "usd": None})
        two_calls = scores("results/two")["episodes"][0]["usd"]
        api.views.clear()
        command = start(model=model, games=["maze"], limits={"usd": two_calls + 0.01})
        api.wait_for(1, command)
        (worker,) = cluster.writers("results/run/maze")
        worker.kill()

        assert "the spending cap is reached" in finish(command, 3).err
        assert len(api.views) == 3


def test_jobs_bounds_the_episodes_and_an_interrupt_keeps_the_call_in_flight(cluster, start):
    with Gated(2) as api:
        command = start(model=api.paid(), games=["maze"], repeats=3, jobs=1, limits={"usd": None})
        api.wait_for(1, command)
        command.send_signal(signal.SIGINT)
        assert "Stopping" in command.stderr.readline()
        api.release.set()
        finish(command, 130)

    assert [episode["end"] for episode in scores()["episodes"]] == ["interrupted", "pending", "pending"]
    assert len(events("results/run/maze", "reply")) == len(api.views)
    assert not events("results/run/maze", "failure")


def test_sigterm_leaves_a_slow_call_time_to_finish(cluster, start):
    with Gated(1) as api:
        command = start(model=api.paid(), games=["maze"])
        api.wait_for(1, command)
        command.send_signal(signal.SIGTERM)
        time.sleep(4)  # longer than Ray's own handler lets a process live
        api.release.set()
        finish(command, 130)

    assert len(events("results/run/maze", "reply")) == 1 and not events("results/run/maze", "failure")


def test_a_second_interrupt_drops_the_calls(cluster, start):
    with Gated(1, 2) as api:
        command = start(model=api.paid(), games=["maze"], repeats=3, jobs=3)
        api.wait_for(2, command)
        command.send_signal(signal.SIGINT)
        assert "Stopping" in command.stderr.readline()
        command.send_signal(signal.SIGTERM)
        finish(command, 130)

    assert sorted(episode["end"] for episode in scores()["episodes"]) == ["interrupted", "interrupted", "pending"]
    failures = [event for log in Path("results/run").glob("*/events.jsonl") for event in events(log.parent, "failure")]
    assert [event["kind"] for event in failures] == ["dropped"] * 2


def test_a_workers_warning_and_stop_reach_the_whole_run(cluster, start):
    def out_of_credit(view):
        return Refused("Incorrect API key provided", 401, "authentication_error") if len(api.views) > 30 else None

    with FakeApi(lambda view: players.play("ACTION1"), out_of_credit, caches=False) as api:
        command = start(model=api.model("anthropic"), games=["maze"], repeats=3, jobs=1)
        err = finish(command, 3).err

    assert "Warning: The prompt cache is not being read" in err
    assert "Stopped:" in err and "Incorrect API key" in err
    assert [episode["end"] for episode in scores()["episodes"]] == ["paused", "pending", "pending"]


def test_an_orphaned_worker_is_out_before_the_next_command_writes(cluster, start):
    config = {"games": ["maze"], "limits": {"actions": 8, "usd": None}}
    with Gated() as api:
        run("local", model=api.paid(), **config)
    with Gated(4) as api:
        first = start(model=api.paid(), **config)
        api.wait_for(1, first)
        (orphan,) = cluster.writers("results/run/maze")
        raylet = orphan.parent()
        with ExitStack() as frozen:  # as on a node that has not yet heard of the command's death
            for process in (raylet, orphan):
                process.suspend()
                frozen.callback(lambda process=process: process.is_running() and process.resume())
            first.kill()
            first.wait()
            before = events("results/run/maze")
            second = spawn("run", "--config", write_config(model=api.paid(), **config))
            frozen.callback(api.release.set)
            assert "Waiting for a Ray worker" in second.stderr.readline()
            assert events("results/run/maze") == before
        finish(second)

    assert results() == results("results/local")
    vista("score", "results/run", "--verify")


def test_an_episode_waits_for_a_worker_that_still_holds_it(cluster, start):
    with Gated(1) as api:
        command = start(model=api.paid(), games=["maze"], repeats=2, jobs=1, limits={"actions": 2, "usd": None})
        api.wait_for(1, command)
        (permit,) = Path("results/run").glob(".*/*.pass")
        with locks.episode_lock(permit, "maze.r1"):
            api.release.set()
            assert any("maze.r1" in line and "waiting for a lost worker" in line for line in command.stderr)
            assert not Path("results/run/maze.r1").exists()
        finish(command)


def test_a_new_command_voids_the_old_pass_and_refuses_a_worker_that_stays(monkeypatch):
    monkeypatch.setattr(locks, "EVICT_SECONDS", 0.1)
    Path("results/run").mkdir(parents=True)
    with locks.issued_pass(Path("results/run")) as permit, locks.episode_lock(permit, "maze"):
        assert locks.is_valid(permit)
        assert "still writing" in run(games=["maze"], status=2).err
        assert not locks.is_valid(permit) and not Path("results/run/maze").exists()


def test_a_folder_whose_locks_do_not_reach_a_node_is_refused():
    Path("run.pass").touch()  # with no lock beside it that this process can see

    with pytest.raises(UserError, match="locks"):
        locks.prove_shared(Path("run.pass").absolute(), "node")


def test_nodes_without_the_key_or_with_another_version_are_named(cluster, start):
    Path("sitecustomize.py").write_text("import vista_cli; vista_cli.__version__ = '0.0.0'", encoding="utf-8")
    with Gated() as api:
        (cluster.second.folder / ".env").unlink()
        err = finish(start(model=api.paid(), env={"PYTHONPATH": str(Path.cwd())}), 2).err

    assert re.search(r"Ray node second \(.*\): TEST_KEY is not set", err)
    assert re.search(r"Ray node head .*: it has vista .*, and this command has 0.0.0", err)
    assert not api.views and not list(Path("results").rglob("events.jsonl"))


def test_a_results_folder_that_is_not_shared_is_refused(cluster, start):
    # This path leads each process to its own working folder, as an unshared path does on each machine.
    err = finish(start("--out", "/proc/self/cwd/results"), 2).err

    assert err.count("it does not see /proc/self/cwd/results/run") == 2
    assert not list(Path("results").rglob("events.jsonl"))


def test_nodes_with_other_games_or_none_are_named(cluster, start):
    write_game("games", "walk")
    write_game(cluster.head.folder / "games", "walk", goal=2)

    err = finish(start(benchmark="arc-agi-3", assets="/proc/self/cwd/games"), 2).err

    assert re.search(r"Ray node head .*its copy of walk", err)
    assert re.search(r"Ray node second .*games is not a folder", err)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("127.0.0.1:9", "No Ray cluster answers"),
        ("local", "not a host:port"),
        ("ray://127.0.0.1:10001", "not a host:port"),
    ],
)
def test_a_wrong_address_gets_one_message(start, address, message):
    assert message in finish(start(env={"RAY_ADDRESS": address}), 2).err


def test_a_wrong_token_gets_one_message(start):
    assert "the same token" in finish(start(env={"RAY_AUTH_TOKEN": "0" * 64}), 2).err


def test_a_missing_extra_gets_one_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr("os.environ", {name: value for name, value in os.environ.items() if name not in QUIET})

    assert "needs the `ray` extra" in run(executor="ray", status=2).err
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] == "0"


def same_after_a_loss(cluster, start, kill, player=players.chaotic, **config):
    """Two episodes, one on each node. `kill` is given the second node's worker in the middle of a model call."""
    with Gated(player=player) as api:
        run("local", model=api.paid(), **config)
    with Gated(turn=3, player=player) as api:
        command = start(model=api.paid(), **config)
        api.wait_for(2, command)
        (victim,) = filter(cluster.second.writers, Path("results/run").iterdir())
        assert len(events(victim, "step")) == 4
        kill(*cluster.second.writers(victim))
        api.release.set()
        err = finish(command).err

    assert results() == results("results/local")
    assert frames(victim) == frames(Path("results/local", victim.name))
    (lost,) = events(victim, "failure")
    assert lost["kind"] == "dropped" and lost["usd"] > 0
    assert "2 of 2 episodes done" in err and shown_usd(err) == pytest.approx(logged_usd(), abs=0.006)
    vista("score", "results/run", "--verify")


@needs_browser
def test_a_killed_worker_changes_no_score_on_a_browser_game(cluster, start):
    config = {"benchmark": "ai-gamestore", "assets": gamestore_assets(), "limits": {"actions": 6, "usd": None}}
    right = players.call("play", **decision("RIGHT"))

    same_after_a_loss(cluster, start, lambda worker: worker.kill(), lambda view: right, repeats=2, **config)

    assert all(episode["raw_score"] > 0 for episode in scores()["episodes"])


def test_a_lost_node_changes_no_score_on_grid_games(cluster, start):
    """Last in the file, as it leaves the next test a node to replace."""
    write_game("games", "walk", baselines=(9, 9, 9), goal=2)
    write_game("games", "hike", baselines=(9, 9, 9), goal=2)
    config = {"benchmark": "arc-agi-3", "assets": "games", "limits": {"actions": 40, "usd": None}}

    def player(view):
        return players.play("ACTION4") if view.status["turn"] < 2 else players.chaotic(view)

    same_after_a_loss(cluster, start, lambda worker: cluster.second.kill(), player, **config)

    assert scores()["score"] > 0
    stored = [path for path in (cluster.root / "ray").rglob("*") if path.is_file()]
    assert any("worker" in path.name for path in stored)
    assert not [path for path in stored if KEY.encode() in path.read_bytes()]
