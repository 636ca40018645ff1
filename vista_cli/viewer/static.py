"""The site as a folder, for any static host or for opening from disk."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from vista_cli.errors import UserError
from vista_cli.results.pictures import PNG, confined
from vista_cli.terminal import count
from vista_cli.viewer.curves import Curves
from vista_cli.viewer.excerpts import read_excerpt
from vista_cli.viewer.overview import Overview
from vista_cli.viewer.site import INDEX, as_script, page_files

OWN = ("data", "page", INDEX)
PICTURE_FOLDERS = ("frames", "images")
MAX_BASELINES = 24  # each is compared with every other run ahead of time
MARK = "vista-export.txt"
MARK_TEXT = "Made by `vista view --export`. Exporting here again replaces index.html, page/ and data/, and no more.\n"


def export_site(overview: Overview, target: Path) -> list[str]:
    """Write the site, and give a warning for each episode that is not all there."""
    if target.exists() and not (target / MARK).is_file() and any(target.iterdir()):
        raise UserError(f"--export: {target} is not empty, and is not an earlier export. Name a new folder.")
    if any(folder.is_relative_to(target.resolve() / own) for folder in overview.folders.values() for own in OWN):
        raise UserError(f"--export: the results are inside the export at {target}. Move them, or name a new folder.")
    target.mkdir(parents=True, exist_ok=True)
    if not (target / MARK).exists():
        (target / MARK).write_text(MARK_TEXT, encoding="utf-8")
    # An earlier export stands until the new one is whole.
    with tempfile.TemporaryDirectory(dir=target, prefix=".draft-") as scratch:
        draft = Path(scratch)
        warnings = write_site(overview, draft)
        for name in OWN:
            if os.path.lexists(target / name):
                (target / name).rename(draft / f"old-{name}")
            (draft / name).rename(target / name)
    return warnings


def write_site(overview: Overview, folder: Path) -> list[str]:
    for name in ("page", "data"):
        (folder / name).mkdir()
    for name, path in page_files().items():
        shutil.copyfile(path, folder / name)
    baselines = list(overview.runs)[:MAX_BASELINES] if len(overview.runs) > 1 else []
    (folder / "data" / "overview.js").write_bytes(as_script(overview.data | {"baselines": baselines}))
    (folder / "data" / "curves.js").write_bytes(as_script(Curves().of(overview.runs)))
    for key in baselines:
        (folder / "data" / f"against-{key}.js").write_bytes(as_script(overview.against(key)))
    faults = ((episode, write_episode(episode, folder / "data" / key)) for key, episode in overview.folders.items())
    return [f"{episode}: {fault}" for episode, found in faults for fault in found]


def write_episode(episode: Path, folder: Path) -> list[str]:
    for name in PICTURE_FOLDERS:
        (folder / name).mkdir(parents=True)
    offset, more, names = 0, True, set[str]()
    while more:
        excerpt = read_excerpt(episode, offset)
        (folder / f"{offset}.js").write_bytes(as_script(excerpt.data()))
        names.update(excerpt.pictures.values())
        offset, more = excerpt.next, excerpt.more
    missing = len(names) - sum(copy_picture(episode, folder, name) for name in names & plain_files(episode))
    faults = [f"damaged: {excerpt.damage}"] if excerpt.damage else []
    if missing:
        faults.append(f"left out {count(missing, 'picture')}: missing, linked or not PNG")
    return faults


def plain_files(episode: Path) -> set[str]:
    """The pictures' names, without links or pipes. Resolving each path by itself would cost more than copying it."""
    names = set[str]()
    for name in PICTURE_FOLDERS:
        if confined(episode / name, episode):
            with suppress(OSError), os.scandir(episode / name) as entries:
                names.update(f"{name}/{entry.name}" for entry in entries if entry.is_file(follow_symlinks=False))
    return names


def copy_picture(episode: Path, folder: Path, name: str) -> bool:
    """Whether it could be read, and was a PNG."""
    try:
        with open(f"{episode}/{name}", "rb", buffering=0) as source:
            if source.read(len(PNG)) != PNG:
                return False
            png = PNG + source.read()
    except OSError:
        return False
    with open(f"{folder}/{name}", "wb") as copy:
        copy.write(png)
    return True
