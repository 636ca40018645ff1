"""Time that stands still while the process is suspended, as by Ctrl-Z, a batch scheduler or a closed lid."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

BEAT_SECONDS = 0.2
LONGEST_GAP = 1.0  # between two beats of a process that is running


class AwakeClock:
    """A thread reads the system's clock at every beat, so a long gap between two readings is a suspension."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._last_read = self._suspended = 0.0

    def now(self) -> float:
        with self._lock:
            now = time.monotonic()
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._beat, daemon=True)
                self._thread.start()
            elif now - self._last_read > LONGEST_GAP:
                self._suspended += now - self._last_read
            self._last_read = now
            return now - self._suspended

    def _beat(self) -> None:
        pause = threading.Event()
        while not pause.wait(BEAT_SECONDS):
            self.now()


awake = AwakeClock().now


@asynccontextmanager
async def until(deadline: Callable[[], float]) -> AsyncIterator[None]:
    """Raise `TimeoutError` in the block once `awake()` passes the deadline, which may move later meanwhile."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def check() -> None:
        nonlocal timer
        left = deadline() - awake()
        if left > 0:
            timer = loop.call_later(left, check)
        else:
            limit.reschedule(loop.time())

    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(deadline() - awake(), check)
        try:
            yield
        finally:
            timer.cancel()
