"""The arms of a branch start alike, whenever each is added."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, replaying, run, scores, vista, write_config
from tests.support.fake_api import FakeApi
from tests.support.players import call, chaotic, play, scripted

FLASH = {"games": ["flash"]}
ON_AND_OFF = {"on": {}, "off": {"agent": {"frames": "off"}}}


def waiting(_):
    return play("ACTION5")


def pilot(name="pilot", **config):
    with FakeApi(scripted(players.flash)) as api:
        run(name, **FLASH, **{"limits": {"levels": 2}} | config, model=api.model("anthropic"))


def steps(episode):
    return [(step["action"], step["frames"]) for step in events(episode, "step")]


def refused(words, **config):
    """By `check`, and by `run` before any call."""
    with FakeApi(waiting) as api:
        path = write_config(**config, model=api.model("anthropic"))
        assert words in vista("check", "--config", path, status=1).out
        assert words in vista("run", path, status=2).err
    assert api.views == []


def test_if_one_arm_needs_a_fresh_context_all_get_one():
    pilot()
    with FakeApi(waiting) as api:
        limits = {"actions": scores("results/pilot")["actions"] + 1}
        run(**FLASH, limits=limits, branch={"from": "pilot"}, arms=ON_AND_OFF, model=api.model("anthropic"))
    assert [len(body["messages"]) for body in api.bodies] == [1, 1]
    assert len({(view.text.splitlines()[3], view.status["turn"], view.images[-1]) for view in api.views}) == 1


@pytest.mark.parametrize("other", [{}, {"agent": {"frames": "off"}}])
def test_a_plan_is_cut_at_the_branch_point(other):
    config = {"games": ["maze"], "agent": {"preset": "lean"}}
    route = [{"action": f"ACTION{number}"} for number in (4, 4, 2, 4, 4, 2)]
    with FakeApi(lambda _: call("play", actions=route)) as api:
        run("pilot", **config, limits={"levels": 1}, model=api.model("anthropic"))
    with FakeApi(lambda _: play("ACTION1")) as api:
        arms = {"same": {}, "other": other}
        run(
            **config,
            limits={"actions": 8},
            branch={"from": "pilot", "turn": 2},
            arms=arms,
            model=api.model("anthropic"),
        )
    assert scores("results/pilot")["score"] > 0 and api.refusals == []
    for arm in arms:
        assert [action for action, _ in steps(f"results/run/{arm}/maze")[1:]] == route[:2] + [{"action": "ACTION1"}] * 6
    assert any("Played 2 of 6" in view.text for view in api.views) == (not other)


@pytest.mark.parametrize("source_then", ["extended", "deleted"])
def test_an_arm_that_is_added_later_starts_where_the_first_did(source_then):
    config = {"games": ["maze", "flash"], "jobs": 1}
    with FakeApi(chaotic) as api:
        config["model"] = api.model("anthropic")
        run("pilot", **config, limits={"actions": 30, "usd": 0.1}, status=3)
        branched = config | {"limits": {"actions": 30}, "branch": {"from": "pilot"}}
        run(**branched, arms={"a": {}})
        if source_then == "extended":
            run("pilot", **config, limits={"actions": 30})
        else:
            shutil.rmtree("results/pilot")
        run(**branched, arms={"a": {}, "b": {}})
        run("run", "--redo", "a/maze", **branched, arms={"a": {}, "b": {}})
    a, b = ([each["inherited_actions"] for each in scores(f"results/run/{arm}")["episodes"]] for arm in "ab")
    assert a == b and 0 < a[0] < 30 and a[1] == 0
    assert steps("results/run/a/maze") == steps("results/run/b/maze")


def test_a_later_arm_gets_a_fresh_context_if_the_first_did_and_is_refused_if_it_alone_needs_one():
    pilot()
    config = FLASH | {"limits": {"actions": scores("results/pilot")["actions"] + 1}, "branch": {"from": "pilot"}}
    with FakeApi(waiting) as api:
        run("fresh", **config, arms={"off": ON_AND_OFF["off"]}, model=api.model("anthropic"))
        run("fresh", **config, arms=ON_AND_OFF, model=api.model("anthropic"))
        assert [view.fresh for view in api.views] == [True, True]
        run(**config, arms={"on": {}}, model=api.model("anthropic"))
    refused("needs a fresh context", **config, arms=ON_AND_OFF)


def test_every_player_of_a_chain_is_named():
    run("trace", **FLASH, model=replaying(flash=[{"action": "ACTION5"}] * 5))
    with FakeApi(waiting) as api:
        run("second", **FLASH, limits={"actions": 7}, branch={"from": "trace"}, model=api.model("anthropic"))
        run("third", **FLASH, limits={"actions": 8}, branch={"from": "second"}, model=api.model("openai"))
    run(**FLASH, limits={"actions": 9}, branch={"from": "third"})
    run("early", **FLASH, limits={"actions": 9}, branch={"from": "third", "turn": 3})
    assert "8 actions played by replay (5) and claude-opus-5 (2) and gpt-5.6-sol (1)," in str(scores()["notes"])
    assert "3 actions played by replay," in str(scores("results/early")["notes"])


def test_arms_cannot_have_guides_of_their_own():
    pilot("first")
    shutil.copytree("results/first", "results/second")
    Path("results/second/flash/GUIDE.md").write_text("Something else.", encoding="utf-8")
    pilot(agent={"guides": "first"})
    arms = {name: {"agent": {"guides": name}} for name in ("first", "second")}
    refused("agent.guides must be set as it was", **FLASH, branch={"from": "pilot"}, arms=arms)


@pytest.mark.parametrize("actions", [10, 11])
def test_an_arm_whose_level_cutoff_the_source_has_passed_is_refused(actions):
    run("pilot", **FLASH, model=replaying(flash=[{"action": "ACTION5"}] * actions))
    arms = {"vista": {}, "native": {"agent": {"preset": "native"}}}
    refused("limits.level_cutoff (5)", **FLASH, branch={"from": "pilot"}, arms=arms)
    run(**FLASH, branch={"from": "pilot", "turn": 9}, arms=arms, limits={"actions": 12})


def test_repeats_that_the_source_lacks_play_again_from_its_point():
    pilot()
    config = FLASH | {"branch": {"from": "pilot", "level": 2}}
    with FakeApi(scripted(players.flash)) as api:
        run(**config, repeats=1, model=api.model("anthropic"))
        run(**config, repeats=3, jobs=1, model=api.model("anthropic"))
    assert [each["score"] for each in scores()["episodes"]] == [100] * 3
    assert steps("results/run/flash") == steps("results/run/flash.r1") == steps("results/run/flash.r2")
    vista("score", "results/run", "--verify")
    vista("export", "results/run/flash.r2", "--trace", "flash.json")
    assert json.loads(Path("flash.json").read_bytes())["repeat"] == 0


def test_the_source_is_found_as_it_is_written():
    run("main", **FLASH, limits={"actions": 2})
    run("pilot", **FLASH, arms={"on": {"limits": {"actions": 3}}, "off": {"limits": {"actions": 4}}})
    refused("/no/such/main is not a run", **FLASH, branch={"from": "/no/such/main"})
    refused("has no arm zoom. Its arms are off, on.", **FLASH, branch={"from": "pilot"}, arms={"zoom": {}})
    refused("has no arm zoom. Its arms are off, on.", **FLASH, branch={"from": "pilot/zoom"})
    assert "has no episode" in run(**FLASH, agent={"guides": "/no/such/main"}, status=2).err
    run(**FLASH, limits={"actions": 5}, branch={"from": "pilot/on"})
    assert scores()["inherited_actions"] == 3


def test_arms_go_on_from_their_own_sources_only_if_they_differ_as_those_did():
    config = {"games": ["maze"], "branch": {"from": "pilot"}, "limits": {"actions": 12}}
    with FakeApi(chaotic) as api:
        run("pilot", games=["maze"], limits={"actions": 8}, arms=ON_AND_OFF, model=api.model("anthropic"))
        run("more", **config, arms=ON_AND_OFF, model=api.model("anthropic"))
    assert vista("compare", "results/more/on", "results/more/off", "--format", "json").json["unfair"] == []
    refused("the source's arms differed in agent.frames", **config, arms={"on": {}, "off": {}})


def test_two_runs_from_one_source_that_started_differently_pass_no_gate():
    config = {"benchmark": "visual-memory", "model": {"provider": "reference"}}
    run("pilot", **config, limits={"actions": 1})
    run("a", **config, branch={"from": "pilot"})
    run("b", **config, branch={"from": "pilot"}, agent={"frames": "off"})
    failed = vista("compare", "results/b", "results/a", "--min-gain", "-100", status=1)
    assert "Not a fair comparison: one kept the source's conversation" in failed.out and "not fair" in failed.err


def test_check_replays_the_source_and_finds_a_game_that_no_longer_gets_there(monkeypatch):
    run("pilot", games=["maze"], limits={"actions": 3})
    monkeypatch.setattr("vista_cli.environments.practice.games.DARK", 3)
    checked = vista("check", "--config", write_config(games=["maze"], branch={"from": "pilot"}), status=1)
    assert "cannot reach its starting point: at turn 0" in checked.out


def test_equal_arms_cannot_go_on_from_sources_that_played_other_traces():
    arms = {arm: {"model": replaying(arm, flash=[{"action": f"ACTION{n}"}])} for n, arm in enumerate("ab", 1)}
    run("pilot", **FLASH, arms=arms)
    refused("differed in model.traces", **FLASH, arms={"a": {}, "b": {}}, branch={"from": "pilot"})


@pytest.mark.parametrize("later", [False, True])
def test_a_source_that_was_paused_is_no_fair_start_for_each_arm(later):
    config = FLASH | {"jobs": 1, "arms": {"a": {}, "b": {}}}
    branch = config | {"branch": {"from": "pilot"}, "limits": {"actions": 30}}
    with FakeApi(waiting) as api:
        run("pilot", **config, limits={"usd": 0.05, "actions": 12}, model=api.model("openai"), status=None)
        assert 0 < scores("results/pilot/a")["actions"] < 11
        if later:
            run(**branch | {"arms": {"a": {}}}, model=api.model("anthropic"))
            run("pilot", **config, limits={"actions": 12}, model=api.model("openai"))
    refused("paused at different places", **branch)


def test_one_point_written_in_two_ways_is_still_checked():
    config = {"benchmark": "visual-memory", "model": {"provider": "reference"}}
    run("pilot", **config, limits={"actions": 1})
    run("a", **config, branch={"from": "pilot"})
    run("b", **config, branch={"from": "pilot", "turn": 1}, agent={"frames": "off"})
    assert (
        "fresh context" in vista("compare", "results/a", "results/b", "--format", "json", status=None).json["unfair"][0]
    )
