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


PLAIN = """{top}
from arcengine import ARCBaseGame, Camera, Level, Sprite

class {name}(ARCBaseGame):
    lives = 1

    def __init__(self):
        levels = [Level([Sprite([[number]])]) for number in range(globals().get("LEVELS", 2))]
        super().__init__("own", levels, Camera(), available_actions=[1, 2])

    def step(self):
        {step}
        self.complete_action()

"""
# ACTION1 completes a level and ACTION2 takes the only life. With none left, any action is a death.
LIVES = PLAIN.replace("{top}", "").replace(
    "{step}",
    """self.lives -= self.action.id.value == 2
        if self.lives <= 0:
            self.lose()
        elif self.action.id.value == 1:
            self.next_level()""",
)


def plain_game(game="own1", top="", step="if self.action.id.value == 1: self.next_level()", baselines=(2, 2)):
    return own_game(game, baselines=baselines, source=PLAIN.replace("{top}", top).replace("{step}", step))


def own_game(game="own1", version="v1", baselines=(2, 2), source=COUNTER):
    folder = Path("games", game, version)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{game}.py").write_text(source.replace("{name}", game.capitalize()), encoding="utf-8")
    metadata = {"game_id": f"{game}-{version}", "baseline_actions": baselines}
    (folder / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
    return {"benchmark": "arc-agi-3", "assets": "games"}


def keys(*numbers):
    return [{"action": f"ACTION{number}" if number else "RESET"} for number in numbers]


def tricky_game(game, on_action3="pass", on_load="pass"):
    """The counter, with a line of Python in place of its failure on ACTION3, and another that runs as it loads."""
    head = f"import ctypes, os, pathlib, signal, subprocess, sys, time\n{on_load}\n"
    return own_game(game, source=head + COUNTER.replace('raise RuntimeError("broken on purpose")', on_action3))


def touch(name):
    """A game's statement that makes this file in the test's folder."""
    return f"pathlib.Path({str(Path(name).absolute())!r}).touch()"


def wait_for(name):
    """A game's statement that sleeps until the test's folder has this file."""
    exists = f"lambda: os.path.exists({str(Path(name).absolute())!r})"
    return f"[time.sleep(0.01) for _ in iter({exists}, True)]"
