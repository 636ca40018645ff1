from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vista_cli.cli.common import INCOMPLETE, INTERRUPTED, finish
from vista_cli.config.env_file import load_keys
from vista_cli.terminal import count, tell

if TYPE_CHECKING:
    from vista_cli.submit.submission import Submission


def submit(
    path: Annotated[Path, typer.Argument(metavar="RUN", help="A finished ARC-AGI-3 run, arm or episode.")],
    competition: Annotated[bool, typer.Option("--competition", help="Open the scorecard in competition mode.")] = False,
    repeat: Annotated[
        int | None, typer.Option(metavar="N", help="Which repeat to send, counted from 0. Default: the first.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The server. Default: ARC_BASE_URL, else the official one.")
    ] = None,
) -> None:
    """Replay an ARC-AGI-3 run onto an official scorecard, and check that the figures agree."""
    from vista_cli.report.run_result import read_one_run
    from vista_cli.submit.plays import Incomplete, read_plays
    from vista_cli.submit.submission import submit_run

    load_keys()
    run = read_one_run(path)
    try:
        plays = read_plays(run, repeat, competition)
    except Incomplete as error:
        tell(f"Error: {error}")
        raise typer.Exit(INCOMPLETE) from None
    submission = submit_run(run, plays, competition, base_url)
    print(f"{verdict(submission)}\n{submission.url}")
    tell(f"Recorded in {submission.path(run)}")
    if submission.status == "interrupted":
        raise typer.Exit(INTERRUPTED)
    finish(submission.problems)


def verdict(submission: "Submission") -> str:
    games = count(len(submission.games), "game")
    if submission.status not in ("agrees", "differs"):
        return f"Unchecked: broke off after {submission.replayed} of {games}. Submit again for a new scorecard."
    local = "no RHAE" if submission.local_score is None else f"{submission.local_score:.3f}"
    return (
        f"The scorecard gives {submission.server_score:.3f} over {count(len(submission.server_games), 'game')}, "
        f"and the run {local} over {games}. The figures {'agree' if submission.status == 'agrees' else 'differ'}."
    )
