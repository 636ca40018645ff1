"""The `vista` command. Each module here parses, calls and prints, and imports its work only when it runs."""

import sys
from typing import Annotated

import typer

from vista_cli import __version__
from vista_cli.cli import check, compare, export, fetch, mcp, prompt, run, schema, score, submit, view
from vista_cli.cli.common import BAD_INPUT, INTERRUPTED
from vista_cli.errors import UserError
from vista_cli.terminal import forgiving, tell

# Plain help starts faster than Rich's, and plain tracebacks show no local variables, such as a key.
app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    score.score,
    compare.compare,
    view.view,
    export.export,
    check.check,
    prompt.prompt,
    fetch.fetch,
    submit.submit,
    mcp.mcp,
    schema.schema,
):
    app.command()(command)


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
    sys.stdout, sys.stderr = forgiving(sys.stdout, BrokenPipeError), forgiving(sys.stderr, OSError)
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
