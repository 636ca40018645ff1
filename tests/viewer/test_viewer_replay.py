"""The replay of episodes as real models leave them: views with no optional field, long thoughts, and kills."""

import os
import re
import shutil
from contextlib import chdir
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import players
from tests.support.browser_games import needs_browser
from tests.support.commands import cut, events, replaying, run, scores, vista
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from tests.support.protocols import Answer
from tests.support.viewing import at, edit_log, on_screen, served, unreadable

REGION = {"x": 128, "y": 64, "width": 256, "height": 128}
THOUGHT = "The walls are grey. " * 150 + "So the Needle (1+1) is at the end."
OWN_PARTS = '''
from vista_cli import api


def peek(frames: api.Frames, views: list[int]):
    """Some frames."""
    return ["Seen by my own tool.", *(frames.get(turn) for turn in views)]


class Summarise(api.ContextStrategy):
    async def before_call(self, chat):
        if chat.rounds == 2 and chat.frames.turn == 1:
            chat.restart(await chat.ask("Sum up."))
'''

pytestmark = needs_browser


def terse(view):
    """On the flash game, whose turns 1 and 2 are animations."""
    yield players.play("ACTION5")
    yield players.play("ACTION5")
    yield players.call("inspect", views=[{"region": REGION}, {}])
    yield players.call("read_pixels", views=[{"region": REGION, "rows": 2, "columns": 2}, {"rows": 1, "columns": 1}])
    yield Answer([("play", {"action": "ACTION5"})], THOUGHT)
    yield players.play("ACTION5")
    yield players.play("ACTION5")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("replay")):
        with FakeApi(players.scripted(terse)) as api:
            run("terse", games=["flash"], model=api.model("anthropic"), limits={"actions": 5})
            run("more", games=["flash"], limits={"actions": 6}, branch={"from": "terse"})
        run("lamps", games=["lamps"])
        Path("own.py").write_text(OWN_PARTS, encoding="utf-8")
        script = [players.call("peek", views=[0]), players.play("ACTION5"), Answer(text="All is well.")]
        with FakeApi(players.in_order(*script, players.play("ACTION5"))) as api:
            agent = {"tools": ["own.py:peek"], "context": "own.py:Summarise"}
            run("own", games=["flash"], model=api.model("anthropic"), agent=agent, limits={"actions": 2})
        run("walk", games=["maze"], model=replaying(maze=keys(*[4, 3] * 12, 4, 4, 2, 4, 4, 2)))
        return Path("results").absolute()


def last_frame(results, turn):
    return len(events(results / "terse/flash", "step")[turn]["frames"]) - 1


def test_a_branch_says_where_the_inherited_play_ends(page, address):
    page.goto(f"{address}#episode=more/flash&turn=5")
    at(page, 5)
    expect(page.get_by_text("Up to here, claude-opus-5 played in terse.")).to_be_visible()


def test_a_crop_with_no_turn_leads_to_the_frame_that_it_was_cut_from(page, address, results):
    for number, outlines in ((0, 1), (1, 0)):
        page.goto(f"{address}#episode=terse/flash&turn=3")
        at(page, 3)
        page.locator(".crops figcaption a").nth(number).click()
        at(page, 2, last_frame(results, 2))
        expect(page.locator(".region")).to_have_count(outlines)


@pytest.mark.parametrize(("beside", "width"), [("&beside=more/flash", 1100), ("", 390)])
def test_a_crops_source_comes_into_view(page, address, beside, width):
    page.set_viewport_size({"width": width, "height": 600})
    page.goto(f"{address}#episode=terse/flash{beside}&turn=3")
    caption = page.locator(".crops figcaption a").first
    caption.evaluate("link => link.scrollIntoView()")
    expect(page.locator(".screen").first).not_to_be_in_viewport(ratio=1)
    caption.click()
    expect(page.locator(".region")).to_be_in_viewport(ratio=1)


def test_the_frame_before_an_action_has_that_turns_measures(page, results):
    def measured(log):
        for step in (event for event in log if event["type"] == "step"):
            step["measures"] = {"points": 10 * step["turn"]}

    shutil.copytree(results / "walk", "run")
    edit_log("run/maze", measured)
    vista("view", "run", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri() + "#episode=maze&turn=3")
    expect(page.locator(".turn")).to_contain_text("points 30")
    page.keyboard.press("b")
    expect(page.locator(".turn")).to_contain_text("points 20")


def test_going_back_during_fast_play_and_forward_again_returns_to_that_turn(page, address):
    page.goto(address)
    page.locator("tbody").get_by_text("walk/maze").click()
    page.get_by_label("Speed").select_option("16")
    page.get_by_label("Play or pause").click()
    page.wait_for_function("() => replay.index > 8")
    page.evaluate("() => (window.left = replay, history.back())")
    expect(page.locator(".overview")).to_be_visible()
    turn = page.evaluate("() => left.index")
    page.go_forward()
    at(page, turn)


def test_a_read_pixels_view_with_no_label_says_where_it_looked(page, address, results):
    page.goto(f"{address}#episode=terse/flash&turn=3")
    frame, links = last_frame(results, 2), page.locator('[data-tool="read_pixels"] .chips a')
    place = f"turn 2, frame {frame}"
    expect(links).to_have_text([f"{place}, x 128 to 383, y 64 to 191", f"{place}, the whole frame"])
    links.first.click()
    at(page, 2, frame)
    expect(page.locator(".region")).to_have_attribute("style", re.compile("left: 25%; top: 12.5%; width: 50%"))


def test_a_levels_bar_opens_that_level_without_the_last_ones_click(page, address, results):
    page.goto(address)
    page.get_by_label(re.compile("^lamps, level 2")).click()
    at(page, scores(results / "lamps")["episodes"][0]["level_actions"][0])
    expect(page.locator(".turn")).to_contain_text(re.compile("ACTION6.*level 2 of 3"))
    expect(page.locator(".click")).to_have_count(0)
    page.keyboard.press("b")
    expect(page.locator(".turn")).to_contain_text("level 1 of 3")
    expect(page.locator(".click")).to_have_count(1)


def test_nothing_moves_for_a_reader_who_has_stepped_back_in_a_live_episode(page, results):
    shutil.copytree(results / "terse", "run")
    log = Path("run/flash/events.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    fourth = next(n for n, line in enumerate(lines) if b'"turn":4,"role"' in line)
    cut("run/flash", fourth + 2)
    with served("run") as address:
        page.goto(address)
        at(page, 4)
        page.keyboard.press("ArrowLeft")
        page.get_by_text("Show all").click()
        transcript = page.locator(".transcript")
        scrolled = transcript.evaluate("element => (element.scrollTop = 600, element.scrollTop)")
        with log.open("ab") as file:
            file.writelines(lines[fourth + 2 :])
        expect(page.locator(".position")).to_contain_text("3 / 5")
        at(page, 3)
        expect(page.locator(".current")).to_contain_text("is at the end")
        assert transcript.evaluate("element => element.scrollTop") == scrolled == 600


def test_keys_drive_the_replay_after_a_control_is_clicked_but_not_after_tab(page, address):
    page.goto(f"{address}#episode=walk/maze")
    at(page, 0)
    play, speed = page.get_by_label("Play or pause"), page.get_by_label("Speed")
    speed.click()
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    at(page, 1)
    expect(speed).to_have_value("1")
    page.get_by_label("Keyboard shortcuts").click()
    page.get_by_role("button", name="Close").click()
    for pressed in ("true", "false"):
        page.keyboard.press("Space")
        expect(play).to_have_attribute("aria-pressed", pressed)
    expect(page.locator("dialog")).to_be_hidden()
    page.keyboard.press("Home")
    play.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    at(page, 1)
    expect(play).to_have_attribute("aria-pressed", "false")


@pytest.mark.parametrize(("typed", "marked"), [("needle (1+1", "Needle (1+1"), ('"legend"', '"legend"')])
def test_a_hit_is_unfolded_marked_and_brought_into_view(page, address, typed, marked):
    page.set_viewport_size({"width": 1100, "height": 700})
    page.goto(f"{address}#episode=terse/flash")
    at(page, 0)
    page.get_by_label("Search").press_sequentially(typed)
    expect(page.locator(".found")).to_have_text("1 turn")
    page.keyboard.press("Enter")
    at(page, 3)
    expect(page.locator("mark")).to_have_text(marked)
    expect(page.locator("mark")).to_be_in_viewport(ratio=1)
    page.get_by_label("Search").fill("")
    expect(page.locator("mark")).to_have_count(0)


@pytest.mark.parametrize(("width", "height"), [(390, 800), (1100, 700)])
def test_a_replay_and_its_set_up_are_readable_on_a_small_screen(page, address, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{address}#episode=terse/flash&turn=3")
    at(page, 3)
    expect(page.locator(".facts")).to_contain_text(re.compile(r"par efficiency 0.00.*\$0.\d"))
    expect(page.locator(".controls .legend")).to_be_visible()
    assert unreadable(page) == []
    page.get_by_text("Set-up").click()
    assert unreadable(page) == []
    page.locator("dialog").evaluate("dialog => dialog.scrollTo(0, 1e6)")
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()


def test_a_killed_run_says_when_it_was_last_active(page, results):
    shutil.copytree(results / "walk", "run")
    cut("run/maze", 12)
    with served("run") as address:
        page.goto(address)
        expect(page.locator("#crumbs")).to_contain_text(re.compile(r"last active \d+ s ago"))
        os.utime("run/maze/events.jsonl", (1_592_222_400,) * 2)  # noon on 15 June 2020
        for place in (page.locator("#crumbs"), page.get_by_role("status")):
            expect(place).to_contain_text(re.compile("last active 1[56] Jun 2020"))
        page.locator("#home").click()
        expect(page.locator("tbody")).to_contain_text("Jun 2020")
        assert not re.search("running|following", page.locator("body").text_content())


def test_frames_load_again_when_the_server_is_back_at_a_new_secret(page, results):
    with served(results / "walk") as old:
        page.goto(old)
        at(page, 0)
    page.keyboard.press("End")
    expect(page.locator(".overlay")).to_contain_text("is missing")
    # Whatever answers on the port in the meantime is read as data, and is not run.
    page.route("**/overview.js*", lambda route: route.fulfill(body="document.title = server.pageKey"), times=1)
    expect(page.get_by_role("status")).to_have_text("The server has stopped.")
    with served(results / "walk", "--port", urlsplit(old).port) as new:
        expect(page.locator(".overlay")).to_be_empty()
        assert on_screen(page) == players.picture(max(results.glob("walk/maze/frames/*")).read_bytes())
        expect(page.locator(".tile img").last).to_have_js_property("naturalWidth", 64)
        expect(page.get_by_role("status")).to_be_hidden()
        assert page.url.startswith(new) and new != old and page.title() == "maze · vista"


def test_a_users_own_parts_are_shown(page, address, results):
    page.goto(f"{address}#episode=own/flash&turn=1")
    expect(page.locator('[data-tool="peek"]')).to_contain_text(re.compile(r"views\[0\]Seen by my own tool"))
    expect(page.locator('[data-tool="peek"] img')).to_be_visible()
    page.locator('button.mark[data-kind="handoff"]').click()
    said = "The context strategy asksSum up.*All is well.*Hand-off by the context strategy"
    expect(page.locator(".current")).to_contain_text(re.compile(said))
    page.get_by_text("Set-up").click()
    files = scores(results / "own")["files"]
    assert files
    expect(page.locator("dialog")).to_contain_text("".join(name + value for name, value in files.items()))


def test_rarer_events_and_a_plug_ins_odd_details_are_shown_as_they_are(page, results):
    def rarer(log):
        reply = next(event for event in log if event["type"] == "reply")
        say = {"type": "say", "role": 0, "parts": ["Go on."]}
        added = [reply | {"stop": "empty", "calls": []}, say | {"reason": "resume"}, say | {"reason": "strategy"}]
        log[log.index(reply) : log.index(reply)] = added
        next(event for event in log if event.get("turn") == 1)["ends_context"] = True
        log[-1]["outcome"]["details"] = {"levels": 3, "level_actions": {"id": "x"}, "progress": "most"}

    shutil.copytree(results / "walk", "run")
    edit_log("run/maze", rarer)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vista_cli.environments.practice.benchmark.Practice.breakdown", lambda *_: {"odd": [1, {"a": 2}]})
        vista("view", "run", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri() + "#episode=maze&turn=1")
    expect(page.locator(".turn")).to_contain_text("ends the context")
    expect(page.locator(".current")).to_contain_text(re.compile("empty, so.*back to the game.*The context strategy"))
    assert not re.search("undefined|NaN", page.locator("body").text_content())
    page.locator("#home").click()
    expect(page.locator(".run")).to_contain_text('odd[1,{"a":2}]')
    assert not re.search("undefined|NaN", page.locator("body").text_content())
