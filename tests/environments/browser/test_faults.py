"""A bad page or a dead browser costs one episode at most, and no page reaches past its own files."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.browser_games import decision, gamestore_assets, needs_browser, write
from tests.support.commands import replaying, run, scores, vista, write_config
from vista_cli.environments.base import GameError
from vista_cli.environments.browser import chromium, watchdog
from vista_cli.environments.gamestore.game import StoreGame
from vista_cli.errors import UserError


def browsers():
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if {"--remote-debugging-pipe", *chromium.FLAGS} <= set(process.cmdline()):
                found.append(process)
    return found


def kill_browser():
    for process in browsers():
        with suppress(psutil.Error):
            process.kill()


def kill_renderers():
    for process in browsers()[0].children(recursive=True):
        with suppress(psutil.Error):
            if "--type=renderer" in " ".join(process.cmdline()):
                process.kill()


def kill_driver():
    """The node process through which Playwright runs this test's browser."""
    (driver,) = {process.parent() for process in browsers()} - set(browsers())
    assert "run-driver" in driver.cmdline()
    driver.kill()


def on_z(code):
    return f"onFrame = () => {{ if (state.score >= 100) {{ {code} }} }}"


def play_all(status, **games):
    traces = replaying(**{name: [decision("HOLD_RIGHT"), decision("Z"), decision()] for name in games})
    assets = gamestore_assets(**games)
    run(benchmark="ai-gamestore", assets=assets, model=traces, jobs=3, limits={"actions": 3}, status=status)
    return {entry["game"]: (entry["end"], entry.get("cause") or entry["raw_score"]) for entry in scores()["episodes"]}


@needs_browser
def test_each_bad_page_ends_only_its_own_episode(monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE", 3)
    ends = play_all(
        3,
        game1=on_z("while (true);"),
        game2=on_z("throw new Error('oops')"),
        game3=on_z("location.reload()"),
        game4=on_z("if (state.frames % 60 === 0) { alert('a'); confirm('b'); open('about:blank') }"),
        game5="throw new Error('harmless')",
        game6="requestAnimationFrame(function f() { requestAnimationFrame(f); if (state.score > 99) missing() })",
        game7="window.getGameState = undefined",
    )
    assert ends == {
        "game1": ("error", "the page hung: its scripts ran for 3 s without ending a frame"),
        "game2": ("error", "the game threw Error: oops"),
        "game3": ("error", "the page reloaded itself"),
        "game4": ("action_limit", 112),
        "game5": ("action_limit", 112),
        "game6": ("error", "the game threw ReferenceError: missing is not defined"),
        "game7": ("error", "the page never made its canvas #defaultCanvas0 and its getGameState()"),
    }
    assert scores()["score"] is None
    assert not browsers()


@needs_browser
def test_a_page_that_always_crashes_the_browser_takes_no_other_episode_with_it(monkeypatch):
    act = StoreGame.act

    async def crashing(self, action):
        if self.files.root.name == "game2" and ["Z"] in action.segments:
            kill_browser()
        return await act(self, action)

    monkeypatch.setattr(StoreGame, "act", crashing)
    assert play_all(3, game1="", game2="", game3="", game4="") == {
        "game1": ("action_limit", 112),
        "game2": ("error", "the browser crashed 3 times in a row on this page"),
        "game3": ("action_limit", 112),
        "game4": ("action_limit", 112),
    }
    assert not browsers()


@needs_browser
@pytest.mark.parametrize("moment", ["before a step", "during a step"])
def test_a_dead_driver_costs_no_episode_in_play_or_still_to_start(monkeypatch, moment):
    act, killed = StoreGame.act, []

    async def killing(self, action):
        if ["Z"] not in action.segments or killed:
            return await act(self, action)
        killed.append(self.files.root.name)
        if moment == "before a step":
            kill_driver()
        else:
            await self.tab.page.expose_function("kill", kill_driver)
            await self.tab.page.evaluate("void (onFrame = () => __vista.hold(kill()))")
        return await act(self, action)

    monkeypatch.setattr(StoreGame, "act", killing)
    games = dict.fromkeys(["game1", "game2", "game3", "game4", "game5"], "")
    assert play_all(0, **games) == dict.fromkeys(games, ("action_limit", 112))
    assert killed
    assert not browsers()


@needs_browser
@pytest.mark.parametrize("victim", ["browser", "renderer", "driver"])
def test_a_game_carries_on_unchanged_after_a_crash(lab, victim):
    calm, shaken = (lab.seat("ai-gamestore", gamestore_assets()) for _ in range(2))
    moves = [decision("Z"), {"restart": True}, decision("HOLD_RIGHT")]
    expected = calm.play(*moves, decision("Z"))
    shaken.play(*moves)
    {"browser": kill_browser, "renderer": kill_renderers, "driver": kill_driver}[victim]()
    after = shaken.play(decision("Z"))
    assert [frame.png for frame in after.frames] == [frame.png for frame in expected.frames]
    assert after.measures == {"best": 112}


@needs_browser
def test_a_game_starts_after_the_driver_died_with_no_game_in_play(lab):
    opening = lab.seat("ai-gamestore", gamestore_assets()).now.frames[-1]
    lab.clear()
    kill_driver()
    assert lab.seat("ai-gamestore", gamestore_assets()).now.frames[-1].png == opening.png


@needs_browser
def test_a_game_that_replays_differently_after_a_crash_is_an_error(lab):
    seat = lab.seat("ai-gamestore", gamestore_assets())
    gamestore_assets(game1="state.score = 5")
    kill_browser()
    with pytest.raises(GameError, match="did not replay the same"):
        seat.play(decision())


@needs_browser
def test_a_page_reaches_nothing_but_its_own_files(lab):
    write(Path("assets/games/secret.txt"), "outside the game's folder")
    with socket.create_server(("127.0.0.1", 0)) as other:
        host = f"127.0.0.1:{other.getsockname()[1]}"
        script = f"""
            const tried = (url) => fetch(url, {{ mode: "no-cors" }}).then((reply) => reply.status, () => "refused");
            const results = Promise.all([
                ...["/index.html", "/..%2fsecret.txt", "http://{host}/", "https://{host}/"].map(tried),
                new Promise((resolve) => (new WebSocket("ws://{host}/").onerror = () => resolve("refused"))),
            ]);
            new Image().src = "http://{host}/image";
            navigator.sendBeacon("http://{host}/beacon");
            new Worker(URL.createObjectURL(new Blob(["fetch('http://{host}/worker')"])));"""
        seat = lab.seat("ai-gamestore", gamestore_assets(game1=script))
        assert seat.read("results") == [200, 404, "refused", "refused", "refused"]
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


@needs_browser
def test_episodes_share_a_browser_but_no_storage(lab):
    script = "state.score = Number(localStorage.visits = Number(localStorage.visits ?? 0) + 1)"
    seats = [lab.seat("ai-gamestore", gamestore_assets(game1=script)) for _ in range(2)]
    assert [seat.now.measures["best"] for seat in seats] == [1, 1]
    assert seats[0].game.tab.page.context.browser is seats[1].game.tab.page.context.browser


@pytest.mark.skipif(sys.platform == "win32", reason="programs are found by their extension there")
def test_the_browser_is_the_configured_one_then_playwrights_then_the_one_on_the_path(tmp_path, monkeypatch):
    mine, playwrights, on_path = (tmp_path / name for name in ("mine", "playwrights", "chromium"))
    for path in (mine, playwrights, on_path):
        path.touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert chromium.find(str(mine), str(playwrights)) == str(mine)
    assert chromium.find(None, str(playwrights)) == str(playwrights)
    playwrights.unlink()
    assert chromium.find(None, str(playwrights)) == str(on_path)
    on_path.unlink()
    with pytest.raises(UserError, match="playwright install"):
        chromium.find(None, str(playwrights))


@pytest.mark.parametrize("browser", ["no-such-browser", sys.executable])
def test_a_wrong_browser_stops_the_run_before_it_starts(browser):
    config = write_config(benchmark="ai-gamestore", assets=gamestore_assets(), browser=browser)
    assert "playwright install" in vista("run", "--config", config, status=2).err
    assert "playwright install" in vista("check", "--config", config, status=1).out
    assert not Path("results/run/game1").exists()
