"""Every frame of an episode, kept on disk and fetched by turn."""

from collections import OrderedDict
from collections.abc import Sequence

from vista_cli.config.schema import AgentConfig
from vista_cli.environments.frame import Frame
from vista_cli.files import digest
from vista_cli.harness.arguments import Mistake
from vista_cli.harness.screen import Box, as_text, enlarge, evenly_spaced, padded, zoom
from vista_cli.results.events import Part, Picture, Step
from vista_cli.results.pictures import Pictures, frame_path

RECENT_PIXELS = 2_000_000
RECENT_PICTURES = 256


class FrameStore:
    """Writes each turn's frames, reads any back, and makes the pictures that the player is shown."""

    def __init__(self, pictures: Pictures, turns: Sequence[Step], settings: AgentConfig) -> None:
        self.pictures = pictures
        self.turns = turns
        self.settings = settings
        self.scale = settings.scale or 1
        self._recent: OrderedDict[str, Frame] = OrderedDict()
        self._shown: dict[str, Picture] = {}
        self._has_stored = False

    def add(self, frames: Sequence[Frame]) -> tuple[str, ...]:
        """Write the frames of the next turn, and give their digests."""
        turn = len(self.turns)
        for index, frame in enumerate(frames):
            self.pictures.write(frame_path(turn, index), frame.png)
        if not self._has_stored:  # only the turn that a crash cut short can have leftovers
            self.pictures.drop_frames(turn, len(frames))
            self._has_stored = True
        digests = tuple(digest(frame.png) for frame in frames)
        self._remember(digests[-1], frames[-1])
        return digests

    def frame(self, turn: int, index: int = -1) -> Frame:
        digests = self.turns[turn].frames
        if (frame := self._recent.get(digests[index])) is None:
            frame = Frame.from_png(self.pictures.read(frame_path(self.turns[turn].turn, index % len(digests))))
            self._remember(digests[index], frame)
        return frame

    def _remember(self, key: str, frame: Frame) -> None:
        self._recent[key] = frame
        self._recent.move_to_end(key)
        while len(self._recent) > max(2, min(16, RECENT_PIXELS // (frame.size[0] * frame.size[1]))):
            self._recent.popitem(last=False)

    def locate(self, turn: int | None, index: int | None) -> tuple[int, int]:
        """The turn and frame that the player means, if it may reach them."""
        if self.settings.frames == "off":
            raise Mistake("No frame can be viewed again.")
        latest = len(self.turns) - 1
        turn = latest if turn is None else turn
        if not 0 <= turn <= latest:
            raise Mistake(f"There is no such turn: the turns so far are 0 to {latest}.")
        last = len(self.turns[turn].frames) - 1
        index = last if index is None else index
        if self.settings.frames != "on" and (turn, index) != (latest, last):
            raise Mistake(f"Only the latest frame can be viewed: give turn {latest} and no frame.")
        if not 0 <= index <= last:
            raise Mistake(f"There is no such frame: turn {turn} has frames 0 to {last}.")
        return turn, index

    def shown_of(self, step: Step) -> list[int]:
        """Which of a turn's frames the player is shown."""
        return evenly_spaced(len(step.frames), self.settings.shown_frames or 1)

    def enlarged(self, frame: Frame) -> Frame:
        return enlarge(frame, self.scale, self.settings.cell_lines)

    def show(self, turn: int, index: int, box: Box | None = None) -> Part:
        """A frame, or a region of it, as the player sees it."""
        frame, key = self.frame(turn, index), self.turns[turn].frames[index]
        if self.settings.observation == "text":
            return as_text(frame, box)
        if box is not None:
            return self._keep(zoom(self.enlarged(frame), box, self.settings.zoom_size))
        if self.scale == 1:
            width, height = frame.size
            return Picture(path=frame_path(turn, index), digest=key, width=width, height=height, bytes=len(frame.png))
        if key not in self._shown:
            if len(self._shown) >= RECENT_PICTURES:
                self._shown.clear()
            self._shown[key] = self._keep(self.enlarged(frame))
        return self._shown[key]

    def present(self, frame: Frame) -> Part:
        """A frame that a tool has made. One of the game's own size is shown as the game's are."""
        if frame.size != self.frame(-1).size:
            return self._keep(frame)
        if self.settings.observation == "text" and frame.grid:
            return as_text(frame)
        return self._keep(self.enlarged(frame))

    def _keep(self, frame: Frame) -> Picture:
        frame = padded(frame)
        return self.pictures.keep(frame.png, frame.size)
