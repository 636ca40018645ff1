"""A run for a caller in Python, who may be in any thread, and may have an event loop running as a notebook does."""

import asyncio
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager

from vista_cli.plan.episodes import Plan
from vista_cli.runner.control import Control
from vista_cli.runner.run import OpenRun, interrupt, run_plan

POLL_SECONDS = 0.1


def run_in_thread(plan: Plan, redo: Sequence[str]) -> Control:
    """A KeyboardInterrupt stops the run as Ctrl-C stops the command, and is raised again once it has stopped."""
    outcome: Future[Control] = Future()
    interrupts = 0

    @asynccontextmanager
    async def passing_on_interrupts(run: OpenRun, work: asyncio.Task[None]) -> AsyncIterator[None]:
        async def poll() -> None:
            passed_on = 0
            while True:
                if passed_on < interrupts:
                    passed_on += 1
                    interrupt(run.runtime.control, work)
                await asyncio.sleep(POLL_SECONDS)

        polling = asyncio.create_task(poll())
        try:
            yield
        finally:
            polling.cancel()

    def play() -> None:
        try:
            outcome.set_result(asyncio.run(run_plan(plan, redo, passing_on_interrupts)).runtime.control)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=play, name="vista-run", daemon=True).start()
    while not outcome.done():
        try:
            wait([outcome], POLL_SECONDS)
        except KeyboardInterrupt:
            interrupts += 1
    if interrupts:
        raise KeyboardInterrupt
    return outcome.result()
