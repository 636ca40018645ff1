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

    from vista_cli.clients.mcp_server import serve_http, serve_stdio
    from vista_cli.clients.mcp_session import open_session, played_outside
    from vista_cli.config.load import load_config
    from vista_cli.config.plan import make_plan
    from vista_cli.loopback import address_of, listen, secret_path
    from vista_cli.results.log import read_summary

    plan = make_plan(played_outside(load_config(config, overrides or ())), out)
    protocol = sys.stdout
    listener = None if port is None else listen(port)
    path = f"{secret_path()}/mcp"

    async def serve() -> bool:
        async with open_session(plan, episode, redo or []) as session:
            where = address_of(listener, path) if listener else "standard input and output"
            ready = partial(tell, f"Serving {session.episode.spec.name} on {where}")
            if listener:
                await serve_http(session, listener, path, ready)
            else:
                await serve_stdio(session, protocol, ready)
        tell(f"Results are in {plan.folder}")
        return read_summary(session.episode.spec.folder) is not None

    with output_to_stderr():
        complete = asyncio.run(serve())
    finish([], complete)
