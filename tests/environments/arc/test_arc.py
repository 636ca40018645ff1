"""The rules and the score of ARC-AGI-3, on the practice games, on games of our own and on the real ones."""

import json
import os
import random
from collections import deque
from copy import deepcopy
from pathlib import Path
from statistics import fmean

import pytest
from arcengine import ActionInput, GameAction

from tests.support.commands import events, frames, replaying, run, scores, spawn, vista, write_config
from tests.support.own_games import COUNTER, keys, own_game
from vista_cli.environments.arc import scoring
from vista_cli.environments.arc.public import PUBLIC
from vista_cli.environments.base import Status, Task
from vista_cli.environments.practice.benchmark import PAR
from vista_cli.environments.practice.games import GAMES


def test_a_double_reset_and_a_reset_after_a_level_keep_the_level():
    run(**own_game(), model=replaying(own1=keys(0, 1, 0, 2, 0, 0, 1)))
    (episode,) = scores()["episodes"]
    assert (episode["end"], episode["level_actions"]) == ("won", [2, 5])
    assert episode["score"] == pytest.approx((100 + 2 * 16) / 3)


def test_episodes_share_no_game_state_and_no_random_numbers():
    config = own_game() | {"model": replaying(own1=keys(*[2] * 9)), "arms": {"a": {}, "b": {}}}
    finished = run(**config)
    assert frames("results/run/a/own1") == frames("results/run/b/own1")
    assert len(set(frames("results/run/a/own1").values())) == 10
    assert "chatter" not in finished.out


def test_the_toolkit_stays_offline_and_its_example_variables_stay_out():
    Path(".env.example").write_text("PLACEHOLDER_KEY=your-key-here\n", encoding="utf-8")
    source = COUNTER + "\nimport os\nassert 'PLACEHOLDER_KEY' not in os.environ\n"
    path = write_config(**own_game(source=source), model=replaying(own1=keys(1, 1)))
    with spawn("run", "--config", path, env=os.environ | {"OPERATION_MODE": "competition"}) as child:
        out, err = child.communicate()
    assert child.returncode == 0 and out.startswith("run: arc-agi-3"), out + err


def test_a_broken_game_is_an_error_and_not_a_loss():
    own_game("own2", source="raise ImportError('no such helper')")
    own_game("own3")
    out = run(**own_game(), model=replaying(own1=keys(1, 3), own2=[], own3=keys(1, 1)), status=3).out
    assert "broken on purpose" in out and "no such helper" in out
    entry = scores()
    assert (entry["score"], entry["ends"]) == (None, {"error": 2, "won": 1})
    assert entry["lower_bound"] == pytest.approx((100 / 3 + 0 + 100) / 3)
    assert "FAIL own2: fails to start" in vista("check", "--config", "run.yaml", status=1).out


@pytest.mark.parametrize("baselines", [None, [], [3], [3, 0]])
def test_a_game_without_a_baseline_for_each_level_is_scored_by_its_share_of_levels(baselines):
    run(**own_game(baselines=baselines), model=replaying(own1=keys(2, 1, 1)), limits={"level_cutoff": 5})
    entry = scores()
    assert (entry["score"], entry["complete"], entry["episodes"][0]["levels_completed"]) == (100, True, 2)
    assert (entry["metric"], entry["episodes"][0]["rhae"]) == ("share_of_levels_completed", None)


def test_versions_are_never_guessed():
    own_game(version="0123abcd")
    config = own_game(version="4567abcd", baselines=(9, 9))
    assert "name one version" in run(**config, status=2).err
    model = replaying(**{"own1-0123abcd": keys(1)})
    assert "another version" in run(**config, games=["own1-4567abcd"], model=model, status=2).err
    run(**config, games=["OWN1-0123abcd"], model=model)
    assert scores()["episodes"][0]["baseline_actions"] == [2, 2]
    own_game(version="0123abcd", source=COUNTER + "# edited")
    assert "game version of own1" in run(**config, games=["own1-0123abcd"], model=model, status=2).err


def test_the_score_agrees_with_the_toolkits_scorecard():
    from arc_agi import EnvironmentInfo, EnvironmentScorecard
    from arc_agi.scorecard import Scorecard

    rng = random.Random(0)
    for _ in range(300):
        baselines = [rng.randint(1, 30) for _ in range(rng.randint(1, 8))]
        card, turns = Scorecard(), [Status(levels=len(baselines))]
        card.new_play("game", "guid")
        while turns[-1].levels_completed < len(baselines) and rng.random() > 0.01:
            turns.append(
                Status(levels=len(baselines), levels_completed=turns[-1].levels_completed + (rng.random() < 0.08))
            )
            rng.choice([card.take_action, card.reset])("game", "guid")
            card.set_levels_completed("game", "guid", turns[-1].levels_completed)
        info = EnvironmentInfo(game_id="game", baseline_actions=baselines)
        (theirs,) = EnvironmentScorecard.from_scorecard(card, [info]).environments[0].runs
        ours = scoring.outcome(Task(id="g", game="g", version="", info={"baseline_actions": baselines}), turns)
        assert (ours.score, ours.details["level_actions"]) == (pytest.approx(theirs.score), theirs.level_actions)


def test_the_published_table_gives_the_published_scores(shared_data):
    table = json.loads((shared_data / "vista-published-levels.json").read_text(encoding="utf-8"))
    assert table["human"] == {game: baselines for game, (_, baselines) in PUBLIC.items()}
    found = [
        round(fmean(scoring.game_score(table["human"][g], levels) for g, levels in run["actions"].items()), 2)
        for run in table["runs"].values()
    ]
    assert found == [100.00, 98.27]


@pytest.mark.parametrize("name", GAMES)
def test_par_is_the_shortest_win(name):
    game = GAMES[name](seed=3)
    game.perform_action(ActionInput(), raw=True)
    clicks = [{"x": x, "y": y} for x in range(22, 43, 10) for y in range(22, 43, 10)]
    moves = [ActionInput(id=GameAction.from_id(n), data=d) for n in game.controls for d in (clicks if n == 6 else [{}])]
    for level, par in enumerate(PAR[name]):
        queue, seen = deque([(game, 0)]), set()
        while (game := queue[0][0])._score == level:
            depth = queue.popleft()[1]
            for move in moves:
                result = (after := deepcopy(game)).perform_action(move, raw=True)
                if (
                    result.state.value != "GAME_OVER"
                    and (key := (after._score, result.frame[-1].tobytes())) not in seen
                ):
                    seen.add(key)
                    queue.append((after, depth + 1))
        assert queue[0][1] == par


@pytest.mark.parametrize(("folder", "mean"), [("arc-traces", 97.663), ("arc-traces-unfinished", 61.742)])
def test_the_real_traces_give_their_official_scores(arc_assets, shared_data, folder, mean):
    expected = {path.name[:4]: json.loads(path.read_bytes())["expected"] for path in (shared_data / folder).iterdir()}
    model = {"provider": "replay", "traces": str(shared_data / folder)}
    run(benchmark="arc-agi-3", assets=str(arc_assets), games=list(expected), model=model)
    entry = scores()
    for episode in entry["episodes"]:
        official = expected[episode["game"]]
        assert (episode["level_actions"], episode["score"]) == (
            official["level_actions"],
            pytest.approx(official["score"]),
        )
    assert round(entry["score"], 3) == mean and entry["published"] == []  # a replay is no model's play
    if folder == "arc-traces":
        names = [path.name for path in Path("results/run").glob("*/frames/*")]
        assert sum(not name.startswith("000000") for name in names) == 41_816
    vista("score", "results", "--verify")


def test_resets_keep_the_levels_of_a_real_game(arc_assets, shared_data):
    trace = json.loads((shared_data / "arc-traces/cd82-fb555c5d.json").read_bytes())["actions"]
    model = replaying(cd82=trace[:44] + keys(0) + trace[44:46] + keys(0, 0) + trace[44:])
    run(benchmark="arc-agi-3", assets=str(arc_assets), games="cd82", model=model)
    assert scores()["episodes"][0]["level_actions"] == [44, 38, 31, 16, 25, 16]
    assert events("results/run/cd82")[-1]["end"] == "won"
