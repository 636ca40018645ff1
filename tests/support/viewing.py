"""For the viewer's and the exports' tests: a running `vista view`, and a small game for two."""

import http.client
import json
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import numpy as np

from tests.support.commands import spawn
from vista_cli.environments import registry
from vista_cli.environments.base import Arguments, Benchmark, Catalog, Game, Observation, Outcome, Role, Task
from vista_cli.environments.frame import Frame


@contextmanager
def served(path, *options):
    """The address of `vista view` on `path`."""
    with spawn("view", path, "--no-open", *options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def get(address, path, **headers):
    """The response to a path that is sent exactly as given, with its body as `data`."""
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", urlsplit(address).path.rstrip("/") + path, headers=headers)
    response = connection.getresponse()
    response.data = response.read()
    connection.close()
    return response


def unwrapped(script):
    return json.loads(script.removeprefix(b"receive(").removesuffix(b");\n"))


def edit_log(episode, change):
    """Rewrite a log, with `change` let loose on the list of its events."""
    log = Path(episode, "events.jsonl")
    found = [json.loads(line) for line in log.read_bytes().splitlines()]
    change(found)
    log.write_text("".join(json.dumps(event) + "\n" for event in found), encoding="utf-8")


class Paint(Arguments):
    action: Literal["click"] = "click"
    x: int = 0
    y: int = 0


class Canvas(Game):
    """Two players paint in turn, in more colours than a GIF has. An invalid action costs the turn."""

    roles = tuple(Role(briefing="Paint.", action=Paint, controls="Click.", name=name) for name in ("one", "two"))

    async def start(self):
        self.pixels, self.turn = np.zeros((90, 160, 3), np.uint8), 0
        self.pixels[..., 0], self.pixels[..., 1] = np.arange(160), np.arange(90)[:, None]
        return Observation(frames=[Frame.from_rgb(self.pixels.copy())])

    async def step(self, action):
        self.pixels[action.y : action.y + 8, action.x : action.x + 8] = 255
        return await self.forfeit()

    async def forfeit(self):
        self.turn += 1
        self.pixels[-4:, : 10 * self.turn] = (0, 0, 255)
        frames = [Frame.from_rgb(self.pixels.copy())]
        return Observation(frames=frames, next_role=self.turn % 2, end="won" if self.turn == 4 else None)


class Duet(Benchmark):
    name = "duet"

    def catalog(self, assets, games):
        return Catalog([Task(id="canvas", game="canvas", version="0123abcd+1")], 1)

    def game(self, task, options, shared):
        return Canvas()

    def outcome(self, task, turns):
        return Outcome(10.0 * len(turns))


def add_duet(monkeypatch):
    monkeypatch.setitem(registry.BUILT_IN, "duet", f"{__name__}:Duet")
