"""How far back a tool call looked, and whether the player's context still reached that far."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

LookKind = Literal["present", "animation", "earlier"]  # the last frame, another of its turn, or an earlier turn's
LOOK_KINDS: tuple[LookKind, ...] = get_args(LookKind)

type Place = tuple[int, int]  # turn and frame


@dataclass(frozen=True, slots=True)
class Look:
    """The oldest frame that a call viewed."""

    kind: LookKind
    turn: int


def look_at(viewed: Iterable[Place], present: Place) -> Look | None:
    oldest = min(viewed, default=None)
    if oldest is None:
        return None
    if oldest[0] < present[0]:
        return Look("earlier", oldest[0])
    return Look("animation" if oldest < present else "present", oldest[0])


class HeldTurns:
    """The first turn that each role's context has been shown."""

    def __init__(self) -> None:
        self._first: dict[int, int] = {}
        self._at_replies: dict[int, list[int]] = defaultdict(list)  # the turn that stood at each reply of the context

    def add_reply(self, role: int, turn: int) -> None:
        self._at_replies[role].append(turn)

    def open_context(self, role: int, turn: int, rounds_kept: int) -> None:
        kept = self._at_replies[role] = self._at_replies[role][-rounds_kept:] if rounds_kept else []
        self._first[role] = kept[0] if kept else turn

    def is_beyond(self, role: int, look: Look) -> bool:
        return look.turn < self._first.get(role, 0)
