"""Tools over the Model Context Protocol."""

import asyncio
import base64
import socket
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any, TextIO

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from vista_cli import __version__
from vista_cli.clients.base import HELD_SECONDS, SERVER, Content
from vista_cli.data import Json
from vista_cli.results.events import Part
from vista_cli.results.pictures import Pictures

# Without these, Claude Code swaps a text of over 50,000 characters for a file's path, and Codex may shrink an image.
WHOLE_TEXT = {"anthropic/maxResultSizeChars": 500_000}
WHOLE_IMAGE = {"codex/imageDetail": "original"}


@dataclass(frozen=True)
class Answer:
    blocks: Sequence[Content]
    error: bool = False


type Answering = Callable[[types.CallToolRequestParams], Awaitable[Answer]]


def make_server(tools: Sequence[Json], answer: Answering, instructions: str | None = None) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[as_tool(tool) for tool in tools])

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        given = await answer(request)
        # Anthropic's API refuses an error that holds an image, as a forfeited step's does.
        error = given.error and all(isinstance(block, str) for block in given.blocks)
        return types.CallToolResult(content=[as_content(block) for block in given.blocks], is_error=error)

    return Server(
        SERVER, version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def as_blocks(parts: Sequence[Part], pictures: Pictures) -> list[Content]:
    return [part if isinstance(part, str) else pictures.read(part.path) for part in parts]


def as_tool(tool: Json) -> types.Tool:
    return types.Tool(
        name=tool["name"], description=tool["description"], input_schema=tool["parameters"], _meta=WHOLE_TEXT
    )


def as_content(block: Content) -> types.ContentBlock:
    if isinstance(block, str):
        return types.TextContent(type="text", text=block)
    data = base64.b64encode(block).decode()
    return types.ImageContent(type="image", data=data, mime_type="image/png", _meta=WHOLE_IMAGE)


async def serve_stdio(server: Server[Any], stdout: TextIO, ready: Callable[[], None]) -> None:
    """Until the client closes the pipe."""
    with redirect_stdout(stdout):  # the SDK takes it for the protocol, and turns stray output to standard error
        async with stdio_server() as (reader, writer):
            ready()
            await server.run(reader, writer, server.create_initialization_options())


class HttpServer(uvicorn.Server):
    """Serves while it is entered. The SDK refuses a foreign Host or Origin, so a web page cannot play."""

    def __init__(self, server: Server[Any], listener: socket.socket, path: str) -> None:
        app = server.streamable_http_app(streamable_http_path=path, json_response=True, session_idle_timeout=None)
        # A call that is sent just as an idle connection is closed would be lost, so none is closed.
        config = uvicorn.Config(app, log_level="critical", timeout_keep_alive=HELD_SECONDS, timeout_graceful_shutdown=1)
        super().__init__(config)
        self._listener, self._left = listener, asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the command's

    async def main_loop(self) -> None:
        await self._left.wait()  # uvicorn's own wakes ten times a second

    async def __aenter__(self) -> None:
        self._serving = asyncio.create_task(self.serve([self._listener]))
        try:
            while not self.started:
                await asyncio.wait([self._serving], timeout=0.005)
                if self._serving.done():
                    raise OSError("the MCP server did not start") from self._serving.exception()
        except BaseException:
            self._left.set()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._left.set()
        await self._serving
