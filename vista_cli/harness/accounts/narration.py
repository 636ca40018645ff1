"""The account of `agent.describe`: what moved and what is new, and a picture only where words will not do."""

from collections.abc import Mapping, Sequence

from vista_cli.environments.frame import Frame
from vista_cli.harness.accounts import Account
from vista_cli.harness.accounts.animation import Animation
from vista_cli.harness.accounts.key_frames import MOST_TILES, NewAnimations, ground_passed, key_frames
from vista_cli.harness.accounts.lines import Told, lines_of
from vista_cli.harness.changes.regions import around, box_text
from vista_cli.harness.changes.watcher import Change, Watcher
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.history import ending_of
from vista_cli.harness.screen import Box, contact_sheet
from vista_cli.results.events import Step

LONGEST_ECHO = 32  # characters of an action
TILE_SIDE = 256


class Narration:
    def __init__(self, store: FrameStore, watcher: Watcher) -> None:
        self._store, self._settings, self._turns = store, store.settings, store.turns
        self._watcher, self._new_animations = watcher, NewAnimations(store)

    def account(self, steps: Sequence[Step]) -> Account:
        finished = ending_of(steps[-1], self._turns) == "level completed"
        compared = steps[:-1] if finished else steps
        changes = {step.turn: self._watcher.change(step.turn) for step in compared if self._settings.changes}
        animations, sheet = [], None
        if self._settings.shows_key_frames and not finished:
            animations = self._new_animations.of(steps)
            sheet = self._sheet(steps, changes, animations)
        animated = {animation.turn for animation in animations}
        told = [self._told(step, changes.get(step.turn), step.turn in animated) for step in steps]
        lines = lines_of([each for each in told if each.change or each.notes], self._store.scale, brief=finished)
        counters = "" if finished else self._counters(list(changes.values()))
        return Account(lines, sheet, {"counters": counters} if counters else {})

    def _told(self, step: Step, change: Change | None, new_animation: bool) -> Told:
        notes = [f"new animation of {len(step.frames)} frames"] if new_animation else []
        if event := ending_of(step, self._turns):
            notes.append(event)
        still = len(set(step.frames)) == 1
        return Told(turn=step.turn, action=echo_of(step), change=change, still=still, notes=tuple(notes))

    def _counters(self, changes: Sequence[Change]) -> str:
        boxes: dict[int, list[Box]] = {}
        for change in changes:
            for number, box in change.counters.items():
                boxes.setdefault(number, []).append(box)
        return ", ".join(box_text(around(each), self._store.scale) for each in boxes.values())

    def _sheet(
        self, steps: Sequence[Step], changes: Mapping[int, Change], animations: Sequence[Animation]
    ) -> tuple[str, Frame] | None:
        places = key_frames(animations, ground_passed(self._store, steps, changes))
        if not places:
            return None
        tiles = [(f"{turn}.{index}", self._store.frame(turn, index).image) for turn, index in places]
        side = max(tiles[0][1].size) * self._store.scale
        side = min(side, max(TILE_SIDE, side // 2))
        return "Earlier frames, labelled turn.frame:", contact_sheet(tiles, side, side * MOST_TILES)


def echo_of(step: Step) -> str:
    """The action's values, such as `ACTION6 100,28`, if they are short and plain."""
    arguments = dict(step.asked or step.action or {})
    if "x" in arguments and "y" in arguments:
        arguments["x"] = f"{arguments['x']},{arguments.pop('y')}"
    if not all(type(value) in (str, int, float) for value in arguments.values()):
        return ""
    echo = " ".join(map(str, arguments.values()))
    return echo if len(echo) <= LONGEST_ECHO and echo.isprintable() else ""
