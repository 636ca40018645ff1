"""The reference solver as a player: it looks once for each question, and then answers."""

import re
from typing import Any

from vista_cli.api import Frame, Reply, Request, ScriptedPlayer, UserTurn
from vista_cli.environments.visual_memory.solver.looks import INSPECT, READ_PIXELS, arguments, pixels_of, seen
from vista_cli.environments.visual_memory.solver.methods import METHODS, Method

GUESS = 1  # as good as any, since answers are drawn evenly
NOTE = "The answer at turn {turn} is "


class Solver(ScriptedPlayer):
    """Keeps nothing between calls. It decides from the request alone, so it can be made afresh at any point."""

    async def reply(self, request: Request) -> Reply:
        # A small context can fill up with one look. Without a note, the next would look again, and so on for ever.
        if request.wants == "checkpoint" and (tool := tool_just_used(request)):
            option = option_seen(request, tool)
            had_all_the_room = len(request.turns) == 3  # the opening, the look and its result
            if option or had_all_the_room:
                note = NOTE.format(turn=request.status["turn"]) + str(option or GUESS)
                return request.call("save_checkpoint", {"working": note})
        return await super().reply(request)

    def choose(self, request: Request) -> dict[str, Any] | Reply:
        status, method = request.status, method_for(request)
        if "next" in status["available"]:
            return {"action": "next"}
        if method.tool is None:
            shown = [part for part in request.latest if isinstance(part, Frame)]
            return answer(the_one(method.read([pixels_of(shown[-1])])))
        if tool := tool_just_used(request):
            return answer(option_seen(request, tool))
        if option := option_noted(request):
            return answer(option)
        offered = [each["name"] for each in request.tools]
        for tool in (method.tool, INSPECT):
            if tool in offered:
                return request.call(tool, arguments(tool, method.looks(status["state"], status["turn"])))
        return answer(None)


def answer(option: int | None) -> dict[str, Any]:
    return {"action": "answer", "option": option or GUESS}


def the_one(options: list[int]) -> int | None:
    return options[0] if len(options) == 1 else None


def method_for(request: Request) -> Method:
    """The briefing opens with the game's name, in quotes."""
    return METHODS[request.system.split('"')[1]]


def tool_just_used(request: Request) -> str | None:
    turn = request.turns[-1]
    assert isinstance(turn, UserTurn)
    return next((result.call.tool for result in turn.results if result.call.tool in (INSPECT, READ_PIXELS)), None)


def option_seen(request: Request, tool: str) -> int | None:
    """None if the look was refused, as one at an old frame is under `frames: current`."""
    status, method = request.status, method_for(request)
    views = seen(tool, method.looks(status["state"], status["turn"]), request.latest)
    return the_one(method.read(views)) if views else None


def option_noted(request: Request) -> int | None:
    texts = " ".join(part for part in request.latest if isinstance(part, str))
    noted = re.search(NOTE.format(turn=request.status["turn"]) + r"(\d)", texts)
    return int(noted[1]) if noted else None
