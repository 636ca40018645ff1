"""A run's progress on standard error: a live table on a terminal, plain lines elsewhere."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from rich.console import Console
from rich.live import Live

from vista_cli.cli.progress_view import ProgressView
from vista_cli.cli.scoreboard import Scoreboard
from vista_cli.runner.control import Progress
from vista_cli.runner.run import OpenRun
from vista_cli.terminal import one_line

REFRESH_SECONDS = 0.25
LINE_SECONDS = 30


@asynccontextmanager
async def display(run: OpenRun) -> AsyncIterator[None]:
    control = run.runtime.control
    view = ProgressView(control, Scoreboard(run.plan, run.stored))
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    warned = 0

    def changed(progress: Progress) -> None:
        routine = progress.state == "running" and not progress.note
        stopped_with_the_run = control.halt is not None and progress.note == control.halt.cause  # which is printed once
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
                live.update(view.table(console.width, console.height), refresh=True)
            elif time.monotonic() - printed >= LINE_SECONDS:
                printed = time.monotonic()
                console.print("\n".join(view.lines()))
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
            console.print(view.overall())
