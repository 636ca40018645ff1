from pathlib import Path
from typing import Annotated

import typer

from vista_cli.cli.common import AtOption, Format, FormatOption, finish, finite


def compare(
    a: Annotated[Path, typer.Argument(help="The run or arm to compare against.")],
    b: Annotated[Path, typer.Argument(help="The run or arm to judge.")],
    format: FormatOption = Format.table,
    min_gain: Annotated[
        float | None,
        typer.Option(callback=finite, help="Fail unless the interval's lower end is this or more. It can be negative."),
    ] = None,
    shared: Annotated[
        bool, typer.Option("--shared", help="Compare the games that both have, as for a pilot against a full run.")
    ] = False,
    at: AtOption = None,
) -> None:
    """The paired difference, B minus A, with a 95% interval."""
    from vista_cli.report import compare as comparing
    from vista_cli.report.allowance import read_allowance
    from vista_cli.report.formats import format_comparison
    from vista_cli.report.run_result import read_one_run
    from vista_cli.report.stopped_early import stopped_at

    allowance = None if at is None else read_allowance(at)
    first, second = (stopped_at(read_one_run(path), allowance) for path in (a, b))
    comparison = comparing.compare(first, second, shared)
    print(format_comparison(comparison, format), end="")
    interval, failures = comparison.score.interval, []
    if min_gain is not None:
        if not comparison.complete:
            failures.append("an incomplete run passes no gate.")
        elif comparison.unfair:
            failures.append("a comparison that is not fair passes no gate. Branch again under another name.")
        elif interval is None:
            failures.append("there is no interval to hold against --min-gain: too few games, or no score.")
        elif interval[0] < min_gain:
            end = f"{interval[0]:+.4f} in {comparison.metric}"
            failures.append(f"the interval's lower end is {end}, below --min-gain {min_gain:g}.")
    finish(failures, comparison.complete)
