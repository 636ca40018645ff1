from pathlib import Path
from typing import Annotated

import typer

from vista_cli.cli.common import finish
from vista_cli.errors import UserError
from vista_cli.terminal import count, tell


def export(
    episode: Annotated[
        Path, typer.Argument(metavar="PATH", help="An episode's folder; or, for --trajectories, a run's.")
    ],
    png: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the frames here, enlarged.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the frames as an animation.")] = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the actions for `replay` here, or to this .json file.")
    ] = None,
    trajectories: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each context here in chat form, with its images.")
    ] = None,
    turns: Annotated[str, typer.Option(metavar="FIRST:LAST", help="Only these turns: 10:20, 10:, :20 or 15.")] = ":",
    last_frames: Annotated[bool, typer.Option("--last-frames", help="Only the last frame of each turn.")] = False,
    scale: Annotated[
        int | None, typer.Option(min=1, max=64, show_default="as the player saw it", help="How much to enlarge.")
    ] = None,
    speed: Annotated[int, typer.Option(min=1, max=50, help="Turns a second in the GIF.")] = 4,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are already there.")] = False,
) -> None:
    """Write an episode as enlarged PNGs, a GIF or a trace to replay; or a run's conversations."""
    if trajectories:
        if png or gif or trace or turns != ":" or last_frames or scale:
            raise UserError("--trajectories writes whole contexts as the model saw them, and takes only --force.")
        export_conversations(episode, trajectories.expanduser(), force)
        return
    if not (png or gif or trace):
        raise UserError("Say what to write: --png DIR, --gif FILE, --trace DIR or --trajectories DIR.")
    from vista_cli.report.export import EpisodeExport

    png, gif, trace = (path and path.expanduser() for path in (png, gif, trace))
    chosen = EpisodeExport(episode, turns, last_frames, scale)
    trace = trace and chosen.trace_path(trace)
    chosen.check_free([*(chosen.png_paths(png) if png else ()), *filter(None, (gif, trace))], force)
    if png:
        chosen.write_pngs(png)
        print(png)
    if gif:
        chosen.write_gif(gif, speed)
        print(gif)
    if trace:
        chosen.write_trace(trace)
        print(trace)
        tell(chosen.how_to_replay(trace))


def export_conversations(results: Path, folder: Path, force: bool) -> None:
    from vista_cli.report.run_result import read_runs
    from vista_cli.report.trajectories import RECORDS, write_trajectories

    runs, problems = read_runs([results])
    written = write_trajectories([run.as_scored() for run in runs], folder, force)
    print(folder / RECORDS)
    tell(f"Wrote {count(written.contexts, 'context')} and {count(len(written.images), 'image')}.")
    for problem in (*problems, *written.left_out):
        tell(f"Left out: {problem}")
    finish([], complete=not (problems or written.left_out))
