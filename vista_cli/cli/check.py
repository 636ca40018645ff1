from typing import Annotated

import typer

from vista_cli.cli.common import FAILED, RESULTS, ConfigOption, SetOption, load_plan
from vista_cli.terminal import one_line


def check(
    config: ConfigOption = None,
    overrides: SetOption = None,
    live: Annotated[
        bool, typer.Option("--live", help="Also spend a few cents to prove the model's connection.")
    ] = False,
) -> None:
    """Check the config, the key and every planned task before any money is spent."""
    import asyncio

    from vista_cli.checks.preflight import check_plan

    plan = load_plan(config, overrides, RESULTS)

    async def report() -> int:
        failures = 0
        async for finding in check_plan(plan, live):
            print(one_line(f"{'ok  ' if finding.ok else 'FAIL'} {finding.subject}: {finding.detail}"), flush=True)
            failures += not finding.ok
        return failures

    failures = asyncio.run(report())
    print(f"{failures} failed." if failures else "All checks passed.")
    raise typer.Exit(FAILED if failures else 0)
