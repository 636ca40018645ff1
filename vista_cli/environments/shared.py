"""What the episodes of one process share, such as a browser."""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, cast


class Shared(AsyncExitStack):
    """Each resource is opened on first use, and all are closed when the run ends."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[Hashable, Any] = {}
        self._lock = asyncio.Lock()

    async def get[T](self, key: Hashable, make: Callable[[], AbstractAsyncContextManager[T]]) -> T:
        async with self._lock:
            if key not in self._open:
                self._open[key] = await self.enter_async_context(make())
        return cast("T", self._open[key])
