"""Ctrl-C, SIGTERM and a hang-up, while a run plays."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from vista_cli.runner.control import Control
from vista_cli.runner.run import GRACE_SECONDS, interrupt
from vista_cli.terminal import tell


@contextmanager
def interruptible(control: Control, work: asyncio.Task[None]) -> Iterator[None]:
    def stop() -> None:
        if not control.interrupted:
            tell(f"Stopping. Model calls in flight get {GRACE_SECONDS} s to finish; interrupt again to drop them.")
        interrupt(control, work)

    def handler(*_: object) -> None:
        work.get_loop().call_soon_threadsafe(stop)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
