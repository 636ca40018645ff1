"""Players that are scripts, and the simplest of them, which replays a trace."""

from abc import abstractmethod
from contextlib import suppress
from functools import cached_property

from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.harness.arguments import CHECKPOINT, PLAY
from vista_cli.models.base import OutOfMoves, Player, Request
from vista_cli.models.prices import Pricer
from vista_cli.results.events import Reply


class ScriptedPlayer(Player):
    """A player that is no model. It costs nothing, and has nothing to say when a context ends."""

    @cached_property
    def pricer(self) -> Pricer:
        return Pricer(ModelConfig(), longest_reply=0)

    @abstractmethod
    def choose(self, request: Request) -> Json | Reply:
        """The arguments of the next `play`; or, for another tool, `request.call(...)`."""

    async def reply(self, request: Request) -> Reply:
        if request.wants == "words":
            return Reply(text="Nothing to say.")
        if request.wants == "checkpoint":
            return request.call(CHECKPOINT, {"working": ""})
        choice = self.choose(request)
        return choice if isinstance(choice, Reply) else request.call(PLAY, choice)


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
