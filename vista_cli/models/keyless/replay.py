"""Plays a trace, one entry a call."""

from contextlib import suppress

from vista_cli.data import Json
from vista_cli.models.base import OutOfMoves, Request
from vista_cli.models.keyless.scripted import ScriptedPlayer


class Replay(ScriptedPlayer):
    """Plays the seat's trace, and stops at its end."""

    def choose(self, request: Request) -> Json:
        if request.plays >= len(self.seat.trace):
            raise OutOfMoves
        return self._as_shown(self.seat.trace[request.plays])

    def _as_shown(self, action: Json) -> Json:
        """A trace has cells, and `play` takes shown pixels."""
        action, scale = dict(action), self.seat.scale
        if isinstance(plan := action.get("actions"), list):
            action["actions"] = [self._as_shown(item) if isinstance(item, dict) else item for item in plan]
        for axis in "xy" if scale > 1 else "":
            with suppress(KeyError, TypeError, ValueError, OverflowError):  # `play` will say what is wrong
                action[axis] = int(float(action[axis]) // 1) * scale + scale // 2
        return action
