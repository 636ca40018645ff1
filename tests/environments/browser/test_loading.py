"""However slowly a game's files come, it plays the same. What does not come is an error that can be continued."""

import asyncio
import errno
import threading
import time
import wave
from pathlib import Path

import pytest
from PIL import Image

from tests.support.browser_games import (
    decision,
    gamestore_assets,
    gameworld_assets,
    needs_browser,
    press,
    real_assets,
    write,
)
from tests.support.commands import replaying, run, scores
from vista_cli.environments.browser import tab, watchdog
from vista_cli.environments.browser.file_proxy import FileHandler
from vista_cli.environments.gamestore.public import LIBRARIES

pytestmark = needs_browser
STORE, WORLD = Path("assets/games/game1"), Path("assets/benchmark/01_walker")
LIBRARY = LIBRARIES[0]
PATIENCE = 0.1
DELAY = 6 * PATIENCE

HIDE = "const reveal = ((real) => () => (window.getGameState = real))(getGameState); getGameState = undefined;"
STARTS = {
    "script": "</script><script src=slow.js></script><script>reveal()",
    "module": "</script><script type=module>import './first.js'; reveal()",
    "library": f"</script><script src='{LIBRARY.asked}'></script><script>reveal()",
    "load event": "onload = reveal</script><img src=slow.png><script>",
    "import()": "import('./first.js').then(reveal)",
    "import() of a library": f"setTimeout(() => import('{LIBRARY.asked}').then(reveal), 50)",
    "fetch": "fetch('slow.js').then((reply) => reply.text()).then(reveal)",
    "xhr": "const x = new XMLHttpRequest(); x.onload = reveal; x.open('GET', 'slow.js'); x.send()",
    "image attribute": "setTimeout(() => Object.assign(new Image(), {onload: reveal}).setAttribute('src', 'slow.png'))",
    "child frame": "onload = reveal</script><iframe src=slow.html></iframe><script>",
}


@pytest.fixture
def slow_down(monkeypatch):
    """Call it to make files with this in their name, and all libraries, outlast the clock's patience."""
    serve, route = FileHandler.do_GET, tab.Tab._library

    def begin(name="slow"):
        def slow_file(self):
            if name in self.path:
                time.sleep(DELAY)
            serve(self)

        async def slow_library(self, asked):
            await asyncio.sleep(DELAY)
            await route(self, asked)

        monkeypatch.setattr(tab, "LOAD_SECONDS", PATIENCE)
        monkeypatch.setattr(FileHandler, "do_GET", slow_file)
        monkeypatch.setattr(tab.Tab, "_library", slow_library)

    return begin


def add_files(folder):
    write(folder / "first.js", "import './slow.js';")
    write(folder / "slow.js", "")
    write(folder / "slow.html", "")
    Image.new("RGB", (1, 1), (1, 2, 3)).save(folder / "slow.png")


def seen(seat):
    return seat.read("__vista.frames"), seat.now.measures, [frame.png for frame in seat.now.frames]


@pytest.mark.parametrize("start", STARTS)
def test_a_slow_start_runs_the_same_frames(lab, slow_down, start):
    write(Path("assets/libs", LIBRARY.name), "")
    assets = gamestore_assets(game1=HIDE + STARTS[start])
    add_files(STORE)
    quick = lab.seat("ai-gamestore", assets)
    slow_down()
    assert seen(lab.seat("ai-gamestore", assets)) == seen(quick)


def test_a_slow_restart_runs_the_same_frames(lab, slow_down):
    assets = gamestore_assets(game1=HIDE + STARTS["module"])
    add_files(STORE)
    quick = lab.seat("ai-gamestore", assets)
    quick.play({"restart": True})
    slow_down()
    slow = lab.seat("ai-gamestore", assets)
    slow.play({"restart": True})
    assert seen(slow) == seen(quick)


def test_a_bridge_a_level_and_a_background_that_come_slowly_take_no_game_time(lab, slow_down):
    script = """
        const bridge = gameAPI;
        delete window.gameAPI;
        import("./first.js").then(() => (window.gameAPI = bridge));
        onFrame = () => {
            if (game.x !== 5) return;
            import("./slow.js?level").then(() => (game.coins = game.x));
            document.body.style.background = "url(slow.png)";
        };"""
    assets = gameworld_assets(script=script)
    add_files(WORLD)
    quick = lab.seat("gameworld", assets)
    quick.play(press("ArrowRight"))
    slow_down()
    slow = lab.seat("gameworld", assets)
    slow.play(press("ArrowRight"))
    assert seen(slow) == seen(quick)
    assert (slow.read("game.coins"), slow.pixel(5, 100)) == (5, (1, 2, 3))


IMPORTS = {
    "a new file": "import(`./first.js?${state.frames}`)",
    "a missing file": "import('./slow-and-missing.js')",
    "a blob": "import(URL.createObjectURL(new Blob([''], { type: 'text/javascript' })))",
    "made at run time": "eval('imp' + `ort('./slow.js?${state.frames}')`)",
    "in a child frame": "frames[0].eval(`import('/slow.js?${state.frames}')`)",
}


@pytest.mark.parametrize("kind", IMPORTS)
def test_every_import_during_play_ends_before_the_next_frame(lab, slow_down, kind):
    script = f"""
        document.body.append(document.createElement("iframe"));
        const ended = [], end = () => ended.push(state.frames);
        onFrame = () => state.frames % 20 === 5 && {IMPORTS[kind]}.then(end, end);"""
    assets = gamestore_assets(game1=script)
    add_files(STORE)
    slow_down()
    assert lab.seat("ai-gamestore", assets).read("ended") == [5, 25, 45]


def test_importing_a_loaded_module_again_ends_on_the_same_frame_each_time(lab, slow_down):
    script = """const waits = [];
        onFrame = () => {
            const began = state.frames;
            if (began % 6 === 1) import("./first.js").then(() => waits.push(state.frames - began));
        }"""
    assets = gamestore_assets(game1=script)
    add_files(STORE)
    quick = lab.seat("ai-gamestore", assets).read("waits")
    slow_down()
    assert lab.seat("ai-gamestore", assets).read("waits") == quick
    assert len(quick) == 10


def test_frames_on_which_nothing_is_imported_do_not_ask_the_runner_about_files(lab):
    assets = gamestore_assets(game1="import('./first.js')")
    add_files(STORE)
    seat = lab.seat("ai-gamestore", assets)
    seat.read("{ const ask = __vistaFiles; window.asked = 0; __vistaFiles = () => (asked++, ask()); 0 }")
    seat.play(decision())
    assert seat.read("asked") == 2  # before the decision and after it


def test_the_browsers_own_slow_work_is_not_given_up_on(lab, monkeypatch):
    """A fetch is held by its promise alone, as a compile or a decode is: the runner does not wait for it."""
    monkeypatch.setattr(tab, "LOAD_SECONDS", PATIENCE)
    script = """onFrame = () => {
        if (game.x === 5) fetch("index.html").then((reply) => reply.blob()).then(() => (game.coins = game.x));
    }"""
    seat = lab.seat("gameworld", gameworld_assets(script=script))
    copy = FileHandler.copyfile
    monkeypatch.setattr(FileHandler, "copyfile", lambda *arguments: (time.sleep(DELAY), copy(*arguments)))
    seat.play(press("ArrowRight"))
    assert seat.read("game.coins") == 5


def test_a_page_that_never_finishes_loading_goes_on_the_same_way_each_time(lab, slow_down):
    slow_down()
    script = "const inner = document.body.appendChild(document.createElement('iframe')); inner.contentDocument.open();"
    assets = gamestore_assets(game1=f"{script} new Response(new ReadableStream()).text()")
    first, second = (lab.seat("ai-gamestore", assets) for _ in range(2))
    assert seen(first) == seen(second)
    assert first.read("state.frames") == 60


def test_what_the_browser_does_not_report_on_or_does_not_finish_reading_is_not_waited_for(lab, monkeypatch):
    monkeypatch.setattr(tab, "LOAD_SECONDS", 6000)
    script = """
        new Worker("worker.js");
        new Audio("long.wav");
        new Audio("long.wav?unwanted").preload = "none";
        setTimeout(() => document.body.append(document.querySelector("script[src='moved.js']")), 100);
        document.write('<script src="moved.js"><' + '/script>');
        fetch("long.wav", { cache: "no-store" });
        new Image().src = "https://example.invalid/tracker.gif";
        document.body.append(Object.assign(document.createElement("script"), { src: "missing.js" }));"""
    assets = gamestore_assets(game1=script)
    write(STORE / "worker.js", "")
    write(STORE / "moved.js", "")
    with wave.open(str(STORE / "long.wav"), "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes(bytes(60_000_000))
    seat = lab.seat("ai-gamestore", assets)
    assert seat.play({"restart": True}, decision("Z")).measures == {"best": 100}


def test_a_sandboxed_frame_and_a_worklet_do_not_keep_a_game_from_starting(lab, monkeypatch):
    monkeypatch.setattr(tab, "LOAD_SECONDS", PATIENCE)
    script = (
        "new AudioContext().audioWorklet.addModule('slow.js')</script><iframe sandbox src=slow.html></iframe><script>"
    )
    assets = gamestore_assets(game1=script)
    add_files(STORE)
    assert lab.seat("ai-gamestore", assets).play(decision("Z")).measures == {"best": 100}


def play_one_game(status):
    assets = gamestore_assets(game1="</script><script src=bonus.js></script><script>")
    write(STORE / "bonus.js", "state.score = 7")
    config = {"model": replaying(game1=[decision("Z")]), "limits": {"actions": 1}}
    run(benchmark="ai-gamestore", assets=assets, status=status, **config)
    (episode,) = scores()["episodes"]
    return episode["end"], episode.get("cause") or episode["raw_score"]


def test_a_file_that_never_comes_is_named_and_the_run_continues(monkeypatch):
    serve, release = FileHandler.do_GET, threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(tab, "LOAD_SECONDS", PATIENCE)
        patch.setattr(watchdog, "PATIENCE", 5)
        patch.setattr(FileHandler, "do_GET", lambda self: release.wait() if "bonus" in self.path else serve(self))
        ended = play_one_game(status=3)
    release.set()
    assert ended == ("error", "the page did not load: /bonus.js took over 5 s")
    assert play_one_game(status=0) == ("action_limit", 107)


def test_a_file_that_cannot_be_read_is_an_error_and_not_a_game_without_it(monkeypatch):
    def out_of_handles(path, mode):
        if path.endswith("bonus.js"):
            raise OSError(errno.EMFILE, "Too many open files")
        return open(path, mode)

    with monkeypatch.context() as patch:
        patch.setattr("http.server.open", out_of_handles, raising=False)
        assert play_one_game(status=3) == ("error", "the page did not load: /bonus.js gave net::ERR_EMPTY_RESPONSE")
    assert play_one_game(status=0) == ("action_limit", 107)


@pytest.mark.parametrize("game", ["game1", "game2", "game3"])
def test_real_games_open_the_same_when_they_load_slowly(lab, slow_down, game):
    assets = real_assets("VISTA_TEST_GAMESTORE")
    quick = lab.seat("ai-gamestore", assets, game)
    slow_down("globals.js")
    assert seen(lab.seat("ai-gamestore", assets, game)) == seen(quick)
