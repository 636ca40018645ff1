"""For the viewer's and the exports' tests: a running `vista view`, and a small game for two."""

import base64
import http.client
import json
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect

from tests.support import players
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


def at(page, turn, frame=None, side=0):
    canvas = page.locator(".screen canvas").nth(side)
    expect(canvas).to_have_attribute("data-turn", str(turn))
    if frame is not None:
        expect(canvas).to_have_attribute("data-frame", str(frame))


def on_screen(page, side=0):
    url = page.locator(".screen canvas").nth(side).evaluate("canvas => canvas.toDataURL()")
    return players.picture(base64.b64decode(url.partition(",")[2]))


# The text that runs off the page, is cut off by a box that cannot be scrolled, or lies on other text in a chart.
UNREADABLE = """() => {
  const faults = [];
  const root = document.querySelector("dialog[open]") ?? document.body;
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (!node.data.trim() || node.parentElement.closest(".nearby, .action, .bands, option, title")) continue;
    if (!node.parentElement.checkVisibility()) continue;
    const range = document.createRange();
    range.selectNode(node);
    const box = range.getBoundingClientRect();
    for (let holder = node.parentElement; holder; holder = holder.parentElement) {
      const { overflowX } = getComputedStyle(holder);
      if (overflowX === "auto" && holder.matches(".scroll, .strip")) break;
      const edge = holder.getBoundingClientRect();
      const bounds = overflowX !== "visible" || holder.matches("html, .card, .stage, footer");
      if (bounds && (box.left < edge.left - 1 || box.right > edge.right + 1)) faults.push(`cut off: ${node.data}`);
    }
  }
  for (const chart of root.querySelectorAll("svg.chart")) {
    const labels = [...chart.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([one, a], index) => labels.slice(0, index).forEach(([other, b]) => {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (across > 1 && down > 1) faults.push(`overprinted: ${one}, ${other}`);
    }));
  }
  return faults;
}"""
FITTED = "[...document.querySelectorAll('svg.chart')].every((c) => c.viewBox.baseVal.width == c.parentNode.clientWidth)"


def unreadable(page):
    page.wait_for_function(f"() => {FITTED}")
    return page.evaluate(UNREADABLE)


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
