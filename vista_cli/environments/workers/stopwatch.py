"""How long a worker has taken over a request, leaving out the time in which the machine did not run it."""

from contextlib import suppress

import psutil  # type: ignore[import-untyped]

TICK = 0.2  # seconds
IDLE_SHARE = 0.01  # of a core


class Stopwatch:
    """Counts processor time, and ticks that the process spends waiting of its own accord, as in a sleep or a deadlock.

    It never reads the wall clock, so neither a busy machine nor a suspended one adds to it.
    """

    def __init__(self, pid: int) -> None:
        self.seconds = 0.0
        self._pid = pid
        self._used: float | None = None

    def tick(self) -> None:
        """Call it once every TICK. The first call only takes a reading, so a quick request costs nothing to time."""
        with suppress(psutil.Error):  # it has just ended, which its owner is about to see
            process = psutil.Process(self._pid)
            times = process.cpu_times()
            before, self._used = self._used, times.user + times.system
            if before is None:
                return
            used = self._used - before
            if is_waiting(process.status(), used):
                self.seconds += max(used, TICK)
            else:
                self.seconds += used


def is_waiting(status: str, used: float) -> bool:
    if psutil.LINUX:
        return bool(status == psutil.STATUS_SLEEPING)
    # Other systems report a process that sleeps as running.
    return status != psutil.STATUS_STOPPED and used < IDLE_SHARE * TICK
