from pathlib import Path
from typing import Annotated

import typer

from vista_cli.cli.common import RESULTS
from vista_cli.terminal import tell


def view(
    path: Annotated[Path, typer.Argument(help="A results folder, a run, an arm or an episode.")] = RESULTS,
    export: Annotated[
        Path | None, typer.Option("--export", metavar="DIR", help="Write a static site here, and serve nothing.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, show_default="a free one", help="The loopback port.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the address, and open no browser.")] = False,
) -> None:
    """Show the scores and replay the episodes in a browser."""
    from vista_cli.results.layout import results_folder

    root = results_folder(path)
    if export:
        write(root, export.expanduser())
    else:
        show(root, port, browse=not no_open)


def write(root: Path, target: Path) -> None:
    from vista_cli.viewer.overview import Overview
    from vista_cli.viewer.site import INDEX
    from vista_cli.viewer.static import export_site

    overview = Overview(root)
    for warning in (*overview.data["problems"], *export_site(overview, target)):
        tell(f"Warning: {warning}")
    print(target / INDEX)


def show(root: Path, port: int, browse: bool) -> None:
    import threading
    import webbrowser

    from vista_cli.loopback import listen, url_of
    from vista_cli.viewer.server import LiveSite, serve

    with listen(port) as listener:
        site = LiveSite(root, listener.getsockname()[1])
        print(url_of(listener, f"{site.address.secret}/"), flush=True)
        tell(f"Showing {root}. Press Ctrl-C to stop.")
        if browse:  # in a thread, because a text browser returns only when it is closed
            threading.Thread(target=webbrowser.open, args=(url_of(listener, site.ticket),), daemon=True).start()
        serve(site, listener)
