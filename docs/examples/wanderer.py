"""A player: it takes any available action that needs no arguments."""

import random

from vista_cli import api


class Wanderer(api.Player):
    async def reply(self, request: api.Request) -> api.Reply:
        if request.wants == "checkpoint":
            return request.call("save_checkpoint", {"working": "Wandering."})
        if request.wants == "words":
            return api.Reply(text="I wander.")
        # Seeded by the request, so that a continued episode plays as an unbroken one would.
        rng = random.Random(f"{self.seat.seed}/{request.plays}")
        actions = [name for name in request.status["available"] if "(" not in name]
        return request.call("play", {"action": rng.choice(actions)})
