"""Only a page that makes no progress is taken for a hung one."""

import threading

import psutil
import pytest

from tests.support.browser_games import gameworld_assets, needs_browser, press
from vista_cli.environments.base import GameError
from vista_cli.environments.browser import watchdog

pytestmark = needs_browser


def test_a_page_that_is_slow_or_gets_no_processor_is_not_hung(lab, monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE", 1)
    slow = """const wallClock = () => new File([], "").lastModified;
        onFrame = () => { for (const end = wallClock() + 100; wallClock() < end; ); }"""
    seat = lab.seat("gameworld", gameworld_assets(script=slow))
    seat.play(press("ArrowRight", 0.4))
    seat.read("void (onFrame = () => {})")
    renderers = [each for each in psutil.Process().children(recursive=True) if "=renderer" in str(each.cmdline())]
    for process in renderers:
        process.suspend()
    threading.Timer(2.5, lambda: [process.resume() for process in renderers]).start()
    seat.play(press("ArrowRight", 0.1))
    assert seat.read("game.x") == 30


def test_a_page_that_waits_for_ever_is_given_up_on(lab, monkeypatch):
    seat = lab.seat("gameworld", gameworld_assets())
    monkeypatch.setattr(watchdog, "PATIENCE", 0.15)
    seat.read("void (__vista.api.run = () => new Promise(() => {}))")
    with pytest.raises(GameError, match=r"the page hung: no answer in 1\.5 s"):
        seat.play(press("ArrowRight"))
