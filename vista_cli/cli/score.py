from pathlib import Path
from typing import Annotated

import typer

from vista_cli.cli.common import Format, FormatOption, finish, finite
from vista_cli.errors import UserError


def score(
    paths: Annotated[list[Path], typer.Argument(help="Results folders, runs, arms or episodes.")],
    format: FormatOption = Format.table,
    minimum: Annotated[
        float | None, typer.Option("--min", callback=finite, help="Fail unless every run is complete and scores this.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Recompute from the whole logs, and check every frame.")
    ] = False,
    games: Annotated[
        list[str] | None, typer.Option(metavar="ID,ID", help="Score only these games or tasks. Can be repeated.")
    ] = None,
) -> None:
    """Score every run under the paths, from the logs alone."""
    from vista_cli.report.formats import format_scores
    from vista_cli.report.formats.scores import label
    from vista_cli.report.run_result import read_runs
    from vista_cli.report.scores import score_runs

    runs, problems = read_runs(paths, verify, split(games) if games else None)
    scores = score_runs(runs, problems)
    print(format_scores(scores, runs, format), end="")
    failures = list(problems) if verify or minimum is not None else []
    if verify:
        failures += [f"{e.folder}: {e.cause}" for run in runs for e in run.episodes if e.damaged]
    for run in scores["runs"] if minimum is not None else ():
        if run["score"] is None:
            failures.append(f"{label(run)} {'has no score' if run['complete'] else 'is incomplete'}.")
        elif run["score"] < minimum:
            failures.append(f"{label(run)} scores {run['score']:.4f} in {run['metric']}, below --min {minimum:g}.")
    finish(failures, complete=not problems and all(run.complete for run in runs))


def split(games: list[str]) -> list[str]:
    names = [name.strip() for given in games for name in given.split(",") if name.strip()]
    if not names:
        raise UserError("--games: name at least one, as in --games ls20,ft09.")
    return names
