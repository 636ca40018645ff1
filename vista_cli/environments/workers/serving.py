"""The worker's side: answering requests, for any number of games, until the runner lets go."""

import gc
import io
import os
import socket
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from vista_cli.data import Json
from vista_cli.environments.base import GameError
from vista_cli.environments.workers import wire
from vista_cli.environments.workers.guard import ignore_signals
from vista_cli.sources import is_library

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

type Answerer = Callable[[Json], wire.Message]

PRINTED_BYTES = 10_000  # kept of each request
CAUSE_CHARACTERS = 300


class Printed(io.BytesIO):
    """What games print, for the runner to show. A game that prints in a loop must not fill the memory."""

    def write(self, data: "ReadableBuffer", /) -> int:
        view = memoryview(data)
        super().write(view[: PRINTED_BYTES - self.tell()])
        return view.nbytes

    def close(self) -> None:
        """Stay open: the other games here print to it too."""

    def take(self) -> str:
        text = self.getvalue().decode(errors="replace")
        self.seek(0)
        self.truncate()
        return text


def serve(new_game: Callable[[], Answerer]) -> None:
    """The main function of a worker's program. `new_game` gives what answers the requests of one game."""
    ignore_signals()
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.setblocking(True)
    connection.set_inheritable(False)
    # Until here, a failure to start showed on the runner's standard error.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    printed = Printed()
    sys.stdout = sys.stderr = io.TextIOWrapper(printed, "utf-8", "replace", newline="\n", write_through=True)
    gc.freeze()  # the imports stay for good, so the collector need not visit them
    games: defaultdict[int, Answerer] = defaultdict(new_game)
    with connection.makefile("rb") as reader:
        while head := reader.read(wire.LENGTH.size):
            asked = wire.decode(reader.read(wire.LENGTH.unpack(head)[0])).data
            reply = wire.Message({})
            if "forget" in asked:
                games.pop(asked["forget"], None)
            if "game" in asked:
                reply = answer(games[asked["game"]], asked["request"], printed)
            connection.sendall(wire.encode(reply))


def answer(game: Answerer, request: Json, printed: Printed) -> wire.Message:
    began = time.process_time()
    try:
        result = game(request)
    except BaseException as error:  # `sys.exit` too
        verdict = isinstance(error, GameError)
        cause = str(error) if verdict else repr(error)[:CAUSE_CHARACTERS]
        raised = [text.encode(errors="replace").decode() for text in (cause, place_of(error))]
        return wire.Message({"raised": [*raised, verdict], "printed": printed.take()})
    data = {"answer": result.data, "printed": printed.take(), "seconds": time.process_time() - began}
    return wire.Message(data, result.blobs)


def place_of(error: BaseException) -> str:
    """The last line of the game's own that the error passed through."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    for file, line in reversed(places):
        if os.path.isabs(file) and not is_library(Path(file)):
            return f" ({file}, line {line})"
    return ""
