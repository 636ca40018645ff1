"""A session's tools over the Model Context Protocol."""

import base64
import signal
import socket
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any, TextIO

from mcp import types
from mcp.server.lowlevel import Server

from vista_cli import __version__
from vista_cli.clients.mcp_session import McpSession
from vista_cli.results.events import Part


def make_server(session: McpSession) -> Server[Any]:
    def content(part: Part) -> types.ContentBlock:
        if isinstance(part, str):
            return types.TextContent(type="text", text=part)
        png = session.episode.harness.pictures.read(part.path)
        return types.ImageContent(type="image", data=base64.b64encode(png).decode(), mime_type="image/png")

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool["name"], description=tool["description"], input_schema=tool["parameters"])
                for tool in session.tools
            ]
        )

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        result = await session.call(request.name, request.arguments or {})
        return types.CallToolResult(content=[content(part) for part in result.parts], is_error=result.error)

    instructions = f"{session.instructions}\n\nCall `observe` to see the game."
    return Server(
        "vista", version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


async def serve_stdio(session: McpSession, stdout: TextIO, ready: Callable[[], None]) -> None:
    """Until the client closes the pipe."""
    from mcp.server.stdio import stdio_server

    server = make_server(session)
    with redirect_stdout(stdout):  # the SDK takes it for the protocol, and turns stray output to standard error
        async with stdio_server() as (reader, writer):
            ready()
            await server.run(reader, writer, server.create_initialization_options())


async def serve_http(session: McpSession, listener: socket.socket, path: str, ready: Callable[[], None]) -> None:
    """Until a signal. The SDK refuses a foreign Host or Origin, so a web page cannot play."""
    import uvicorn

    class Announcing(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            ready()

    server = make_server(session)
    app = server.streamable_http_app(streamable_http_path=path, json_response=True, session_idle_timeout=None)
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again as it leaves
        signal.signal(number, lambda *_: None)
    await Announcing(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1)).serve([listener])
