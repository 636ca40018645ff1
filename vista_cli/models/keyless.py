"""What the two keyless players share: reading the conversation, and answering in it."""

import json
from abc import abstractmethod

from vista_cli.data import Json
from vista_cli.harness.tools import CHECKPOINT, PLAY
from vista_cli.models.base import Model, Request, UserTurn
from vista_cli.results.events import Call, Reply


class Keyless(Model):
    @abstractmethod
    def choose(self, request: Request) -> Json:
        """The arguments of the next `play`."""

    async def reply(self, request: Request) -> Reply:
        last = request.turns[-1]
        assert isinstance(last, UserTurn)
        name = f"call-{request.plays}-{len(request.turns)}"
        if last.parts and isinstance(last.parts[-1], str) and CHECKPOINT in last.parts[-1]:
            return Reply(calls=(Call(name, CHECKPOINT, '{"working": ""}'),))
        return Reply(calls=(Call(name, PLAY, json.dumps(self.choose(request))),))
