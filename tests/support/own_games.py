"""A tiny arcengine game in the toolkit's folder layout, as people write their own."""

import json
from pathlib import Path

COUNTER = """
import random
import numpy as np
from arcengine import ARCBaseGame, Camera, GameAction, Level, Sprite

presses = []  # at module level, as in many real games

class {name}(ARCBaseGame):
    def __init__(self):
        super().__init__("own", [Level([Sprite([[1, 1, 1]])]) for _ in range(2)], Camera(), available_actions=[1, 2, 3])

    def step(self):
        print("chatter")
        if self.action.id == GameAction.ACTION1:
            self.next_level()
        if self.action.id == GameAction.ACTION3:
            raise RuntimeError("broken on purpose")
        presses.append(1)
        self.current_level.get_sprites()[0].pixels[0] = random.randrange(16), np.random.randint(16), len(presses) % 16
        self.complete_action()
"""


def own_game(game="own1", version="v1", baselines=(2, 2), source=COUNTER):
    folder = Path("games", game, version)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{game}.py").write_text(source.replace("{name}", game.capitalize()), encoding="utf-8")
    metadata = {"game_id": f"{game}-{version}", "baseline_actions": baselines}
    (folder / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
    return {"benchmark": "arc-agi-3", "assets": "games"}


def keys(*numbers):
    return [{"action": f"ACTION{number}" if number else "RESET"} for number in numbers]
