from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vista_cli.cli.common import (
    INTERRUPTED,
    RESULTS,
    ConfigOption,
    OutOption,
    RedoOption,
    SetOption,
    finish,
    load_plan,
    output_to_stderr,
)
from vista_cli.errors import UserError
from vista_cli.stops import StopReason
from vista_cli.terminal import tell

if TYPE_CHECKING:
    import asyncio

    from vista_cli.runner.run import OpenRun


def run(
    file: Annotated[Path | None, typer.Argument(metavar="CONFIG", help="The same as --config.")] = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    out: OutOption = RESULTS,
    redo: RedoOption = None,
) -> None:
    """Play every episode of a config. The same command again continues it."""
    import asyncio

    from vista_cli.report.compare import compare
    from vista_cli.report.formats import format_comparison_briefly, format_scores
    from vista_cli.report.run_result import read_run
    from vista_cli.runner.run import run_plan

    if file and config:
        raise UserError(f"Give one config, and not both {file} and --config {config}.")
    with output_to_stderr():
        plan = load_plan(file or config, overrides, out)
        played = asyncio.run(run_plan(plan, redo or (), at_the_terminal))
    halt = played.runtime.control.halt
    runs = [read_run(plan.arm_folder(arm), playing=played.stored) for arm in plan.arms]
    print(format_scores([each.as_scored() for each in runs], "table"), end="")
    for other in runs[1:]:
        print("\n" + format_comparison_briefly(compare(runs[0], other)), end="")
    complete = all(each.complete for each in runs)
    if halt and not complete:
        tell(f"Stopped: {halt.cause}")
    then = "Then run" if halt and halt.reason is StopReason.CAP else "Run"
    again = f". {then} the same command again{', without --redo,' if redo else ''} to continue."
    tell(f"Results are in {plan.folder}{'' if complete else again}")
    if halt and halt.end == "interrupted" and not complete:
        raise typer.Exit(INTERRUPTED)
    finish([], complete)


@asynccontextmanager
async def at_the_terminal(run: "OpenRun", work: "asyncio.Task[None]") -> AsyncIterator[None]:
    from vista_cli.cli.display import display
    from vista_cli.cli.signals import interruptible
    from vista_cli.stops import FINAL_ENDS

    control = run.runtime.control
    if all(progress.state in FINAL_ENDS for progress in control.progress.values()):
        tell("This run is already finished, so nothing is played. For a new one, use --set name=...")
    async with display(run):
        with interruptible(control, work):
            yield
