"""What the player is told and shown of the latest turns."""

from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np

from vista_cli.config.limits import ACTION_LIMITS
from vista_cli.data import Json
from vista_cli.harness.accounts import Teller
from vista_cli.harness.accounts.motion import frames_leading_up, motion_picture
from vista_cli.harness.accounts.overview import enlargement, overview
from vista_cli.harness.arguments import compact
from vista_cli.harness.changes.regions import changed_regions
from vista_cli.harness.frame_store import FrameStore
from vista_cli.harness.history import ending_of, level_of
from vista_cli.results.events import Part, Step
from vista_cli.stops import FinalEnd

STATUS_REGIONS = 4
NEW_VIEW = 0.25  # a call that changes this share of a grid gets an overview, as a new level does
LIMITS_TOLD = {limit.end: limit.unit for limit in ACTION_LIMITS}


class Presenter:
    """Words the status line and chooses the frames that go with it. The present frame always comes last."""

    def __init__(
        self, store: FrameStore, teller: Teller, end: Callable[[], FinalEnd | None], actions_left: Callable[[], int]
    ) -> None:
        self._store, self._settings, self._turns = store, store.settings, store.turns
        self._teller, self._end, self._actions_left = teller, end, actions_left
        self._latest: dict[int, Json] = {}  # by role, so that the changes are found once

    @property
    def over(self) -> bool:
        return self._end() is not None

    def latest_status(self, role: int) -> Json:
        """The status line as data, with nothing left out for brevity."""
        last = self._turns[-1]
        if self._latest.get(role, {}).get("turn") != last.turn:
            of_one_call = takewhile(lambda step: step.turn and step.call == last.call, reversed(self._turns))
            steps = list(of_one_call)[::-1] if last.call else [last]
            added = self._teller.account(steps).status if last.turn else {}
            self._latest[role] = self._status(role, steps[0].turn) | added
        return dict(self._latest[role])

    def whole(self, role: int) -> tuple[Part, ...]:
        """The latest turn, for a player who has not seen the turns before it."""
        if self._waiting(role):
            return (f"Turn {self._turns[-1].turn} is done. The other player moves next.",)
        return self._with_frames(self._status(role, self._turns[-1].turn), self._turns[-1:], new_view=True)

    def after(self, role: int, steps: Sequence[Step], report: str | None) -> tuple[Part, ...]:
        """The result of a call that played these steps."""
        account = self._teller.account(steps)
        lines = [report, *account.lines] if report else account.lines
        parts: list[Part] = ["\n".join(lines)] if lines else []
        if account.sheet:
            parts += [account.sheet[0], self._store.present(account.sheet[1])]
        if self._waiting(role):
            return (*parts, *self.whole(role))
        status = self._latest[role] = self._status(role, steps[0].turn) | account.status
        if self._settings.brief:
            status = self._without_old_news(status, role, steps)
        return (*parts, *self._with_frames(status, steps, self._settings.overview and self._is_new_view(steps)))

    def _waiting(self, role: int) -> bool:
        return self._turns[-1].next_role != role and not self.over

    def _with_frames(self, status: Json, steps: Sequence[Step], new_view: bool) -> tuple[Part, ...]:
        store, step = self._store, self._turns[-1]
        shown = store.shown_of(step)
        if self._settings.motion:
            if places := frames_leading_up(store, steps):
                return compact(status), store.present(motion_picture(store, places))
            return compact(status), store.show(step.turn, shown[-1])
        if self._settings.overview and new_view and not self.over:
            status = status | {"enlarged": enlargement(store.frame(-1).size, store.scale)}
            earlier = [store.show(step.turn, index) for index in shown[:-1]]
            return compact(status), *earlier, store.present(overview(store.frame(-1), store.scale))
        return compact(status), *(store.show(step.turn, index) for index in shown)

    def _is_new_view(self, steps: Sequence[Step]) -> bool:
        before, now = self._store.frame(steps[0].turn - 1).colours, self._store.frame(-1).colours
        if ending_of(steps[-1], self._turns) == "level completed" or before.shape != now.shape:
            return True
        return bool(np.count_nonzero(before != now) >= NEW_VIEW * now.size)

    def _last_seen(self, role: int, before: int) -> Step:
        """With two roles, this one last saw the game before both of their moves."""
        seen = (self._turns[turn] for turn in reversed(range(before)))
        return next((step for step in seen if step.next_role == role), self._turns[0])

    def _status(self, role: int, first: int) -> Json:
        """`first` is the first turn that is news to the player."""
        step, end, store = self._turns[-1], self._end(), self._store
        status: Json = {"turn": step.turn, "frames": len(step.frames), "state": step.state}
        if end and (step.end is None or step.state == self._turns[0].state):
            status["state"] = end if end in ("won", "lost") else "over"  # the game's own word says that play goes on
        if len(shown := store.shown_of(step)) < len(step.frames) and not self._settings.motion:
            status["shown"] = shown
        if step.levels > 1:
            status |= {"level": level_of(step), "levels": step.levels}
        if event := ending_of(step, self._turns):
            status["event"] = event
        if self._settings.changes and not self._settings.describe and step.turn and event != "level completed":
            before = store.frame(self._last_seen(role, step.turn).turn)
            status["changed"] = changed_regions(before, store.frame(-1), store.scale, STATUS_REGIONS)
        if end:
            return status | {"over": True} | ({"limit": LIMITS_TOLD[end]} if end in LIMITS_TOLD else {})
        if step.available or self._last_seen(role, first).available:  # a list that has emptied is news too
            status["available"] = step.available
        if self._settings.plans:
            status["actions_left"] = self._actions_left()
        return status

    def _without_old_news(self, status: Json, role: int, steps: Sequence[Step]) -> Json:
        seen = self._last_seen(role, steps[0].turn)
        known: Json = {"frames": 1, "shown": [len(steps[-1].frames) - 1]}
        if seen.next_role == role:
            known |= {"state": seen.state, "level": level_of(seen), "levels": seen.levels, "available": seen.available}
        if len(steps) > 1 and seen.turn == steps[0].turn - 1:
            known["changed"] = status.get("changed")  # the last action's line has it
        if self._settings.describe:
            known["event"] = status.get("event")  # likewise
        return {key: value for key, value in status.items() if key not in known or known[key] != value}
