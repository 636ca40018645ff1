"""What players that are scripts share."""

from abc import abstractmethod

from vista_cli.data import Json
from vista_cli.harness.arguments import CHECKPOINT, PLAY
from vista_cli.models.base import Player, Request
from vista_cli.results.events import Reply


class ScriptedPlayer(Player):
    """A player that is no model. It costs nothing, and has nothing to say when a context ends."""

    pricing = None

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

    def highest_cost(self, request: Request) -> float:
        return 0
