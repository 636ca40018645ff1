"""Reading results that someone else may have made. Their links and paths must lead nowhere but to results."""

import os
import re
from pathlib import Path

PICTURE = re.compile(r"frames/[0-9]{6,9}-[0-9]{3,9}\.png|images/[0-9a-f]{8,64}\.png")
PNG = b"\x89PNG\r\n\x1a\n"
OUTSIDE = "it is a link, or lies outside the results folder"


def confined(path: Path, root: Path) -> bool:
    """Whether `path` is under `root`, which is resolved, by way of no link and no `..`."""
    real = Path(os.path.realpath(path))
    return real == path and real.is_relative_to(root)


def read_picture(episode: Path, name: str) -> bytes | None:
    """A frame or a shown image, by its name in the log. None if it is missing, or is anything else."""
    if not (PICTURE.fullmatch(name) and confined(path := episode / name, episode) and os.path.isfile(path)):
        return None
    with path.open("rb") as file:
        return PNG + file.read() if file.read(len(PNG)) == PNG else None
