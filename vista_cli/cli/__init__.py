"""The `vista` command. Each module here parses, calls and prints, and imports its work only when it runs."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from vista_cli import __version__
from vista_cli.cli import check, compare, export, listing, mcp, prompt, run, score, submit, view
from vista_cli.cli.common import BAD_INPUT, INTERRUPTED
from vista_cli.errors import UserError
from vista_cli.terminal import Redacting, forgiving, tell

# Plain help starts faster than Rich's, and plain tracebacks show no local variables, such as a key.
app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Each command, with the examples that its help ends on.
COMMANDS: dict[str, tuple[Callable[..., None], list[str]]] = {
    "run": (run.run, ["my.yaml", "arc-agi-3-opus --set games=ls20 --set limits.usd=20"]),
    "score": (score.score, ["results/demo --at actions=20", "theirs --replay", "results/full --games ls20,ft09"]),
    "compare": (compare.compare, ["results/idea/off results/idea/on", "results/full results/pilot --shared"]),
    "view": (view.view, ["results", "results/demo --export report"]),
    "export": (export.export, ["results/demo/maze --gif maze.gif --turns 10:20", "results/demo --trajectories data"]),
    "check": (check.check, ["--config my.yaml --live"]),
    "prompt": (prompt.prompt, ["--config my.yaml"]),
    "list": (listing.listing, ["configs", "presets", "games arc-agi-3"]),
    "fetch": (listing.fetch, ["arc-agi-3"]),
    "submit": (submit.submit, ["results/arc-agi-3-opus"]),
    "mcp": (mcp.mcp, ["--config my.yaml --episode ls20"]),
    "schema": (listing.schema, ["> vista.schema.json"]),
}
for name, (command, examples) in COMMANDS.items():
    lines = [f"  vista {name} {example}" for example in examples]
    app.command(name, epilog="\n".join(["\b", "Example:", *lines]))(command)  # \b keeps the lines apart


def show_version(asked: bool) -> None:
    if asked:
        print(f"vista {__version__}")
        raise typer.Exit


@app.callback()
def vista(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Run a vision-language model through the VISTA harness on game benchmarks, and score it."""


def main() -> None:
    sys.stdout, sys.stderr = forgiving(sys.stdout, BrokenPipeError), Redacting(forgiving(sys.stderr, OSError))
    try:
        app(prog_name="vista")
    except UserError as error:
        tell(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        tell(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
