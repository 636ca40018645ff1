"""A paused run meets a release with other keys, defaults, wording or browser."""

import json
from pathlib import Path

import pytest

from tests.support import players
from tests.support.browser_games import decision, gamestore_assets, needs_browser
from tests.support.commands import cut, events, replaying, run, scores, vista
from tests.support.fake_api import FakeApi
from tests.support.viewing import edit_log
from vista_cli.config import presets
from vista_cli.environments.arc import game
from vista_cli.environments.base import Role, Task
from vista_cli.environments.frame import Frame
from vista_cli.environments.practice.benchmark import Practice
from vista_cli.files import digest

RUN = Path("results/run")


@pytest.fixture
def api():
    with FakeApi(players.chaotic) as api:
        yield api


def play(api, usd, status=0, **agent):
    limits = {"actions": 12, "usd": usd}
    return run(games=["maze", "flash"], jobs=1, model=api.model("anthropic"), agent=agent, limits=limits, status=status)


def edit_record(change):
    record = json.loads((RUN / "run.json").read_bytes())
    change(record)
    (RUN / "run.json").write_text(json.dumps(record), encoding="utf-8")


def mixing():
    return next((note for note in scores()["notes"] if note.startswith("Versions were mixed")), None)


def test_a_run_under_one_release_is_not_called_mixed(api):
    play(api, 0.03, status=3)
    play(api, 50)
    assert mixing() is None and events(RUN / "maze", "upgrade") == []


def test_a_key_that_the_run_never_had_or_that_is_gone_strands_nothing(api):
    def as_an_earlier_release(record):
        del record["config"]["agent"]["scratchpad"]
        record["config"]["agent"]["retired"] = True

    play(api, 0.03, status=3)
    edit_record(as_an_earlier_release)
    edit_log(RUN / "maze", lambda log: as_an_earlier_release(log[0]))
    assert "agent.scratchpad (false -> true)" in play(api, 50, status=2, scratchpad=True, notes=False).err
    play(api, 50)
    assert "the set of config keys changed" in mixing()


def test_a_run_keeps_the_defaults_that_it_began_with(api, monkeypatch):
    play(api, 0.03, status=3, preset="lean")
    monkeypatch.setitem(presets.PRESETS, "lean", presets.PRESETS["lean"] | {"context_tokens": 77_000, "history": True})
    monkeypatch.setitem(presets.LEAN_GRID, "scale", 6)
    assert "agent.scale (4 -> 6)" in play(api, 50, status=2, preset="lean", scale=6).err
    play(api, 50, preset="lean")
    agent = events(RUN / "flash")[0]["config"]["agent"]
    assert (agent["context_tokens"], agent["history"], agent["scale"]) == (100_000, False, 4)


def test_taking_out_a_key_that_was_set_is_a_change(api):
    play(api, 0.03, status=3, context_tokens=9000)
    assert "agent.context_tokens (9000 -> 200000)" in play(api, 50, status=2).err


def test_a_paused_run_keeps_its_prompt_and_tools_in_every_episode(api, monkeypatch):
    play(api, 0.03, status=3)
    monkeypatch.setattr(
        game.GridGame, "roles", (Role(briefing="New words.", action=game.Action, controls="Also new."),)
    )
    play(api, 50)
    assert api.refusals == []
    assert len({(view.system, str(view.tools)) for view in api.views}) == 1
    assert [episode["model_calls"] > 0 for episode in scores()["episodes"]] == [True, True]
    assert "changed" not in str(scores()["notes"])


def test_wording_that_no_episode_has_logged_is_todays_and_the_scores_say_so(api, monkeypatch):
    def own_words(self, *arguments, real=game.GridGame.__init__):
        real(self, *arguments)
        self.roles = (Role(briefing=f"{words} {arguments[0].id}.", action=game.Action, controls="Move."),)

    monkeypatch.setattr(game.GridGame, "__init__", own_words)
    words = "Old"
    play(api, 0.03, status=3)
    words = "New"
    play(api, 50)
    assert {view.system.partition(".")[0] for view in api.views} == {"Old maze", "New flash"}
    assert "the prompts changed" in mixing()


def test_a_game_that_a_release_has_renamed_continues_as_it_was_recorded(api, monkeypatch):
    def catalog(self, assets, games, real=Practice.catalog):
        found = real(self, assets, games)
        for number, task in enumerate(found.tasks):
            found.tasks[number] = Task(id=task.id, game=task.game, version="2", info=task.info, former_versions=former)
        return found

    play(api, 0.03, status=3)
    monkeypatch.setattr(Practice, "catalog", catalog)
    former = ()
    assert "the game version of maze" in play(api, 50, status=2).err
    former = ("1",)
    play(api, 50)
    vista("score", "results", "--verify")


@needs_browser
@pytest.mark.parametrize(("build", "best", "status"), [("1.0", None, 0), (None, None, 3), ("1.0", 12345, 3)])
def test_another_chromium_may_draw_other_pixels_but_not_give_another_score(build, best, status):
    config = {"benchmark": "ai-gamestore", "assets": gamestore_assets(), "limits": {"actions": 4}}
    config["model"] = replaying(game1=[decision("HOLD_RIGHT")] * 4)
    run(**config)
    cut(RUN / "game1", 8)
    path = RUN / "game1/frames/000001-004.png"
    path.write_bytes(Frame(Frame.from_png(path.read_bytes()).image.rotate(180)).png)

    def as_drawn_before(log):
        step = next(event for event in log if event.get("turn") == 1)
        step["frames"][-1] = digest(path.read_bytes())
        step["measures"]["best"] = best or step["measures"]["best"]
        log[0]["versions"]["chromium"] = build or log[0]["versions"]["chromium"]

    edit_log(RUN / "game1", as_drawn_before)
    shown = run(**config, status=status).out
    assert ("no longer replays the same" in shown) == (status == 3)
    assert ("Versions were mixed: chromium" in shown) == bool(build)
