"""What a tool is given: the episode's frames, their pixels ready to search, and the symbol of each colour."""

import mmap
import string
import tempfile
from collections.abc import Iterable
from typing import IO

import numpy as np
from PIL import Image

from vista_cli.environments.frame import Colours, Frame
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.history import History
from vista_cli.harness.notebook import Notebook
from vista_cli.harness.screen import Box, Region, shown_box, zoom
from vista_cli.results.events import Event, Legend
from vista_cli.results.log import EventLog
from vista_cli.results.looks import Place

SYMBOLS = string.ascii_uppercase + string.ascii_lowercase + string.digits
SKIM = 16


class ColourLegend:
    """Follows the log, so that a continued episode keeps its symbols."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self.symbols: dict[int, str] = {}
        log.follow(self._apply)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Legend):
            self.symbols.update(zip(event.colours, SYMBOLS[len(self.symbols) :], strict=False))

    def add(self, colours: Iterable[int]) -> None:
        """Give each new colour a symbol, while there are any left."""
        new = [colour for colour in colours if colour not in self.symbols]
        new = new[: len(SYMBOLS) - len(self.symbols)]
        if new:
            self._log.append(Legend(colours=tuple(new)))


class DecodedFrames:
    """Each distinct frame's pixels, in a scratch file: decoding every PNG for every search would take seconds."""

    def __init__(self, store: FrameStore) -> None:
        self._store = store
        self._file: IO[bytes] | None = None
        self._places: dict[str, tuple[int, int, int]] = {}  # offset, width, height
        self._pixels: Colours = np.empty(0, np.uint32)
        self._size = self._turns = 0

    def catch_up(self) -> None:
        # Beside the episode, since the system's temporary folder may be held in memory.
        self._file = self._file or tempfile.TemporaryFile(dir=self._store.pictures.folder)  # noqa: SIM115
        for step in self._store.turns[self._turns :]:
            for index, key in enumerate(step.frames):
                if key not in self._places:
                    frame = self._store.frame(step.turn, index)
                    self._file.write(frame.colours.data)
                    self._places[key] = (self._size, *frame.size)
                    self._size += frame.colours.size
        self._turns = len(self._store.turns)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Colours:
        if self._file and len(self._pixels) < self._size:
            self._file.flush()
            self._pixels = np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.uint32)
        offset, width, height = self._places[key]
        return self._pixels[offset : offset + width * height].reshape(height, width)

    def crop(self, key: str, box: Box) -> Colours:
        return self[key][box[1] : box[3], box[0] : box[2]]

    def image(self, key: str, box: Box) -> Image.Image:
        pixels = np.ascontiguousarray(self.crop(key, box))
        return Image.frombytes("RGB", pixels.shape[::-1], pixels.data, "raw", "BGRX")

    def alike(self, one: str, other: str, box: Box) -> bool:
        if one == other:
            return True
        first, second = self.crop(one, box), self.crop(other, box)
        # A few rows tell most frames apart, and the rest are then never read.
        return np.array_equal(first[::SKIM], second[::SKIM]) and np.array_equal(first, second)

    def close(self) -> None:
        self._pixels = np.empty(0, np.uint32)
        if self._file:
            self._file.close()


class Frames:
    """The episode's frames, read-only, as far as `agent.frames` lets the player reach.

    A turn or frame that is left out is the latest. Asking for one out of reach raises `Mistake`, whose message goes
    to the player.
    """

    def __init__(self, store: FrameStore, viewed: list[Place] | None = None) -> None:
        """Each frame that is viewed is added to `viewed`."""
        self._store, self._viewed = store, [] if viewed is None else viewed

    @property
    def turn(self) -> int:
        """The latest turn. Turn 0 is the opening."""
        return len(self._store.turns) - 1

    @property
    def scale(self) -> int:
        """How many shown pixels a side one of the game's own takes. The player's coordinates are shown pixels."""
        return self._store.scale

    def locate(self, turn: int | None = None, frame: int | None = None) -> Place:
        """The numbers of the turn and the frame."""
        return self._store.locate(turn, frame)

    def count(self, turn: int | None = None) -> int:
        """How many frames the turn has."""
        return self.locate(turn)[1] + 1

    def get(self, turn: int | None = None, frame: int | None = None) -> Frame:
        """A copy of a frame, at the game's own size."""
        self._viewed.append(place := self.locate(turn, frame))
        return Frame.from_png(self._store.frame(*place).png)

    def zoom(self, region: Region, turn: int | None = None, frame: int | None = None) -> Frame:
        """A region, enlarged as `inspect` does it."""
        whole = self.get(turn, frame)
        box = shown_box(region, whole.size, self.scale)
        return zoom(self._store.enlarged(whole), box, self._store.settings.zoom_size)


class Workbench(Frames):
    """The frames, and the rest of the harness that built-in tools work on, for one call."""

    def __init__(
        self, store: FrameStore, decoded: DecodedFrames, legend: ColourLegend, history: History, notebook: Notebook
    ) -> None:
        self.viewed: list[Place] = []
        super().__init__(store, self.viewed)
        self.store, self.decoded, self.legend, self.history, self.notebook = store, decoded, legend, history, notebook

    def view(self, turn: int | None = None, frame: int | None = None) -> Place:
        """As `locate`, for a frame that the call's answer draws on."""
        self.viewed.append(place := self.locate(turn, frame))
        return place
