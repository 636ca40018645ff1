"""The workers of one run, and which of them a game goes to."""

import asyncio
from itertools import count
from typing import Self

from vista_cli.environments.workers.worker import Worker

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
