"""A run's progress on standard error: a live table on a terminal, plain lines elsewhere."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from rich.console import Console
from rich.live import Live

from vista_cli.checks.projection import Projection
from vista_cli.cli.progress_view import ProgressView
from vista_cli.cli.scoreboard import Scoreboard
from vista_cli.config.plan import Plan
from vista_cli.results.events import FINAL_ENDS
from vista_cli.runner.control import Control
from vista_cli.runner.progress import Progress
from vista_cli.terminal import one_line

REFRESH_SECONDS = 0.25
LINE_SECONDS = 30
PROJECTION_SHARE = 0.01  # of the time


class Forecast:
    """The projection, worked out seldom enough to cost the run nothing."""

    def __init__(self, plan: Plan, control: Control) -> None:
        self._projection, self._control = Projection(plan), control
        self._usd: float | None = None
        self._due = 0.0

    def usd(self) -> float | None:
        episodes = self._control.progress.values()
        played = sum(episode.usd for episode in episodes)
        if not played or all(episode.state in FINAL_ENDS for episode in episodes):
            return None
        if (began := time.monotonic()) >= self._due:
            elsewhere = max(0, self._control.budget.spent - played)  # on earlier attempts, or arms no longer planned
            self._usd = self._projection.usd(self._control.progress) + elsewhere
            self._due = began + (time.monotonic() - began) / PROJECTION_SHARE
        return self._usd


@asynccontextmanager
async def display(plan: Plan, control: Control) -> AsyncIterator[None]:
    view, forecast = ProgressView(control, Scoreboard(plan)), Forecast(plan, control)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    warned = 0

    def changed(progress: Progress) -> None:
        routine = progress.state == "running" and not progress.note
        stopped_with_the_run = control.halt is not None and progress.note == control.halt.cause
        if not routine and not stopped_with_the_run and (not console.is_terminal or progress.state == "error"):
            console.print(view.line(progress))

    def show_warnings() -> None:
        nonlocal warned
        for message in control.warnings[warned:]:
            console.print(f"Warning: {one_line(message)}", style="yellow")
        warned = len(control.warnings)

    async def refresh() -> None:
        printed = time.monotonic()
        while True:
            show_warnings()
            if console.is_terminal:
                live.update(view.table(forecast.usd(), console.width, console.height), refresh=True)
            elif time.monotonic() - printed >= LINE_SECONDS:
                printed = time.monotonic()
                console.print("\n".join(view.lines(forecast.usd())))
            await asyncio.sleep(REFRESH_SECONDS)

    control.on_change = changed
    with ExitStack() as stack:
        if console.is_terminal:
            stack.enter_context(live)
        task = asyncio.create_task(refresh())
        try:
            yield
        finally:
            task.cancel()
            stack.close()
            show_warnings()
            console.print(view.overall(forecast.usd()))
