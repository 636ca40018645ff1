"""Reading results that someone else may have made. Their links and paths must lead nowhere but to results."""

import os
import re
from contextlib import suppress
from pathlib import Path

PICTURE = re.compile(r"frames/[0-9]{6,9}-[0-9]{3,9}\.png|images/[0-9a-f]{8,64}\.png")
PNG = b"\x89PNG\r\n\x1a\n"
OUTSIDE = "it is a link, or lies outside the results folder"


def confined(path: Path | str, root: Path) -> bool:
    """Whether `path` is under `root`, which is resolved, by way of no link and no `..`."""
    # As strings: comparing Paths would cost more than reading a small frame.
    given, real = os.path.normcase(path), os.path.normcase(os.path.realpath(path))
    return real == given and real.startswith(os.path.normcase(os.path.join(root, "")))


def read_picture(episode: Path, name: str) -> bytes | None:
    """A frame or a shown image, by its name in the log. None if it is missing, or is anything else."""
    if not (PICTURE.fullmatch(name) and confined(path := os.path.join(episode, name), episode)):
        return None
    with suppress(OSError):
        if os.path.isfile(path):  # opening a pipe would never return
            with open(path, "rb") as file:
                return PNG + file.read() if file.read(len(PNG)) == PNG else None
    return None
