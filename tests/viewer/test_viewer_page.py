"""The page, in a real browser."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import players
from tests.support.browser_games import needs_browser
from tests.support.commands import events, replaying, run, vista
from tests.support.fake_api import FakeApi
from tests.support.protocols import Answer
from tests.support.viewing import add_duet, at, edit_log, on_screen, served
from vista_cli.viewer import excerpts

MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b> [red]**md**'
REGION = {"x": 128, "y": 64, "width": 256, "height": 128}

pytestmark = needs_browser


def talkative(view):
    """On the maze: looks, writes, dies on turn 4 of level 1, and completes the level on turn 11."""
    yield Answer([("write_guide", {"content": MARKUP}), (MARKUP, MARKUP)], MARKUP)
    yield players.play("ACTION4")
    yield players.look({"turn": 0, "region": REGION, "label": MARKUP}, {"turn": 1})
    yield Answer([("play", {"action": "ACTION4"}), ("write_working", {"content": "Avoid red."})], "Onward.")
    for action in ("ACTION2", "ACTION2", "RESET"):
        yield players.play(action)
    yield players.call("play", actions=[{"action": f"ACTION{n}"} for n in (4, 4, 2, 4, 4, 2)])
    yield players.play("ACTION2")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Made before the browser starts, because its event loop then holds the thread."""
    with chdir(tmp_path_factory.mktemp("viewer")), pytest.MonkeyPatch.context() as patch:
        with FakeApi(players.scripted(talkative)) as api:
            model = api.model("openai-compatible", name=MARKUP)
            run("talk", games=["maze"], model=model, agent={"plans": True}, limits={"actions": 12})
        with FakeApi(players.scripted(players.flash)) as api:
            run("flash", games=["flash"], model=api.model("anthropic"), agent={"level_handoff": 0.001})
        run("arms", games=["lamps", "maze"], limits={"actions": 8}, arms={"a": {}, "b": {"limits": {"actions": 20}}})
        add_duet(patch)
        script = [players.call("write_guide", content="first"), players.play("click", x=40, y=45)]
        script += [players.call("write_guide", content="second"), Answer(text="Pass."), *[players.play("click")] * 2]
        with FakeApi(players.in_order(*script)) as api:
            run("duet", "--out", "other", benchmark="duet", model=api.model("anthropic"))
        vista("view", "other", "--export", "duet site")
        run("short", "--out", "other", games=["maze"], model=replaying(maze=[{"action": "ACTION2"}]))
        return Path("results").absolute()


def note(page, name, role=0):
    return page.locator(f'.note[data-note="{name}"][data-role="{role}"]')


def marker(page):
    """The centre of the click's marker, as a fraction of the frame."""
    ring, screen = (page.locator(name).bounding_box() for name in (".click", ".screen"))
    return [(ring[a] + ring[size] / 2 - screen[a]) / screen[size] for a, size in (("x", "width"), ("y", "height"))]


def test_the_overview_charts_the_scores_and_leads_to_a_level(page, address, results):
    page.goto(address)
    arms = vista("score", results / "arms", "--format", "json").json["runs"]
    expect(page.locator(".run .score")).to_contain_text([f"{arm['score']:.2f}" for arm in arms])
    expect(page.locator(".comparison")).to_contain_text("limits.actions: 8 → 20")
    expect(page.get_by_label("flash, flash: 100", exact=True).locator(".value")).to_have_attribute("height", "140")
    page.get_by_label("Filter").fill("arms/b")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_label("flash, level 3: 4 actions; par count 4").click()
    at(page, 5)
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(2)


def test_keys_scrubber_and_links_reach_the_right_frame(page, address, results):
    page.goto(f"{address}#episode=flash/flash&turn=3&frame=1")
    at(page, 3, 1)
    assert on_screen(page) == players.picture((results / "flash/flash/frames/000003-001.png").read_bytes())
    for key, turn, frame in [
        (".", 3, 2),
        ("b", 3, -1),
        ("ArrowRight", 4, 0),
        ("]", 5, 1),
        ("End", 9, 0),
        ("Home", 0, 0),
    ]:
        page.keyboard.press(key)
        at(page, turn, frame)
    track = page.locator(".track").bounding_box()
    page.mouse.click(track["x"] + track["width"] * 7 / 9, track["y"] + 9)
    page.keyboard.press("ArrowLeft")
    at(page, 6)
    expect(page).to_have_url(f"{address}#episode=flash/flash&turn=6")
    assert on_screen(page) == players.picture((results / "flash/flash/frames/000006-006.png").read_bytes())
    page.get_by_label("Speed").select_option("16")
    page.get_by_label("Play or pause").click()
    at(page, 9)


def test_a_turn_shows_the_very_crop_and_where_it_came_from(page, address, results):
    page.goto(f"{address}#episode=talk/maze&turn=2")
    inspected = next(e for e in events(results / "talk/maze", "result") if e["call"]["tool"] == "inspect")
    crop = page.locator(".crops img").first
    expect(crop).to_have_js_property("naturalHeight", 256)
    shown = page.request.get(address + crop.get_attribute("src")).body()
    assert shown == (results / "talk/maze" / inspected["parts"][1]["path"]).read_bytes()
    page.locator(".crops figcaption a").first.click()
    at(page, 0)
    region, screen = (page.locator(name).bounding_box() for name in (".region", ".screen"))
    assert (region["x"] - screen["x"], region["width"]) == pytest.approx(
        (screen["width"] / 4, screen["width"] / 2), abs=1
    )


def test_notes_stand_as_they_did_and_marks_are_where_things_happened(page, address):
    for turn, guide, working in [
        (0, "Empty", "Empty"),
        (1, MARKUP, "Empty"),
        (2, MARKUP, "Avoid red."),
        (10, MARKUP, "Avoid red."),
        (11, MARKUP, "Empty"),
    ]:
        page.goto(f"{address}#episode=talk/maze&turn={turn}")
        at(page, turn)
        expect(note(page, "guide")).to_contain_text(guide)
        expect(note(page, "working")).to_contain_text(working)
    titles = page.locator("button.mark").evaluate_all("marks => marks.map(mark => mark.title)")
    assert titles == ["Turn 2: look back to turn 0", "Turn 4: death", "Turn 5: reset", "Turn 11: level completed"]
    expect(page.locator(".plan li")).to_have_count(6)
    expect(page.locator(".plan li").last.locator("a")).to_have_attribute("aria-current", "true")
    page.get_by_label("Search").fill("onward")
    page.keyboard.press("Enter")
    at(page, 2)
    page.goto(f"{address}#episode=flash/flash")
    page.locator('button.mark[data-kind="handoff"]').first.click()
    expect(page.locator(".current")).to_contain_text(re.compile("save_checkpoint.*Hand-off"))


def test_a_click_is_marked_on_its_cell(page, address, results):
    step = next(step for step in events(results / "arms/a/lamps", "step") if "x" in (step["action"] or {}))
    page.goto(f"{address}#episode=arms/a/lamps&turn={step['turn']}")
    assert marker(page) == pytest.approx([(step["action"][axis] + 0.5) / 64 for axis in "xy"], abs=0.003)


def test_markup_stays_text(page, results):
    shutil.copytree(results / "talk", folder := "copied/<b>a &amp; #b%41")
    shutil.copytree(results / "flash", "copied/flash")
    vista("view", "copied", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri())
    expect(page.locator(".run").first).to_contain_text(MARKUP)
    page.locator("tbody").get_by_text(f"{Path(folder).name}/maze").click()
    at(page, 0)
    page.keyboard.press("ArrowRight")
    for place in (page.locator(".words").first, page.locator(".call[data-error] pre").first, note(page, "guide")):
        expect(place).to_contain_text(MARKUP)
    assert page.locator("img[src=x], b:text-is('bold')").count() == 0


def test_two_players_have_their_own_notes_and_a_forfeit_shows(page, results):
    page.goto((results.parent / "duet site/index.html").as_uri())
    at(page, 0)
    page.keyboard.press("ArrowRight")
    assert marker(page) == pytest.approx([40.5 / 160, 45.5 / 90], abs=0.003)
    expect(note(page, "guide", 1)).to_contain_text("Empty")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".turn")).to_contain_text(re.compile("no valid action.*player 2"))
    expect(page.locator(".current")).to_contain_text(re.compile("Pass.*That cost a step"))
    expect(note(page, "guide", 0)).to_contain_text("first")
    expect(note(page, "guide", 1)).to_contain_text("second")


def test_an_export_in_many_pieces_shows_calls_that_have_no_replies(page, results, monkeypatch):
    """An outside client's log, as MCP leaves it."""
    monkeypatch.setattr(excerpts, "EXCERPT_BYTES", 2000)
    shutil.copytree(results / "flash", "run")
    edit_log(
        "run/flash",
        lambda log: log.__setitem__(slice(None), [e for e in log if e["type"] not in ("reply", "context", "say")]),
    )
    vista("view", "run", "--export", "site")
    assert len(list(Path("site/data").glob("*/*.js"))) > 5
    page.goto(Path("site/index.html").absolute().as_uri() + "#episode=flash&turn=7")
    at(page, 7)
    expect(page.locator(".current .tool")).to_have_text(["inspect", "write_working", "play"])
    expect(page.locator(".crops img").last).to_have_js_property("naturalWidth", 512)


def test_damage_is_named_and_hides_nothing_else(page, results):
    shutil.copytree(results / "arms/a", "run")
    edit_log("run/maze", lambda log: (log.pop(), next(e for e in log if e.get("turn") == 5).pop("frames")))
    Path("run/lamps/frames/000000-000.png").unlink()
    vista("view", "run", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri())
    expect(page.get_by_role("alert")).to_contain_text("maze: damaged")
    page.locator("tbody").get_by_text("maze").click()
    expect(page.get_by_role("alert")).to_contain_text("maze is damaged")
    page.keyboard.press("End")
    at(page, 4)
    page.get_by_label("Episode", exact=True).select_option("lamps")
    expect(page.locator(".overlay")).to_contain_text("000000-000.png is missing")


def test_it_follows_a_run_through_a_torn_line_to_its_end_and_a_redo(page, results):
    shutil.copytree(results / "arms/b", "run")
    log = Path("run/maze/events.jsonl")
    whole = log.read_bytes()
    log.write_bytes(whole[: whole.index(b'"turn":4,"role"')])
    with served("run") as address:
        page.goto(f"{address}#episode=maze")
        at(page, 3)
        expect(page.get_by_role("status")).to_have_text("following 1 episode")
        expect(page.locator(".current")).to_contain_text("No answer yet")
        with log.open("ab") as file:
            file.write(whole[log.stat().st_size :])
        at(page, 20)
        expect(page.locator("#crumbs")).to_contain_text("action limit")
        Path("run/maze").rename("old")
        shutil.copytree(results.parent / "other/short/maze", "run/maze")
        at(page, 1)
        assert on_screen(page) == players.picture(Path("run/maze/frames/000001-000.png").read_bytes())
    expect(page.get_by_role("status")).to_have_text("The server has stopped.")
