from pathlib import Path
from typing import Annotated

import typer

from vista_cli.cli.common import AtOption, Format, FormatOption, finish, finite, output_to_stderr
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
    at: AtOption = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="As --verify, and play every action again on the real games.")
    ] = False,
    assets: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The games for --replay. Default: those that a run downloads.")
    ] = None,
) -> None:
    """Score every run under the paths, from its logs."""
    from vista_cli.report.allowance import read_allowance
    from vista_cli.report.formats import format_scores
    from vista_cli.report.run_result import read_runs
    from vista_cli.report.stopped_early import stopped_at

    if assets and not replay:
        raise UserError("--assets is only for --replay.")
    allowance, verify = None if at is None else read_allowance(at), verify or replay
    runs, problems = read_runs(paths, verify, split(games) if games else None)
    with output_to_stderr():
        if replay:
            from vista_cli.checks.replay import replayed

            runs = replayed(runs, assets and assets.expanduser().absolute())
        runs = [stopped_at(run, allowance).as_scored() for run in runs]
    print(format_scores(runs, format, problems), end="")
    failures = list(problems) if verify or minimum is not None else []
    if verify:
        failures += [f"{e.folder}: {e.cause}" for run in runs for e in run.episodes if e.damaged]
    for run in runs if minimum is not None else ():
        scored = run.score_so_far() if run.complete else None
        if scored is None:
            failures.append(f"{run.label} {'has no score' if run.complete else 'is incomplete'}.")
        elif minimum is not None and scored < minimum:
            failures.append(f"{run.label} scores {scored:.4f} in {run.scoring.metric}, below --min {minimum:g}.")
    finish(failures, complete=not problems and all(run.complete for run in runs))


def split(games: list[str]) -> list[str]:
    names = [name.strip() for given in games for name in given.split(",") if name.strip()]
    if not names:
        raise UserError("--games: name at least one, as in --games ls20,ft09.")
    return names
