"""A score on a public game means one thing, or says that it does not."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.commands import replaying, run, scores
from tests.support.own_games import COUNTER, keys, own_game
from vista_cli.environments.arc.benchmark import ArcAgi3
from vista_cli.environments.arc.catalog import read_catalog
from vista_cli.environments.arc.public import CONTENT, PUBLIC
from vista_cli.environments.base import Task

VERSION, BASELINES = PUBLIC["ls20"]
SEVEN_LEVELS = COUNTER.replace("range(2)", "range(7)")
FIRST_LEVEL = keys(*[2] * 43, 1)  # twice its pinned count


def ls20(baselines=BASELINES, version=VERSION, source=SEVEN_LEVELS, game="ls20"):
    return own_game(game, version, baselines, source) | {"model": replaying(ls20=FIRST_LEVEL)}


def task():
    (found,) = read_catalog(Path("games"), None).tasks
    return found


def notes():
    return " ".join(scores()["notes"])


@pytest.fixture
def pinned_source(monkeypatch):
    """Our stand-in for ls20 counts as the pinned copy."""
    ls20()
    monkeypatch.setitem(CONTENT, "ls20", task().version.partition("+")[2])


def public_tasks():
    return [
        Task(id=game, game=game, version=f"{version}+{CONTENT[game]}", info={"baseline_actions": baselines})
        for game, (version, baselines) in PUBLIC.items()
    ]


def test_the_pins_never_change():
    """Every published score rests on them. A change needs a new protocol number."""
    counts = [count for _, baselines in PUBLIC.values() for count in baselines]
    assert (len(PUBLIC), len(counts), sum(counts)) == (25, 183, 17_135)
    assert hashlib.sha256(json.dumps([PUBLIC, CONTENT], sort_keys=True).encode()).hexdigest()[:16] == "4fe01fe414db6f83"


def test_the_real_games_are_the_pinned_ones(arc_assets):
    assert [each.version for each in read_catalog(arc_assets, None).tasks] == [each.version for each in public_tasks()]


@pytest.mark.parametrize("theirs", [BASELINES, [5] * 7, None])
def test_a_pinned_version_is_scored_with_the_pinned_baselines(pinned_source, theirs):
    run(**ls20(theirs), limits={"level_cutoff": 5})
    entry = scores()
    assert (entry["baseline"], entry["episodes"][0]["baseline_actions"]) == ("human", BASELINES)
    assert entry["score"] == pytest.approx(25 / 28)
    assert ("the folder's metadata disagrees: ls20-9607627b" in notes()) == (theirs != BASELINES)
    assert "Not comparable" not in notes()


def test_versions_are_those_that_release_0_2_recorded():
    ls20(source="# a game\n")
    assert (task().version, task().former_versions) == (f"{VERSION}+59cc8093", ())
    assert task().info == {"baseline_actions": BASELINES, "folder": f"ls20/{VERSION}"}
    ls20([5] * 7, source="# a game\n")
    assert (task().version, task().former_versions) == (f"{VERSION}+59cc8093", (f"{VERSION}+9843d4d8",))


def test_a_stored_run_with_other_baselines_is_not_comparable():
    benchmark, tasks = ArcAgi3(), public_tasks()
    assert benchmark.published(tasks) and not benchmark.cautions(tasks) and benchmark.baseline_of(tasks) == "human"
    tasks[0] = replace(tasks[0], info={"baseline_actions": [5] * 8})
    (caution,) = benchmark.cautions(tasks)
    assert caution == "Not comparable: scored with other baselines than the pinned ones in ar25-0c556536."
    assert not benchmark.published(tasks) and benchmark.baseline_of(tasks) == "game's own"


def test_an_altered_source_under_the_pinned_id_is_not_comparable(pinned_source):
    run(**ls20(source=SEVEN_LEVELS + "# easier"))
    assert "Not comparable: the source differs from the pinned version's in ls20-9607627b" in notes()
    first, *rest = public_tasks()
    assert not ArcAgi3().published([replace(first, version="0c556536+00000000"), *rest])


@pytest.mark.parametrize("game", ["ls20", "LS20"])
def test_another_version_must_be_named_and_is_not_comparable(game):
    config = ls20([9] * 7, "cb3b57cc", game="ls20")
    metadata = {"game_id": f"{game}-cb3b57cc", "class_name": "Ls20", "baseline_actions": [9] * 7}
    Path("games/ls20/cb3b57cc/metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
    for games in (None, ["ls20"]):
        assert "name ls20-cb3b57cc in `games`" in run(**config, games=games, status=2).err
    run(**config, games=["ls20-cb3b57cc"])
    assert (scores()["baseline"], scores()["episodes"][0]["baseline_actions"]) == ("game's own", [9] * 7)
    assert "Not comparable: not the pinned version" in notes()


def test_a_bare_id_means_the_pinned_version_among_others():
    ls20(version="ffffffff")
    ls20()
    assert task().version.startswith(VERSION)


def test_two_folders_with_one_id_are_refused_if_that_game_is_played():
    config = own_game() | {"model": replaying(own1=[], own2=[])}
    own_game("own2")
    shutil.copytree("games/own1", "games/backup")
    message = run(**config, status=2).err
    assert "same game_id" in message and str(Path("own1/v1")) in message and str(Path("backup/v1")) in message
    run(**config, games=["own2"])


def test_a_third_partys_baselines_are_not_called_human():
    out = run(**own_game(), model=replaying(own1=keys(1, 1))).out
    assert scores()["baseline"] == "game's own" and "the game's own count" in out and "human" not in out
