"""The account without `agent.describe`: a line of regions for every action, and key frames of every animation."""

from collections.abc import Sequence

from vista_cli.environments.frame import Frame
from vista_cli.harness.accounts import Account
from vista_cli.harness.accounts.animation import KEY_FRAMES, Animation, animation_of, best_frames
from vista_cli.harness.changes.regions import changed_regions
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.history import action_text, ending_of
from vista_cli.harness.screen import contact_sheet
from vista_cli.results.events import Step
from vista_cli.results.looks import Place

LINE_REGIONS = 3
SHORT_PLAN = 5  # actions
MOST_TILES = 6
TILE_SIDE = 192


class Listing:
    def __init__(self, store: FrameStore) -> None:
        self._store, self._settings, self._turns = store, store.settings, store.turns

    def account(self, steps: Sequence[Step]) -> Account:
        animations = self._animations(steps)
        sheet = self._sheet(steps, list(animations.values())) if self._settings.shows_key_frames else None
        if len(steps) > 1:
            return Account([self._line(step, animations.get(step.turn)) for step in steps], sheet)
        return Account([], sheet, {"animation": summary(animations[steps[0].turn])} if animations else {})

    def _animations(self, steps: Sequence[Step]) -> dict[int, Animation]:
        if not self._settings.animations or self._settings.frames != "on":
            return {}
        found = {}
        for step in steps:
            shown = self._store.shown_of(step) if step is self._turns[-1] else [len(step.frames) - 1]
            if len(shown) < len(step.frames):
                found[step.turn] = animation_of(self._store, step.turn, shown)
        return found

    def _line(self, step: Step, animation: Animation | None) -> str:
        store, event, facts = self._store, ending_of(step, self._turns), []
        if self._settings.changes and event != "level completed":
            regions = changed_regions(store.frame(step.turn - 1), store.frame(step.turn), store.scale, LINE_REGIONS)
            facts.append(f"changed {regions}")
        if animation:
            facts.append(f"({summary(animation)})")
        if event:
            facts.append(f"[{event}]")
        return f"turn {step.turn}, {action_text(step)}: {' '.join(facts) or 'played'}"

    def _sheet(self, steps: Sequence[Step], animations: Sequence[Animation]) -> tuple[str, Frame] | None:
        between = self._steps_between(steps)
        places = sorted([*between, *best_frames(animations, min(KEY_FRAMES, MOST_TILES - len(between)))])
        if not places:
            return None
        tiles = [(f"{turn}.{index}", self._store.frame(turn, index).image) for turn, index in places]
        side = min(TILE_SIDE, max(tiles[0][1].size) * self._store.scale)
        labels = ", ".join(label for label, _ in tiles)
        caption = f"Key frames that you were not shown, labelled turn.frame: {labels}."
        return caption, contact_sheet(tiles, side, side * MOST_TILES)

    def _steps_between(self, steps: Sequence[Step]) -> list[Place]:
        """Where each action of a short plan left the game."""
        if len(steps) > SHORT_PLAN:
            return []
        return [
            (step.turn, len(step.frames) - 1)
            for step in steps[:-1]
            if step.frames[-1] not in (self._turns[step.turn - 1].frames[-1], self._turns[-1].frames[-1])
        ]


def summary(animation: Animation) -> str:
    if animation.distinct == 1:
        return f"{animation.frames} frames, all the same"
    passing = "something came and went" if animation.key_frames else "the last shows all that changed"
    return f"{animation.frames} frames, {animation.distinct} different; {passing}"
