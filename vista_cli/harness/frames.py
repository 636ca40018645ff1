"""What a tool is given: the episode's frames."""

from vista_cli.environments.frame import Frame
from vista_cli.harness.decoded_frames import DecodedFrames
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.history import History
from vista_cli.harness.legend import ColourLegend
from vista_cli.harness.notebook import Notebook
from vista_cli.harness.screen import Region, enlarge, shown_box, zoom

type Place = tuple[int, int]  # turn and frame


class Frames:
    """The episode's frames, read-only, as far as `agent.frames` lets the player reach.

    A turn or frame that is left out is the latest. Asking for one out of reach raises `Mistake`, whose message goes
    to the player.
    """

    def __init__(self, store: FrameStore) -> None:
        self._store = store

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
        return Frame.from_png(self._store.frame(*self.locate(turn, frame)).png)

    def zoom(self, region: Region, turn: int | None = None, frame: int | None = None) -> Frame:
        """A region, enlarged as `inspect` does it."""
        whole = self.get(turn, frame)
        return zoom(
            enlarge(whole, self.scale), shown_box(region, whole.size, self.scale), self._store.settings.zoom_size
        )


class Workbench(Frames):
    """The frames, and the rest of the harness that built-in tools work on, for one role."""

    def __init__(
        self, store: FrameStore, decoded: DecodedFrames, legend: ColourLegend, history: History, notebook: Notebook
    ) -> None:
        super().__init__(store)
        self.store, self.decoded, self.legend, self.history, self.notebook = store, decoded, legend, history, notebook
