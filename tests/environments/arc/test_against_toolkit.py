"""Real games give the same states and frames here as on the bare toolkit. Run it with `-s -n 0` to see the counts."""

import hashlib
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.browser_games import real_assets
from tests.support.commands import ROOT, events, run, scores
from vista_cli.environments.frame import Frame
from vista_cli.results.pictures import frame_path


def as_played(episode):
    def board(turn, index):
        return hashlib.md5(Frame.from_png((episode / frame_path(turn, index)).read_bytes()).image.tobytes()).hexdigest()

    return [
        [step["state"], step["levels_completed"], [board(step["turn"], index) for index in range(len(step["frames"]))]]
        for step in events(episode, "step")
    ]


@pytest.mark.parametrize("variable", ["VISTA_TEST_ARC", "VISTA_TEST_OTHER_GRID_GAMES"])
def test_seeded_play_is_the_toolkits(variable):
    assets, traces = real_assets(variable).absolute(), Path("traces").absolute()
    traces.mkdir()
    program = [sys.executable, "-B", ROOT / "tests/support/bare_toolkit.py", assets, traces]
    environment = os.environ | {"PYTHONHASHSEED": "0", "PYTHON_DOTENV_DISABLED": "1"}
    subprocess.run(program, cwd=assets.parent, env=environment, check=True, stdout=subprocess.DEVNULL)
    games = [json.loads(path.read_bytes())["game_id"] for path in assets.rglob("metadata.json")]
    model = {"provider": "replay", "traces": "traces"}
    run(benchmark="arc-agi-3", assets=str(assets), games=games, model=model, status=None)
    counts = Counter()
    for episode in scores()["episodes"]:
        expected = json.loads((traces / f"{episode['game']}.json").read_bytes())
        played = as_played(Path("results/run", episode["folder"]))
        assert played[: len(expected["turns"])] == expected["turns"][: len(played)], episode["game"]
        if len(played) < len(expected["turns"]) or expected["raised"]:
            print(episode["game"], "raises on the toolkit too:" * expected["raised"], episode.get("cause"))
            assert expected["raised"] or "the game is broken" in episode["cause"]
            continue
        counts.update(games=1, actions=len(played) - 1, deaths=sum(turn[0] == "GAME_OVER" for turn in played))
        counts.update(resets=expected["actions"].count({"action": "RESET"}), levels=played[-1][1])
    print(counts)
    assert counts["resets"]
