"""The runner's side of one worker: its queue of requests, and the time limit on each."""

import asyncio
import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import psutil  # type: ignore[import-untyped]

from vista_cli.data import Json
from vista_cli.environments.workers import wire
from vista_cli.environments.workers.process import Process

TICK = 0.2  # seconds
IDLE_SHARE = 0.01  # of a core
HOUSEKEEPING_SECONDS = 60  # to start Python, or to forget a game
SLOW_SECONDS = 1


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


class TimedOut(Exception):
    """This request passed its time limit, and the worker was ended."""


class Crashed(Exception):
    """The worker ended during this request, or never started."""


class Displaced(Exception):
    """This request was never sent, because the worker has gone or another game holds it up."""


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    request: Json
    limit: float = HOUSEKEEPING_SECONDS
    patience: float = math.inf  # how long another job may take while this one waits
    reply: asyncio.Future[wire.Message] | None = None

    def fail(self, error: Exception) -> None:
        if self.reply and not self.reply.done():
            self.reply.set_exception(error)


class Worker(asyncio.Protocol):
    """One process, which holds some games and answers one request at a time."""

    def __init__(self, module: str) -> None:
        self.games: set[int] = set()
        self.slow = False  # whether one of its games has held it up
        self._process = Process(module)
        self._transport: asyncio.Transport | None = None
        self._received = bytearray()
        self._greeting = Job({})  # answered once the imports are done, so that they count against no game
        self._current: Job | None = self._greeting
        self._queue: deque[Job] = deque()
        self._stopwatch = Stopwatch(self._process.pid)
        self._ending = asyncio.Event()
        self.life = asyncio.create_task(self._live())

    @property
    def gone(self) -> bool:
        return self._ending.is_set()

    async def ask(self, game: int, request: Json, limit: float, patience: float) -> wire.Message:
        if self.gone:
            raise Displaced
        reply: asyncio.Future[wire.Message] = asyncio.get_running_loop().create_future()
        self._queue.append(Job({"game": game, "request": request}, limit, patience, reply))
        self._send_next()
        return await reply

    def forget(self, game: int) -> None:
        self.games.discard(game)
        if not self.games:
            self.slow = False
        self._queue.append(Job({"forget": game}))
        self._send_next()

    def end(self) -> None:
        self._ending.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._transport.write(wire.encode(wire.Message(self._greeting.request)))

    def connection_lost(self, exc: Exception | None) -> None:
        self.end()

    def data_received(self, data: bytes) -> None:
        self._received += data
        try:
            message = wire.take(self._received)
        except ValueError:
            self.end()
            return
        if message is None or self._current is None:
            return
        job, self._current = self._current, None
        if job.reply and not job.reply.done():
            job.reply.set_result(message)
        self._send_next()

    def _send_next(self) -> None:
        if self._transport and self._queue and self._current is None and not self.gone:
            self._current = self._queue.popleft()
            self._stopwatch = Stopwatch(self._process.pid)
            self._transport.write(wire.encode(wire.Message(self._current.request)))

    async def _live(self) -> None:
        try:
            await asyncio.get_running_loop().create_connection(lambda: self, sock=self._process.socket)
            while not self.gone:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._ending.wait(), TICK)
                self._watch()
        finally:
            self.end()
            if self._transport:
                self._transport.abort()
            self._fail_jobs(await asyncio.to_thread(self._process.end))

    def _watch(self) -> None:
        job = self._current
        if self._process.ended:  # the socket stays open if the game has forked
            self.end()
        if job is None or self.gone:
            return
        self._stopwatch.tick()
        seconds = self._stopwatch.seconds
        if seconds >= job.limit:
            job.fail(TimedOut())
            self.end()
        elif job.reply and job.reply.cancelled():
            self.end()
        elif seconds >= SLOW_SECONDS and job is not self._greeting:
            self.slow = True
            for waiting in [each for each in self._queue if seconds >= each.patience]:
                self._queue.remove(waiting)
                waiting.fail(Displaced())

    def _fail_jobs(self, how: str) -> None:
        if self._current:
            self._current.fail(Crashed(how))
        for job in self._queue:
            if self._current is self._greeting:  # the next worker would fare no better
                job.fail(Crashed(f"{how} before it could load any game"))
            else:
                job.fail(Displaced())
