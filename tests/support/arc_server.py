"""The toolkit's own server on loopback, with a record of its requests and a way to spoil them, and a tiny game."""

import json
import logging
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from flask import request
from werkzeug.serving import make_server

KEY = "dummy-arc-key-5f3a9c"
GO, BACK, DIE, RESET = ({"action": name} for name in ("ACTION4", "ACTION3", "ACTION5", "RESET"))
JUMP = {"action": "ACTION6", "x": 3, "y": 7}

# Three levels, each won by three steps to the right or by a click at 3, 7. The seed colours the walker.
GAME = """
from arcengine import ARCBaseGame, Camera, GameAction, Level, Sprite

class {name}(ARCBaseGame):
    def __init__(self, seed=0):
        levels = [Level(sprites=[Sprite([[{colour}]], y=row)], grid_size=(8, 8)) for row in range(3)]
        super().__init__("walk", levels, Camera(), available_actions=[3, 4, 5, 6])

    def step(self):
        walker = self.current_level.get_sprites()[0]
        walker.move({{GameAction.ACTION4: 1, GameAction.ACTION3: -1}}.get(self.action.id, 0), 0)
        if self.action.id == GameAction.ACTION5:
            self.lose()
        elif walker.x == {goal} or (self.action.data.get("x"), self.action.data.get("y")) == (3, 7):
            self.next_level()
        self.complete_action()
"""


def write_game(folder, game, version="v1", baselines=(3, 3, 3), goal=3, colour="8"):
    target = Path(folder, game, version)
    target.mkdir(parents=True, exist_ok=True)
    source = GAME.format(name=game.capitalize(), goal=goal, colour=colour)
    (target / f"{game}.py").write_text(source, encoding="utf-8")
    metadata = {"game_id": f"{game}-{version}", "baseline_actions": baselines}
    (target / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")


@contextmanager
def serving(app):
    """The address of a WSGI app on loopback."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


@dataclass
class Seen:
    path: str
    body: dict | None
    key: str | None
    cookies: dict


class Scorecards:
    """`before(number)` may answer the command of that number in the toolkit's place; `after` may change a reply."""

    def __init__(self, games, **options):
        from arc_agi import Arcade, OperationMode
        from arc_agi.server import create_app

        logging.getLogger("arc_agi.scorecard").setLevel(logging.ERROR)
        self.arcade = Arcade(
            arc_api_key=KEY,
            arc_base_url="http://127.0.0.1:9",
            operation_mode=OperationMode.OFFLINE,
            environments_dir=str(Path(games).absolute()),
            logger=logging.Logger("arcade", logging.ERROR),
        )
        self.seen, self.closed = [], []
        self.before, self.after = lambda number: None, lambda number, response: None
        self.app, _ = create_app(self.arcade, on_scorecard_close=self.closed.append, **options)
        self.app.before_request(self._before)
        self.app.after_request(self._after)

    @property
    def commands(self):
        return [seen.path.removeprefix("/api/cmd/") for seen in self.seen if seen.path.startswith("/api/cmd/")]

    def _before(self):
        body, key = request.get_json(silent=True), request.headers.get("X-API-Key")
        self.seen.append(Seen(request.path, body, key, dict(request.cookies)))
        return self.before(len(self.commands)) if request.path.startswith("/api/cmd/") else None

    def _after(self, response):
        if request.path.startswith("/api/cmd/"):
            self.after(len(self.commands), response)
        return response
