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

    from vista_cli.clients.mcp_server import HttpServer, serve_stdio
    from vista_cli.config.env_file import load_keys
    from vista_cli.config.load import load_config
    from vista_cli.config.plan import make_plan
    from vista_cli.loopback import address_of, listen, secret_path
    from vista_cli.results.log import read_summary
    from vista_cli.runner.serving import open_session, played_outside

    load_keys()
    plan = make_plan(played_outside(load_config(config, overrides or ())), out)
    protocol = sys.stdout
    listener = None if port is None else listen(port)
    path = f"{secret_path()}/mcp"

    async def serve() -> bool:
        async with open_session(plan, episode, redo or []) as session:
            where = address_of(listener, path) if listener else "standard input and output"
            ready = partial(tell, f"Serving {session.episode.spec.name} on {where}")
            if listener:
                async with HttpServer(session.server(), listener, path):
                    await until_signalled(ready)
            else:
                await serve_stdio(session.server(), protocol, ready)
        tell(f"Results are in {plan.folder}")
        return read_summary(session.episode.spec.folder) is not None

    with output_to_stderr():
        complete = asyncio.run(serve())
    finish([], complete)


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
