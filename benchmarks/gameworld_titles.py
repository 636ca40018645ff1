"""Checks and times real GameWorld titles, past their menus.

uv run python benchmarks/gameworld_titles.py ASSETS [NUMBER...]

inputs   the frames differ from those of waiting for as long
repeats  three runs give the same frames, the last beside six busy processes
exact    so does a run on the real clock, which leaves out no drawing
times    milliseconds for a key held 0.2 s and a frame, of the processor and of the wall clock; here, and in plain
         Playwright on the browser's own clock
"""

import asyncio
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
import yaml

from vista_cli.environments.base import Options
from vista_cli.environments.browser.chromium import shared_chromium
from vista_cli.environments.browser.file_proxy import ORIGIN, FileProxy
from vista_cli.environments.gameworld.benchmark import GameWorld
from vista_cli.environments.shared import Shared

ROUTES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
STEPS, HOLD = 10, 0.2


def action_of(text):
    name, *numbers = text.split()
    if name.startswith("click"):
        return {"action": name, "x": int(numbers[0]), "y": int(numbers[1])}
    return ({"action": "wait"} if name == "wait" else {"action": "press_key", "key": name}) | {
        "duration": float(numbers[0])
    }


def processor_seconds():
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


async def timed(step, actions):
    processor, wall = processor_seconds(), time.perf_counter()
    for action in actions:
        await step(action)
    seconds = (processor_seconds() - processor, time.perf_counter() - wall)
    return [1000 * each / len(actions) for each in seconds]


@contextmanager
def busy_machine():
    with ExitStack() as stack:
        for _ in range(6):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        yield


class Title:
    def __init__(self, assets, number):
        self.assets, self.task = assets, GameWorld().catalog(assets, [f"{number}_01"]).tasks[0]
        self.menus, self.play = ([action_of(text) for text in ROUTES[number][part]] for part in ("menus", "play"))
        keys = [action | {"duration": HOLD} for action in self.play if "key" in action]
        self.steps = list(islice(cycle(keys), STEPS))

    def game(self, shared, clock="virtual"):
        return GameWorld().game(self.task, Options(assets=self.assets, actions=400, clock=clock), shared)

    async def frames(self, actions, clock="virtual"):
        async with Shared() as shared:
            game = self.game(shared, clock)
            turns = [await game.start()]
            turns += [await game.step(game.roles[0].action(**action)) for action in (*self.menus, *actions)]
            return [hash(frame.colours.tobytes()) for turn in turns for frame in turn.frames]

    async def our_times(self):
        async with Shared() as shared:
            game = self.game(shared)
            await game.start()
            await timed(lambda action: game.step(game.roles[0].action(**action)), self.menus + self.steps[:2])
            return await timed(lambda action: game.step(game.roles[0].action(**action)), self.steps)

    async def plain_times(self):
        async def step(action):
            if "key" in action:
                await page.keyboard.press(action["key"], delay=1000 * action["duration"])
            elif "x" in action:
                await page.mouse.click(action["x"], action["y"], delay=100)
            else:
                await asyncio.sleep(2 * action["duration"])  # since loading takes time here
            await page.screenshot(timeout=0)

        async with Shared() as shared:
            files = self.game(shared).files
            server = FileProxy(files.root)
            shared.callback(server.stop)
            browser = await (await shared_chromium(shared, None)).browser()
            viewport = dict(zip(("width", "height"), files.size, strict=True))
            page = await browser.new_page(viewport=viewport, proxy={"server": server.address, "bypass": "<-loopback>"})
            await page.goto(f"{ORIGIN}/{files.address}")
            await page.evaluate("gameAPI.init({})")
            await timed(step, [{"duration": 1.5}, *self.menus, *self.steps[:2]])
            return await timed(step, self.steps)

    async def row(self):
        first, second = await self.frames(self.play), await self.frames(self.play)
        with busy_machine():
            third = await self.frames(self.play)
        waited = await self.frames([{"action": "wait", "duration": each["duration"]} for each in self.play])
        checks = (first != waited, first == second == third, first == await self.frames(self.play, "real"))
        ours, plain = await self.our_times(), await self.plain_times()
        figures = [f"{one:,.0f} | {other:,.0f} | {other / one:.1f}x" for one, other in zip(ours, plain, strict=True)]
        return " | ".join([self.task.game, *("yes" if check else "NO" for check in checks), *figures])


if __name__ == "__main__":
    print("title | inputs | repeats | exact | processor | plain | ratio | wall | plain | ratio")
    for number in sys.argv[2:] or ROUTES:
        print(asyncio.run(Title(Path(sys.argv[1]).absolute(), number).row()), flush=True)
