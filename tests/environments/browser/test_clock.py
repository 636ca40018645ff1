"""The virtual clock, in real Chromium."""

import io
import time
import wave
from pathlib import Path

import pytest
from PIL import Image

from tests.support.browser_games import gameworld_assets, needs_browser, press, write
from vista_cli.environments.browser import tab
from vista_cli.environments.browser.file_proxy import FileHandler

pytestmark = needs_browser
GAME = Path("assets/benchmark/01_walker")


def wait(seconds):
    return {"action": "wait", "duration": seconds}


def on_c(code):
    return f"let log = []; addEventListener('keydown', (event) => {{ if (event.key === 'c') {{ {code} }} }});"


def seat_at(lab, script="", **options):
    return lab.seat("gameworld", gameworld_assets(script=script), **options)


@pytest.mark.parametrize("clock", ["virtual", "real"])
def test_a_second_is_sixty_frames_on_every_clock_of_the_page(lab, clock):
    seat = seat_at(lab, "let ticks = 0; setInterval(() => ticks++, 10)", clock=clock)
    clocks = "[game.frames, ticks, performance.now(), Date.now(), +new Date(), new Event('a').timeStamp]"
    before, began = seat.read(clocks), time.monotonic()
    seat.play(wait(1))
    assert clock == "virtual" or time.monotonic() - began > 0.99
    time.sleep(0.05)  # the game is frozen between actions
    passed = [after - first for first, after in zip(before, seat.read(clocks), strict=True)]
    assert passed == pytest.approx([60, 100, 1000, 1000, 1000, 1000])


def test_timers_fire_in_order_at_their_own_times(lab):
    script = """
        const began = performance.now(), note = (name) => log.push([name, Math.round(performance.now() - began)]);
        setTimeout(note, 30, "late");
        setTimeout(() => { note("first"); Promise.resolve().then(() => note("promise")); }, 5);
        setTimeout(note, 5, "second");
        clearTimeout(setTimeout(note, 1, "cancelled"));
        cancelAnimationFrame(requestAnimationFrame(() => note("cancelled")));
        requestAnimationFrame(() => note("frame"));
        (function forever() { setTimeout(forever) })();"""
    seat = seat_at(lab, on_c(script))
    seat.play(press("c"))
    assert seat.read("log") == [["first", 5], ["promise", 5], ["second", 5], ["frame", 17], ["late", 30]]


def test_a_page_that_spins_on_the_time_gets_past_it(lab):
    seat = seat_at(lab, on_c("const end = Date.now() + 20; while (Date.now() < end); log.push('past')"))
    seat.play(press("c"))
    assert seat.read("log") == ["past"]


def test_chance_and_the_date_follow_the_seed_and_the_repeat(lab):
    chance = "[Math.random(), crypto.getRandomValues(new Uint32Array(1))[0], crypto.randomUUID(), Date.now()]"
    first, again, *others = (seat_at(lab, **more).read(chance) for more in ({}, {}, {"seed": 1}, {"repeat": 1}))
    assert first == again
    assert all(mine != theirs for other in others for mine, theirs in zip(first, other, strict=True))


def test_css_and_web_animations_move_by_game_time_and_send_their_events(lab):
    setup = """document.body.insertAdjacentHTML("beforeend", `<style>
        div { width: 10px; height: 10px; background: lime } @keyframes grow { to { width: 110px } }</style>
        <div id=css></div><div id=eased style="transition: width 1s linear"></div>
        <div id=web></div><div id=held></div>`);"""
    start = """
        const began = game.frames, note = (name) => () => log.push([name, game.frames - began]);
        css.style.animation = "grow 1s linear forwards";
        held.style.animation = "grow 1s linear paused";
        eased.style.width = "110px";
        css.onanimationend = note("css");
        eased.addEventListener("transitionend", note("transition"));
        web.animate([{ width: "110px" }], { duration: 1000, fill: "forwards" }).finished.then(note("web"));"""
    seat = seat_at(lab, setup + on_c(start))
    seat.play(press("c", 0.5))
    time.sleep(0.1)
    assert seat.read("[css, eased, web, held].map((box) => box.offsetWidth)") == [60, 60, 60, 10]
    assert [seat.pixel(x, y)[1] == 255 for y in (65, 75, 85) for x in (58, 62)] == [True, False] * 3
    seat.play(wait(1))
    assert dict(seat.read("log")) == {"css": 59, "transition": 59, "web": 59}  # before the 60th frame is drawn


def test_loading_takes_no_game_time(lab, monkeypatch):
    loads = """
        const began = game.frames, note = (name) => () => log.push([name, game.frames - began]);
        Object.assign(new Image(), { onload: note("image"), src: "/dot.png" });
        fetch("slow.json").then((reply) => reply.json()).then(note("fetch"));
        const request = Object.assign(new XMLHttpRequest(), { onload: note("xhr") });
        request.open("GET", "slow.json?2");
        request.send();
        document.head.append(Object.assign(document.createElement("script"), { onload: note("script"), src: "a.js" }));
        new Audio("beep.wav").oncanplaythrough = note("audio");
        fetch("beep.wav").then((reply) => reply.arrayBuffer())
            .then((data) => new AudioContext().decodeAudioData(data)).then(note("decoded"));
        indexedDB.open("saves").onsuccess = note("database");
        document.body.style.background = "url(dot.png?2)";"""
    seat = seat_at(lab, on_c(loads))
    Image.new("RGB", (1, 1), (1, 2, 3)).save(GAME / "dot.png")
    write(GAME / "slow.json", "{}")
    write(GAME / "a.js", "")
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(1600))
    (GAME / "beep.wav").write_bytes(sound.getvalue())
    serve = FileHandler.do_GET
    monkeypatch.setattr(FileHandler, "do_GET", lambda self: (time.sleep(0.1), serve(self)))
    seat.play(press("c"))
    names = ["image", "fetch", "xhr", "script", "audio", "decoded", "database"]
    assert dict(seat.read("log")) == dict.fromkeys(names, 0)
    assert seat.pixel(5, 100) == (1, 2, 3)


def test_a_game_in_a_child_frame_shares_the_clock_and_resets_by_reloading(lab):
    assets = gameworld_assets()
    (GAME / "index.html").rename(GAME / "inner.html")
    write(GAME / "index.html", "<iframe src='inner.html?reload=1'></iframe>")
    seat = lab.seat("gameworld", assets)
    seat.play(press("ArrowLeft"))
    seat.read("frames[0].focus()")
    seat.play(press("ArrowRight", 0.5))
    assert seat.read("frames[0].eval('game.x')") == 30
    assert seat.play(press("x")).attempt_end == "death"
    assert seat.read("frames[0].eval('[game.x, started]')") == [0, True]


def test_a_load_that_ends_with_no_event_is_not_waited_out(lab, monkeypatch):
    monkeypatch.setattr(tab, "LOAD_SECONDS", 6000)
    script = """
        Object.assign(new Audio(), { innerHTML: "<source src=missing.ogg>" }).load();
        Object.assign(new Image(), { src: "missing.png" }).removeAttribute("src");
        document.body.append(Object.assign(document.createElement("iframe"), { src: "javascript:false" }));
        new Worker("worker.js");"""
    seat = seat_at(lab, on_c(script))
    write(GAME / "worker.js", "importScripts('part.js')")
    write(GAME / "part.js", "")
    seat.play(press("c"), press("ArrowRight"))
    assert seat.read("game.x") == 12


def test_a_load_that_never_reports_back_is_given_up_on(lab, monkeypatch):
    monkeypatch.setattr(tab, "LOAD_SECONDS", 0.3)
    seat = seat_at(lab, on_c("new Response(new ReadableStream()).text()"))
    seat.play(press("c"), press("ArrowRight"))
    assert seat.read("game.x") == 12
