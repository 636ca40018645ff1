from typing import Annotated

import typer

from vista_cli.cli.common import RESULTS, ConfigOption, OutOption, RedoOption, SetOption, finish
from vista_cli.terminal import tell


def mcp(
    config: ConfigOption = None,
    overrides: SetOption = None,
    out: OutOption = RESULTS,
    episode: Annotated[str | None, typer.Option(help="The episode to serve. Default: the first unfinished.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve HTTP on this loopback port (0: any), not stdio.")
    ] = None,
    redo: RedoOption = None,
) -> None:
    """Serve one episode's tools to an MCP client. The same command again continues it."""
    import asyncio

    from vista_cli.config.load import load_config
    from vista_cli.config.plan import make_plan
    from vista_cli.listening import address_of, listen, secret_path
    from vista_cli.results.log import read_summary
    from vista_cli.runner.mcp_server import serve_http, serve_stdio
    from vista_cli.runner.outside import open_session, played_outside

    plan = make_plan(played_outside(load_config(config, overrides or ())), out)
    listener = None if port is None else listen(port)
    path = f"{secret_path()}/mcp"

    async def serve() -> bool:
        async with open_session(plan, episode, redo or []) as session:
            where = address_of(listener, path) if listener else "standard input and output"
            tell(f"Serving {session.episode.spec.name} on {where}")
            await (serve_http(session, listener, path) if listener else serve_stdio(session))
        tell(f"Results are in {plan.folder}")
        return read_summary(session.episode.spec.folder) is not None

    finish([], complete=asyncio.run(serve()))
