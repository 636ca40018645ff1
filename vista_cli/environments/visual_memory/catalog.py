"""The games, and what is fixed for all of them."""

from typing import NamedTuple

VERSION = "1"  # raise it with any change to what a seed generates, or to how it is drawn or worded
QUESTIONS = 3
OPTIONS = 6
PAGES = 3  # shown before the hand-off

UNSEEN = "unseen frames"
EARLIER = "earlier contexts"
FINE = "fine detail"
CONTROL = "control"


class Entry(NamedTuple):
    kind: str
    family: str  # `file:NAME` under `families`, loaded only to play

    @property
    def actions(self) -> int:
        if self.kind == EARLIER:
            return PAGES + 1 + QUESTIONS
        return QUESTIONS


GAMES = {
    "glimpse": Entry(UNSEEN, "windows:GLIMPSE"),
    "shells": Entry(UNSEEN, "shells:SHELLS"),
    "parade": Entry(UNSEEN, "parade:PARADE"),
    "lighthouse": Entry(UNSEEN, "lighthouse:LIGHTHOUSE"),
    "freeze-frame": Entry(UNSEEN, "windows:FREEZE_FRAME"),
    "gallery": Entry(EARLIER, "earlier:GALLERY"),
    "quilt": Entry(EARLIER, "earlier:QUILT"),
    "speck": Entry(FINE, "fine:SPECK"),
    "fine-print": Entry(FINE, "fine:FINE_PRINT"),
    "odd-one": Entry(CONTROL, "controls:ODD_ONE"),
    "tallest": Entry(CONTROL, "controls:TALLEST"),
}
