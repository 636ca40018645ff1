"""The workers of one run, and each game's place among them, kept through whatever the games beside it do."""

import asyncio
import math
from itertools import count
from typing import Self

from vista_cli.data import Json
from vista_cli.environments.workers.wire import Message
from vista_cli.environments.workers.worker import SLOW_SECONDS, Displaced, Worker
from vista_cli.terminal import tell

# A worker takes about 60 MB. Up to this many games at once each have their own, and any more share them.
USUAL_WORKERS = 8
MOST_WORKERS = 12  # with those that stand in for workers that slow games hold up


class Pool:
    """Starts workers as they are needed, uses them again, and ends them all when it closes."""

    def __init__(self, module: str) -> None:
        """`module` is the workers' program, which calls `serve`."""
        self.numbers = count()  # for games
        self._module = module
        self._workers: list[Worker] = []
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        for worker in self._workers:
            worker.end()
        await asyncio.gather(*(worker.life for worker in self._workers))

    def choose(self) -> Worker:
        """An empty worker, else a new one, else the least crowded. It is a slow one only if there is no other."""
        if self._closed:
            raise RuntimeError("the workers have been closed")
        self._workers = [worker for worker in self._workers if not worker.life.done()]
        live = [worker for worker in self._workers if not worker.gone]
        quick = [worker for worker in live if not worker.slow]
        room = len(quick) < USUAL_WORKERS and len(live) < MOST_WORKERS
        if room and all(worker.games for worker in quick):
            self._workers.append(Worker(self._module))
            return self._workers[-1]
        return min(quick or live, key=lambda worker: len(worker.games))


class Raised(Exception):
    """The game's code raised an exception. Its worker lives on."""

    def __init__(self, cause: str, place: str, verdict: bool) -> None:
        super().__init__(cause)
        self.place = place  # such as " (game.py, line 3)"
        self.verdict = verdict  # it is our own account of why the game cannot be played


class Unrepeatable(Exception):
    """The game lost its worker through no fault of its own, and plays differently in another."""


class PooledGame:
    """A game in a worker. If that worker ends or is held up, the game's requests are replayed in another."""

    def __init__(self, pool: Pool, limit: float, quiet: bool = False) -> None:
        """`limit` is the seconds that one request may take. What a `quiet` game prints is dropped."""
        self._pool, self._limit, self._quiet = pool, limit, quiet
        self._number = next(pool.numbers)
        self._worker = pool.choose()
        self._worker.games.add(self._number)
        self._history: list[tuple[Json, int]] = []  # each request, and the fingerprint of its answer
        self._patience: float = SLOW_SECONDS

    async def ask(self, request: Json) -> Message:
        """Raises `Raised`, `TimedOut`, `Crashed` or `Unrepeatable`, after which the game can only be closed."""
        while True:
            try:
                reply = await self._worker.ask(self._number, request, self._limit, self._patience)
                break
            except Displaced:
                await self._move()
        if reply.data["printed"] and not self._quiet:
            tell(reply.data["printed"].removesuffix("\n"))
        if "raised" in reply.data:
            raise Raised(*reply.data["raised"])
        self._history.append((request, fingerprint(reply)))
        self._patience += reply.data["seconds"]  # waiting is the better choice until it costs more than a replay
        return Message(reply.data["answer"], reply.blobs)

    def close(self) -> None:
        self._worker.forget(self._number)

    async def _move(self) -> None:
        """Try another worker. The game keeps its old place until it stands the same in the new one."""
        old, new = self._worker, self._pool.choose()
        if new is old or (new.slow and not old.gone):  # nowhere is better
            return
        new.games.add(self._number)
        spare = new
        try:
            if await self._replays_in(new):
                self._worker, spare = new, old
            elif old.gone:
                raise Unrepeatable
            else:
                self._patience = math.inf
        except Displaced:
            pass  # the caller comes back to try yet another
        finally:
            spare.forget(self._number)

    async def _replays_in(self, worker: Worker) -> bool:
        for request, expected in self._history:
            reply = await worker.ask(self._number, request, self._limit, self._patience)
            if fingerprint(reply) != expected:
                return False
        return True


def fingerprint(reply: Message) -> int:
    """Of the answer and its last blob. Earlier blobs may differ, as the frames of a random animation do."""
    return hash((repr(reply.data.get("answer")), *reply.blobs[-1:]))
