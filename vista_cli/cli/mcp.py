from collections.abc import Callable
from typing import Annotated

import typer

from vista_cli.cli.common import RESULTS, ConfigOption, OutOption, RedoOption, SetOption, finish, output_to_stderr
from vista_cli.terminal import tell


def mcp(
    config: ConfigOption = None,
    overrides: SetOption = None,
    out: OutOption = RESULTS,
    episode: Annotated[
        str | None, typer.Option(help="The episode to serve. Default: the first unfinished that no other server has.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve HTTP on this loopback port (0: any), not stdio.")
    ] = None,
    redo: RedoOption = None,
) -> None:
    """Serve one episode's tools to an MCP client. The same command again continues it."""
    import asyncio
    import sys
    from functools import partial
    from socket import socket

    from vista_cli.clients.mcp_server import HttpServer, make_server, serve_stdio
    from vista_cli.clients.mcp_session import McpSession, greeting
    from vista_cli.config.env_file import load_keys
    from vista_cli.config.load import load_config
    from vista_cli.loopback import listen, secret_path, url_of
    from vista_cli.plan.episodes import make_plan
    from vista_cli.results.stored_episode import read_episode
    from vista_cli.runner.serving import FirstUse, open_session, played_outside

    load_keys()
    protocol = sys.stdout

    async def over_http(listener: socket) -> McpSession:
        path = f"{secret_path()}/mcp"
        async with open_session(plan, episode, redo or []) as session, HttpServer(session.server(), listener, path):
            await until_signalled(partial(tell, f"Serving {session.episode.spec.name} on {url_of(listener, path)}"))
        return session

    async def over_stdio() -> McpSession | None:
        async with FirstUse(plan, episode, redo or []) as first_use:
            offer = await first_use.offer()
            server = make_server(offer.tools, partial(first_use.answer, offer.tools), greeting(offer.instructions))
            await serve_stdio(server, protocol, partial(tell, f"Serving {offer.episode} on standard input and output"))
        return first_use.session

    with output_to_stderr():
        plan = make_plan(played_outside(load_config(config, overrides or ())), out)
        session = asyncio.run(over_stdio() if port is None else over_http(listen(port)))
    tell(f"Results are in {plan.folder}")
    finish([], complete=session is not None and read_episode(session.episode.spec.folder).summary is not None)


async def until_signalled(ready: Callable[[], None]) -> None:
    import asyncio
    import signal

    loop, signalled = asyncio.get_running_loop(), asyncio.Event()

    def handler(*_: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(signalled.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
    ready()
    await signalled.wait()
