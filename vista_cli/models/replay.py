"""Plays a trace, one entry a call."""

from collections.abc import Sequence
from contextlib import suppress

from vista_cli.data import Json
from vista_cli.models.base import OutOfMoves, Request
from vista_cli.models.keyless import Keyless


class Replay(Keyless):
    def __init__(self, trace: Sequence[Json], scale: int) -> None:
        self._trace, self._scale = trace, scale

    def choose(self, request: Request) -> Json:
        if request.plays >= len(self._trace):
            raise OutOfMoves
        return self._as_shown(self._trace[request.plays])

    def _as_shown(self, action: Json) -> Json:
        """A trace has cells, and `play` takes shown pixels."""
        action = dict(action)
        if isinstance(plan := action.get("actions"), list):
            action["actions"] = [self._as_shown(item) if isinstance(item, dict) else item for item in plan]
        for axis in "xy" if self._scale > 1 else "":
            with suppress(KeyError, TypeError, ValueError, OverflowError):  # `play` will say what is wrong
                action[axis] = int(float(action[axis]) // 1) * self._scale + self._scale // 2
        return action
