"""Options, exit statuses and set-up that several commands share."""

import math
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vista_cli.config.env_file import load_keys
from vista_cli.terminal import tell

if TYPE_CHECKING:
    from vista_cli.plan.episodes import Plan

FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 1, 2, 3, 130
RESULTS = Path("results")


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"


ConfigOption = Annotated[
    Path | None, typer.Option("--config", "-c", help="A YAML file, or a shipped config's name. Default: the demo.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key. Can be repeated.")
]
OutOption = Annotated[Path, typer.Option("--out", help="The folder that holds runs.")]
RedoOption = Annotated[
    list[str] | None,
    typer.Option(metavar="EPISODE", help="Start an episode again, keeping the old attempt and its cost."),
]
AtOption = Annotated[
    str | None,
    typer.Option(metavar="actions=N", help="Score as if each episode had stopped here. Also calls=N or usd=X."),
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")]


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a number")
    return value


def load_plan(config: Path | None, overrides: Sequence[str] | None, out: Path) -> "Plan":
    from vista_cli.config.load import load_config
    from vista_cli.plan.episodes import make_plan

    load_keys()
    return make_plan(load_config(config, overrides or ()), out)


def output_to_stderr() -> AbstractContextManager[object]:
    """While the user's own code may run: what it prints is not a result."""
    return redirect_stdout(sys.stderr)


def finish(failures: Sequence[str], complete: bool = True) -> None:
    """Exit with the status that a gate's failures, or an incomplete run, call for."""
    for failure in failures:
        tell(f"Failed: {failure}")
    if failures or not complete:
        raise typer.Exit(FAILED if failures else INCOMPLETE)
