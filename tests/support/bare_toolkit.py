"""A program that plays seeded actions on the ARC toolkit alone: `bare_toolkit.py ASSETS OUT`.

For each game it writes a trace with what every action gave. Resets are level-only, by the engine's own switch.
"""

import hashlib
import json
import logging
import os
import random
import signal
import sys
from pathlib import Path

import numpy as np
from arc_agi import EnvironmentInfo, LocalEnvironmentWrapper
from arcengine import GameAction

ACTIONS = 300
STEP_SECONDS = 10


def give_up(*_):
    raise TimeoutError


def described(result):
    boards = [np.where((cells < 0) | (cells > 15), 5, cells).astype(np.uint8) for cells in result.frame]
    return [
        result.state.value,
        int(result.levels_completed),
        [hashlib.md5(board.tobytes()).hexdigest() for board in boards],
    ]


def choose(rng, result):
    offered = [int(getattr(action, "value", action)) for action in result.available_actions]
    if result.state.value == "GAME_OVER" or rng.random() < 0.02 or not any(offered):
        return [{"action": "RESET"}] * rng.choice([1, 1, 2])
    number = rng.choice([number for number in offered if number])
    return [{"action": f"ACTION{number}"} | ({"x": rng.randrange(64), "y": rng.randrange(64)} if number == 6 else {})]


def play(metadata):
    info = EnvironmentInfo.model_validate_json(metadata.read_bytes())
    info.local_dir = str(metadata.parent)
    random.seed(0)
    np.random.set_bit_generator(np.random.MT19937(0))
    os.environ.pop("ONLY_RESET_LEVELS", None)
    game = LocalEnvironmentWrapper(info, logging.Logger("quiet", logging.CRITICAL), scorecard_id="", seed=0)
    os.environ["ONLY_RESET_LEVELS"] = "true"
    rng, result = random.Random(info.game_id), game.observation_space
    actions, turns = [], [described(result)] if result else []
    while result and result.state.value != "WIN" and len(actions) < ACTIONS:
        for action in choose(rng, result):
            actions.append(action)
            signal.alarm(STEP_SECONDS)
            result = game.step(GameAction[action["action"]], {axis: action[axis] for axis in "xy" if axis in action})
            signal.alarm(0)
            turns += [described(result)] if result else []
    return info.game_id.partition("-")[0], {"actions": actions, "turns": turns, "raised": result is None}


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, give_up)  # a game that gets too slow is compared only up to there
    for metadata in sorted(Path(sys.argv[1]).rglob("metadata.json")):
        game, played = play(metadata)
        Path(sys.argv[2], f"{game}.json").write_text(json.dumps(played), encoding="utf-8")
