"""A Ray cluster that can reach nothing but loopback. Ray calls out when it starts, whatever it is told."""

import os
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

ADDRESS = "127.0.0.1:6379"  # every port is free in a new namespace
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

# Adds a node for each folder that it reads. Under the settings above, `ray start` would refuse a second node.
HOST = """
import os, sys
from ray.cluster_utils import Cluster

cluster = Cluster()
for line in sys.stdin:
    os.chdir(line.strip())
    head = {} if cluster.head_node else {"gcs_server_port": 6379, "include_dashboard": False}
    node = cluster.add_node(num_cpus=1, object_store_memory=80_000_000, node_name=os.path.basename(os.getcwd()), **head)
    print(node.all_processes["raylet"][0].process.pid, flush=True)
"""


def cannot_run(lack):
    """In CI, a test that skipped would pass for one that ran."""
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"this is tested only inside a network namespace, which needs {lack}")


@contextmanager
def loopback_only():
    """Move this thread, and the threads and processes that it starts, into a network namespace of its own."""
    if not hasattr(os, "unshare"):
        cannot_run("Linux")
    import fcntl

    with open("/proc/thread-self/ns/net", "rb") as outer:
        try:
            os.unshare(os.CLONE_NEWNET)
        except OSError as error:
            cannot_run(f"root ({error.strerror})")
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            assert [name for name, state in psutil.net_if_stats().items() if state.isup] == ["lo"]
            yield
        finally:
            os.setns(outer, os.CLONE_NEWNET)


def until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


@dataclass
class Node:
    folder: Path  # the working folder of its workers
    raylet: psutil.Process
    killed: bool = False

    def writers(self, episode):
        """The node's processes that have the episode's log open for writing."""
        log, found = str(Path(episode, "events.jsonl").resolve()), []
        for process in family(self.raylet):
            with suppress(psutil.Error):
                found += [process] * any(file.path == log and file.mode != "r" for file in process.open_files())
        return found

    def kill(self):
        kill_family(self.raylet)
        self.killed = True


def family(process):
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def kill_family(process):
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            member.kill()


class Cluster:
    """Two nodes of one CPU each. No node has a model's key in its environment."""

    def __init__(self, root, stack):
        self.root, self.nodes = root, []
        (root / "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")  # or Ray probes cloud metadata
        browsers = os.environ.get("PLAYWRIGHT_BROWSERS_PATH", str(Path.home() / ".cache" / "ms-playwright"))
        self.environment = os.environ | SETTINGS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.environment |= {"HOME": str(root), "RAY_TMPDIR": str(root), "PLAYWRIGHT_BROWSERS_PATH": browsers}
        keyless = {name: value for name, value in self.environment.items() if name != "TEST_KEY"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._host = stack.enter_context(subprocess.Popen([sys.executable, "-c", HOST], env=keyless, **pipes))
        stack.callback(kill_family, psutil.Process(self._host.pid))
        self.head, self.second = self.add("head"), self.add("second")

    def add(self, name):
        (self.root / name).mkdir(exist_ok=True)
        print(self.root / name, file=self._host.stdin, flush=True)
        self.nodes.append(Node(self.root / name, psutil.Process(int(self._host.stdout.readline()))))
        return self.nodes[-1]

    def writers(self, episode):
        return [process for node in self.nodes for process in node.writers(episode)]


@contextmanager
def two_nodes():
    # Not under pytest's folder, whose long path would not fit in the address of a Unix socket.
    with loopback_only(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root, ExitStack() as stack:
        yield Cluster(Path(root), stack)
