"""Playing browser games step by step from plain test code, with one browser for a test module."""

import asyncio
from pathlib import Path

import pytest

from vista_cli.environments.base import Options
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared


class Seat:
    def __init__(self, run, game):
        self.run, self.game = run, game
        self.now = run(game.start())

    def play(self, *moves):
        for move in moves:
            self.now = self.run(self.game.step(self.game.roles[self.now.next_role].action.model_validate(move)))
        return self.now

    def read(self, expression):
        return self.run(self.game.tab.page.evaluate(expression))

    def pixel(self, x, y, frame=-1):
        return self.now.frames[frame].image.convert("RGB").getpixel((x, y))


class Lab:
    def __init__(self, runner):
        self.run, self.shared, self.games = runner.run, Shared(), []

    def seat(self, benchmark, assets, task=None, **options):
        benchmark = get_benchmark(benchmark)
        chosen = benchmark.catalog(Path(assets), task and [task]).tasks[0]
        self.games.append(benchmark.game(chosen, Options(assets=Path(assets), **options), self.shared))
        return Seat(self.run, self.games[-1])

    def clear(self):
        while self.games:
            self.run(self.games.pop().close())


@pytest.fixture(scope="module")
def module_lab():
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        lab = Lab(runner)
        yield lab
        runner.run(lab.shared.aclose())


@pytest.fixture
def lab(module_lab):
    yield module_lab
    module_lab.clear()
