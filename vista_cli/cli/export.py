from pathlib import Path
from typing import Annotated

import typer

from vista_cli.errors import UserError
from vista_cli.terminal import tell


def export(
    episode: Annotated[Path, typer.Argument(help="An episode's folder.")],
    png: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the frames here, enlarged.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the frames as an animation.")] = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the actions for `replay` here, or to this .json file.")
    ] = None,
    turns: Annotated[str, typer.Option(metavar="FIRST:LAST", help="Only these turns: 10:20, 10:, :20 or 15.")] = ":",
    last_frames: Annotated[bool, typer.Option("--last-frames", help="Only the last frame of each turn.")] = False,
    scale: Annotated[
        int | None, typer.Option(min=1, max=64, show_default="as the player saw it", help="How much to enlarge.")
    ] = None,
    speed: Annotated[int, typer.Option(min=1, max=50, help="Turns a second in the GIF.")] = 4,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are already there.")] = False,
) -> None:
    """Write an episode as enlarged PNGs, a GIF, or a trace to replay."""
    if not (png or gif or trace):
        raise UserError("Say what to write: --png DIR, --gif FILE or --trace DIR.")
    from vista_cli.report.exports.recording import Recording

    png, gif, trace = (path and path.expanduser() for path in (png, gif, trace))
    recording = Recording(episode, turns, last_frames, scale)
    trace = trace and recording.trace_path(trace)
    recording.check_free([*(recording.png_paths(png) if png else ()), *filter(None, (gif, trace))], force)
    if png:
        recording.write_pngs(png)
        print(png)
    if gif:
        recording.write_gif(gif, speed)
        print(gif)
    if trace:
        recording.write_trace(trace)
        print(trace)
        tell(recording.how_to_replay(trace))
