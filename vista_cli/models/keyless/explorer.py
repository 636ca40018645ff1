"""A model-free search that knows no game: the floor that a model should beat.

It maps the screens that it has seen, and walks to the nearest one with a move it has not tried. Like a model, it
knows only its conversation, so it forgets the map at a hand-off.
"""

import json
import random
import re
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

from vista_cli.data import Json
from vista_cli.harness.arguments import PLAY
from vista_cli.models.base import ModelTurn, Request, Seat, Turn, UserTurn
from vista_cli.models.keyless.moves import candidate_moves, pixels_of
from vista_cli.models.keyless.scripted import ScriptedPlayer
from vista_cli.results.events import Part, Picture


@dataclass(frozen=True)
class Node:
    """A node of the map."""

    status: Json
    screen: Part
    enlarged: int | None = None

    @property
    def key(self) -> Hashable:
        screen = self.screen.digest if isinstance(self.screen, Picture) else self.screen
        return self.status.get("level"), self.status.get("state"), screen


def node_in(turn: UserTurn) -> Node | None:
    """The present frame, which comes last. As text, a frame is rows of numbers."""
    for parts in reversed([*(result.parts for result in turn.results), turn.parts]):
        frames = [part for part in parts if isinstance(part, Picture) or part[:1].isdigit()]
        if frames:
            enlarged = re.search(r'"enlarged":(\d+)', "".join(part for part in parts if isinstance(part, str)))
            return Node(turn.game, frames[-1], int(enlarged[1]) if enlarged else None)
    return None


@dataclass
class Map:
    opening: Turn
    read: int = 0
    here: Node | None = None
    moves: dict[Hashable, list[str]] = field(default_factory=dict)
    leads: dict[Hashable, dict[str, Hashable]] = field(default_factory=dict)


class Explorer(ScriptedPlayer):
    """Plays the nearest move that it has not tried."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._maps: dict[str, Map] = {}  # by role, which the system prompt tells apart

    def choose(self, request: Request) -> Json:
        known = self._maps.get(request.system)
        if known is None or known.opening is not request.turns[0]:
            known = self._maps[request.system] = Map(request.turns[0])
        self._read(known, request)
        rng = random.Random(f"{self.seat.seed}/{request.plays}")
        if known.here is None:
            return {}
        move: Json = json.loads(self._towards_untried(known, rng) or rng.choice(known.moves[known.here.key]))
        return move

    def _read(self, known: Map, request: Request) -> None:
        move = None
        for turn in request.turns[known.read :]:
            if isinstance(turn, ModelTurn):
                move = next((call.arguments for call in turn.calls if call.tool == PLAY), None)
                continue
            here = node_in(turn) or known.here
            if here and known.here and move:
                known.leads[known.here.key][move] = here.key
            if here and here.key not in known.moves:
                screen = partial(pixels_of, here.screen, request.pictures, here.enlarged)
                moves = candidate_moves(request.tools[0]["parameters"], here.status, screen)
                known.moves[here.key], known.leads[here.key] = [json.dumps(move) for move in moves], {}
            known.here = here
        known.read = len(request.turns)

    def _towards_untried(self, known: Map, rng: random.Random) -> str | None:
        assert known.here
        first_move: dict[Hashable, str | None] = {known.here.key: None}
        queue = deque(first_move)
        while queue:
            place = queue.popleft()
            if untried := [move for move in known.moves[place] if move not in known.leads[place]]:
                return first_move[place] or rng.choice(untried)
            for move, target in known.leads[place].items():
                if target not in first_move:
                    first_move[target] = first_move[place] or move
                    queue.append(target)
        return None
