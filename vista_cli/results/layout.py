"""The layout of a run's folder: its record, its episodes and their earlier attempts."""

import os
from collections.abc import Iterator
from pathlib import Path

from vista_cli.results.events import NoteName
from vista_cli.results.log import LOG

RECORD = "run.json"
REDONE = "_redone"


def episode_name(task: str, repeat: int) -> str:
    return f"{task}.r{repeat}" if repeat else task


def note_path(episode: Path, role: int, name: NoteName) -> Path:
    return (episode / f"role-{role + 1}" if role else episode) / f"{name.upper()}.md"


def earlier_attempts(episode: Path) -> list[Path]:
    shelf = episode.parent / REDONE / episode.name
    return sorted(path for path in shelf.iterdir() if path.is_dir()) if os.path.isdir(shelf) else []


def shelve(episode: Path) -> Path:
    """Move an episode aside, whole, so that it starts again. Gives its new place."""
    number = max((int(path.name) for path in earlier_attempts(episode) if path.name.isdigit()), default=0) + 1
    shelf = episode.parent / REDONE / episode.name / f"{number:03}"
    shelf.parent.mkdir(parents=True, exist_ok=True)
    if episode.is_symlink():  # a relative link would break if it moved
        shelf.symlink_to(episode.resolve(), target_is_directory=True)
        episode.unlink()
    else:
        if (episode / LOG).is_symlink():
            log = (episode / LOG).resolve()
            (episode / LOG).unlink()
            (episode / LOG).symlink_to(log)
        episode.rename(shelf)
    return shelf


def broken_link(folder: Path) -> str | None:
    """Why the folder cannot be read, if it or its log has been moved to somewhere that is now missing."""
    for path in (os.fspath(folder), os.path.join(folder, LOG)):
        if not os.path.exists(path) and os.path.islink(path):
            return f"{path} is a link to {os.readlink(path)}, which is missing"
    return None


def walk(root: Path, follow_links: bool = True, into_runs: bool = True) -> Iterator[Path]:
    """Every run and episode folder at or under `root`, once, parents first, without listing any episode's frames.

    A broken link is given too, since it may have been either. Without `into_runs`, a run's own episodes and their
    earlier attempts are left out.
    """
    seen = set()

    def visit(folder: str, in_a_run: bool) -> Iterator[Path]:
        is_episode = os.path.isfile(os.path.join(folder, LOG))  # as strings, since a run may have thousands
        is_broken = not is_episode and broken_link(Path(folder))
        if in_a_run and not into_runs and (is_episode or is_broken):
            return
        if is_broken:
            yield Path(folder)
            return
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        is_run = not is_episode and os.path.isfile(os.path.join(folder, RECORD))
        if is_episode or is_run:
            yield Path(folder)
        for name in () if is_episode else subfolders(Path(folder), follow_links):
            if into_runs or name != REDONE:
                yield from visit(os.path.join(folder, name), is_run)

    return visit(os.fspath(root), in_a_run=False)


def subfolders(folder: Path, follow_links: bool) -> list[str]:
    """Real folders come before links, so that one reached both ways goes by its own name."""
    folders, links = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif follow_links and entry.is_symlink():
                leads_back_up = folder.resolve().is_relative_to(os.path.realpath(entry))
                if not leads_back_up and not os.path.isfile(entry):
                    links.append(entry.name)
    return sorted(folders) + sorted(links)


def results_folder(path: Path) -> Path:
    """The folder that the user means, who may have named a file in it."""
    path = path.expanduser()
    return (path.parent if path.is_file() else path).resolve()
