"""The image files of an episode's folder. Someone else may have made them, so no link or path may lead outside it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from vista_cli.files import digest
from vista_cli.results.events import Picture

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


def frame_path(turn: int, frame: int) -> str:
    return f"frames/{turn:06}-{frame:03}.png"


class Pictures:
    """`frames/` holds every frame as the game drew it, and `images/` what the player was shown, once by hash.

    Files are written before the event that names them, so a half-written one is never in the log.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._prefix = f"{folder}{os.sep}"  # joining Paths would cost more than writing a small frame

    def create(self) -> None:
        for name in ("frames", "images"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)

    def read(self, path: str) -> bytes:
        with open(self._prefix + path, "rb") as file:
            return file.read()

    def write(self, path: str, png: bytes) -> None:
        with open(self._prefix + path, "wb") as file:
            file.write(png)

    def intact(self, path: str, expected: str) -> bool:
        try:
            return digest(self.read(path)) == expected
        except OSError:
            return False

    def keep(self, png: bytes, size: tuple[int, int]) -> Picture:
        name = digest(png)
        path = f"images/{name}.png"
        if not self.intact(path, name):
            self.write(path, png)
        return Picture(path=path, digest=name, width=size[0], height=size[1], bytes=len(png))

    def drop_frames(self, turn: int, first: int) -> None:
        """Remove a turn's frames from `first` on: a crash can leave some that the log never got."""
        while os.path.exists(path := self._prefix + frame_path(turn, first)):
            os.remove(path)
            first += 1
