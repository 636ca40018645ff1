"""What the player is told and shown of the latest turns."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from vista_cli.data import Json
from vista_cli.harness.animation import Animation, animation_of, key_frames, steps_between
from vista_cli.harness.arguments import compact
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.history import action_text, ending_of, level_of
from vista_cli.harness.regions import changed_regions
from vista_cli.harness.screen import evenly_spaced
from vista_cli.results.events import Part, Step

STATUS_REGIONS = 4
LINE_REGIONS = 3


class Presenter:
    """Words the status line and chooses the frames that go with it. The present frame always comes last."""

    def __init__(self, store: FrameStore, actions_left: Callable[[], int]) -> None:
        """`actions_left` gives 0 once play is over, for whatever reason."""
        self._store, self._settings, self._turns = store, store.settings, store.turns
        self._shows_unseen = store.settings.animations and store.settings.frames == "on"
        self._actions_left = actions_left
        self._latest: dict[int, Json] = {}  # by role, so that the changed regions are found once

    @property
    def over(self) -> bool:
        return not self._actions_left()

    def latest_status(self, role: int) -> Json:
        """The status line as data, with nothing left out for brevity."""
        last = self._turns[-1]
        if self._latest.get(role, {}).get("turn") != last.turn:
            of_one_call = takewhile(lambda step: step.turn and step.call == last.call, reversed(self._turns))
            steps = list(of_one_call)[::-1] if last.call else [last]
            self._latest[role] = self._status_after(role, steps, self._animations(steps) if last.turn else {})
        return dict(self._latest[role])

    def _status_after(self, role: int, steps: Sequence[Step], animations: dict[int, Animation]) -> Json:
        status = self._status(role, steps[0].turn)
        if len(steps) == 1 and animations:
            status["animation"] = str(animations[steps[0].turn])
        return status

    def whole(self, role: int) -> tuple[Part, ...]:
        """The latest turn, for a player who has not seen the turns before it."""
        if self._waiting(role):
            return (f"Turn {self._turns[-1].turn} is done. The other player moves next.",)
        return (compact(self._status(role, self._turns[-1].turn)), *self._frames())

    def after(self, role: int, steps: Sequence[Step], report: str | None) -> tuple[Part, ...]:
        """The result of a call that played these steps."""
        animations = self._animations(steps)
        lines = [report] if report else []
        if len(steps) > 1:
            lines += [self._line(step, animations.get(step.turn)) for step in steps]
        parts: list[Part] = ["\n".join(lines)] if lines else []
        parts += self._sheet(steps, list(animations.values()))
        if self._waiting(role):
            return (*parts, *self.whole(role))
        status = self._latest[role] = self._status_after(role, steps, animations)
        if self._settings.brief:
            status = self._without_old_news(status, role, steps)
        return (*parts, compact(status), *self._frames())

    def _waiting(self, role: int) -> bool:
        return self._turns[-1].next_role != role and not self.over

    def _shown(self, step: Step) -> list[int]:
        return evenly_spaced(len(step.frames), self._settings.shown_frames or 1)

    def _frames(self) -> list[Part]:
        step = self._turns[-1]
        return [self._store.show(step.turn, index) for index in self._shown(step)]

    def _last_seen(self, role: int, before: int) -> Step:
        """With two roles, this one last saw the game before both of their moves."""
        seen = (self._turns[turn] for turn in reversed(range(before)))
        return next((step for step in seen if step.next_role == role), self._turns[0])

    def _status(self, role: int, first: int) -> Json:
        """`first` is the first turn that is news to the player."""
        step, actions_left, store = self._turns[-1], self._actions_left(), self._store
        status: Json = {"turn": step.turn, "frames": len(step.frames), "state": step.state}
        if not actions_left and (step.end is None or step.state == self._turns[0].state):
            status["state"] = "over"  # the game's own word would say that play goes on
        if len(self._shown(step)) < len(step.frames):
            status["shown"] = self._shown(step)
        if step.levels > 1:
            status |= {"level": level_of(step), "levels": step.levels}
        if event := ending_of(step, self._turns):
            status["event"] = event
        if self._settings.changes and step.turn and event != "level completed":
            before = store.frame(self._last_seen(role, step.turn).turn)
            status["changed"] = changed_regions(before, store.frame(-1), store.scale, STATUS_REGIONS)
        if not actions_left:
            return status | {"over": True}
        if step.available or self._last_seen(role, first).available:  # a list that has emptied is news too
            status["available"] = step.available
        if self._settings.plans:
            status["actions_left"] = actions_left
        return status

    def _without_old_news(self, status: Json, role: int, steps: Sequence[Step]) -> Json:
        seen = self._last_seen(role, steps[0].turn)
        known: Json = {"frames": 1, "shown": [len(steps[-1].frames) - 1]}
        if seen.next_role == role:
            known |= {"state": seen.state, "level": level_of(seen), "levels": seen.levels, "available": seen.available}
        if len(steps) > 1 and seen.turn == steps[0].turn - 1:
            known["changed"] = status.get("changed")  # the last action's line has it
        return {key: value for key, value in status.items() if key not in known or known[key] != value}

    def _sheet(self, steps: Sequence[Step], animations: Sequence[Animation]) -> list[Part]:
        if not self._shows_unseen or self._settings.observation == "text":
            return []
        sheet = key_frames(self._store, animations, steps_between(self._store, [step.turn for step in steps]))
        if sheet is None:
            return []
        caption, picture = sheet
        return [caption, self._store.present(picture)]

    def _animations(self, steps: Sequence[Step]) -> dict[int, Animation]:
        if not self._shows_unseen:
            return {}
        found = {}
        for step in steps:
            shown = self._shown(step) if step is self._turns[-1] else [len(step.frames) - 1]
            if len(shown) < len(step.frames):
                found[step.turn] = animation_of(self._store, step.turn, shown)
        return found

    def _line(self, step: Step, animation: Animation | None) -> str:
        """One action of a plan, and what it did."""
        store, event, facts = self._store, ending_of(step, self._turns), []
        if self._settings.changes and event != "level completed":
            regions = changed_regions(store.frame(step.turn - 1), store.frame(step.turn), store.scale, LINE_REGIONS)
            facts.append(f"changed {regions}")
        if animation:
            facts.append(f"({animation})")
        if event:
            facts.append(f"[{event}]")
        return f"turn {step.turn}, {action_text(step)}: {' '.join(facts) or 'played'}"
