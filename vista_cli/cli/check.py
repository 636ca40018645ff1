import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from vista_cli.cli.common import FAILED, RESULTS, ConfigOption, OutOption, SetOption, load_plan, output_to_stderr
from vista_cli.errors import UserError
from vista_cli.redaction import redact
from vista_cli.terminal import one_line

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from vista_cli.checks.probe import Finding
    from vista_cli.environments.base import Outcome


def check(
    config: ConfigOption = None,
    overrides: SetOption = None,
    out: OutOption = RESULTS,
    live: Annotated[
        bool, typer.Option("--live", help="Also spend a few cents to prove the model's connection.")
    ] = False,
    recognition: Annotated[
        bool, typer.Option("--recognition", help="Also spend a few cents to see which games the model already knows.")
    ] = False,
) -> None:
    """Check the config, the key and every planned task before any money is spent, and estimate the price."""
    import asyncio

    from vista_cli.checks.estimate import estimate_lines
    from vista_cli.checks.preflight import check_plan
    from vista_cli.checks.recognition import check_recognition
    from vista_cli.runner.folder import as_begun

    stdout = sys.stdout

    async def report(findings: "AsyncIterator[Finding]") -> int:
        failures = 0
        async for finding in findings:
            mark = "note" if finding.note else "ok  "
            line = f"{mark if finding.ok else 'FAIL'} {finding.subject}: {finding.detail}"
            print(one_line(redact(line)), file=stdout, flush=True)
            failures += not finding.ok
        return failures

    with output_to_stderr():
        plan = as_begun(load_plan(config, overrides, out))
        openings: dict[str, Outcome] = {}
        failures = asyncio.run(report(check_plan(plan, live, openings)))
        with suppress(UserError):  # a fault in the agent's parts is among the findings
            for line in estimate_lines(plan, openings):
                print(one_line(line), file=stdout)
        if recognition:
            failures += asyncio.run(report(check_recognition(plan)))
    print(f"{failures} failed. See each line that begins with FAIL." if failures else "All checks passed.")
    raise typer.Exit(FAILED if failures else 0)
