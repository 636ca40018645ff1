"""A client's process, which never outlives the run."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from pathlib import Path

from vista_cli.clients import guard
from vista_cli.clients.base import Client
from vista_cli.data import Json

LONGEST_LINE = 1 << 30  # a line can hold every image of a tool's answer
QUOTED_BYTES = 400


class ClientProcess:
    """Lines of JSON in and out. It has a session of its own, so Ctrl-C lets its call in flight finish."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="vista-client-"))  # which only this user can open
        self._client: Process | None = None
        self._guard: Process | None = None

    async def start(self, client: Client, system: str, address: str) -> None:
        folder = self._folder
        command = await asyncio.to_thread(client.command, folder, system, address)
        (folder / "empty").mkdir()
        with (folder / "stderr").open("wb") as errors:
            self._client = await asyncio.create_subprocess_exec(
                *command,
                cwd=folder / "empty",
                env=client.environment(folder),
                stdin=PIPE,
                stdout=PIPE,
                stderr=errors,
                limit=LONGEST_LINE,
                start_new_session=True,
            )
        # Until it has been given a message, a client ends by itself when its input closes.
        self._guard = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", guard.__file__, str(self._client.pid), str(folder)),
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )

    def send(self, message: Json) -> None:
        assert self._client and self._client.stdin
        if not self._client.stdin.is_closing():
            self._client.stdin.write(json.dumps(message).encode() + b"\n")

    async def events(self) -> AsyncIterator[Json]:
        assert self._client and self._client.stdout
        async for line in self._client.stdout:
            if line.startswith(b"{") and line.endswith(b"\n"):  # not a launcher's chatter, or a line torn by a kill
                yield json.loads(line)

    def last_words(self) -> str:
        try:
            with (self._folder / "stderr").open("rb") as errors:
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - QUOTED_BYTES))
                return " ".join(errors.read().decode(errors="replace").split())
        except OSError:
            return ""

    def stop(self) -> None:
        if self._guard and self._guard.stdin:
            self._guard.stdin.close()

    async def close(self) -> None:
        self.stop()
        if self._guard:
            await self._guard.wait()
        if self._client:
            if self._guard is None or self._guard.returncode:  # it never started, or was itself killed
                await asyncio.to_thread(guard.end_group, self._client.pid)
            await self._client.communicate(b"")
        shutil.rmtree(self._folder, ignore_errors=True)
