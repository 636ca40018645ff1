"""Running `vista` as a user does, and reading what it leaves."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import yaml

from vista_cli.cli import main

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def vista(*arguments, status=0):
    """Run the command in this process. `status` is the exit status to expect, or None for any."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with patch.object(sys, "argv", ["vista", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    assert status in (None, code), f"exit {code}\n{out.getvalue()}\n{err.getvalue()}"
    return Finished(code, out.getvalue(), err.getvalue())


def spawn(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **options)


def write_config(name="run", **config):
    path = Path(f"{name}.yaml")
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return path


def run(name="run", *arguments, status=0, **config):
    """Run a config in the working folder, into `results/<name>`."""
    return vista("run", "--config", write_config(name, **config), *arguments, status=status)


def replaying(folder="traces", **traces):
    """The `model` section that replays these lists of actions, by game."""
    Path(folder).mkdir(exist_ok=True)
    for game, actions in traces.items():
        Path(folder, f"{game}.json").write_text(json.dumps({"actions": actions}), encoding="utf-8")
    return {"provider": "replay", "traces": folder}


def scores(path="results/run"):
    """The entry of the one run or arm at `path`."""
    (entry,) = vista("score", path, "--format", "json", status=None).json["runs"]
    return entry


def events(episode, kind=None):
    lines = Path(episode, "events.jsonl").read_bytes().splitlines()
    return [event for event in map(json.loads, lines) if kind in (None, event["type"])]


def frames(episode):
    return {path.name: path.read_bytes() for path in sorted(Path(episode, "frames").iterdir())}


def cut(episode, lines, torn=b""):
    """Leave a log its first lines, as a crash would."""
    log = Path(episode, "events.jsonl")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:lines]) + torn)
