"""Runs against each other: baselines, charts, and two episodes side by side, served and exported."""

import re
import shutil
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support import players
from tests.support.browser_games import needs_browser
from tests.support.commands import cut, replaying, run, scores, vista
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from tests.support.viewing import at, on_screen, served, unreadable
from vista_cli.environments.base import Published
from vista_cli.environments.practice.benchmark import Practice
from vista_cli.report.run_result import RunResult

LEVEL_1 = (4, 4, 2, 4, 4, 2)
MARKUP = "<b>&]]>\x01"

pytestmark = needs_browser


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """In the maze, `slow` parts from `quick` at turn 2 and completes level 1 on turn 8, where `quick` needs 6."""
    with chdir(tmp_path_factory.mktemp("comparing")):
        stray = [{"action": "ACTION4", "x": 1, "y": 1}]
        arms = {
            "slow": {"model": replaying("slow", maze=stray + keys(3, *LEVEL_1, 0, 0, 0), flash=keys(5, 5))},
            "quick": {"model": replaying("quick", maze=keys(*LEVEL_1, 0), flash=keys(5))},
            "idle": {"model": replaying("idle", maze=[], flash=keys(5, 5))},
        }
        run("zoom", games=["maze", "flash"], arms=arms)
        with FakeApi(lambda _: players.play("ACTION5")) as api:
            model = api.model("openai-compatible", name=MARKUP, price={"input": 100, "output": 100})
            arms = {f"arm-with-a-long-name-{n}": {"limits": {"actions": n}} for n in range(1, 13)}
            run("twelve", "--out", "many", games=["flash"], model=model, arms=arms)
        vista("view", "results", "--export", "site")
        return Path("results").absolute()


@pytest.fixture(params=["served", "exported"])
def site(request, address, results):
    return address if request.param == "served" else (results.parent / "site/index.html").as_uri()


@pytest.fixture(scope="module")
def twelve(results):
    with served(results.parent / "many") as address:
        yield address


def both_at(page, first, second):
    at(page, first)
    at(page, second, side=1)


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    assert download.value.suggested_filename.endswith(".svg")
    return ElementTree.parse(download.value.path()).getroot()


def test_the_configs_first_arm_is_the_baseline_and_another_can_be_chosen(page, site):
    page.goto(site)
    cards = page.locator(".comparison h3")
    expect(cards).to_have_text(["zoom/quick minus zoom/slow", "zoom/idle minus zoom/slow"])
    page.get_by_label("Baseline").select_option(label="zoom/idle")
    expect(cards).to_have_text(["zoom/slow minus zoom/idle", "zoom/quick minus zoom/idle"])
    expect(page.locator(".outcomes").last).to_have_text("wonmaze +16.67 · turn 1")
    expect(page.get_by_text("A replay of recorded actions")).to_have_count(1)


def test_a_game_that_was_won_opens_side_by_side_where_the_arms_parted(page, site, results):
    page.goto(site)
    page.locator(".comparison").first.get_by_role("link", name="maze +7.29 · turn 2").click()
    both_at(page, 2, 2)
    expect(page.locator(".turn")).to_contain_text(["ACTION3they part here", "ACTION4they part here"])
    expect(page.locator('button.mark[title="Turn 2: the actions first differ"]')).to_have_count(2)
    for side, arm in enumerate(("slow", "quick") if site.startswith("http") else ()):  # a file's pixels are sealed
        frame = results / "zoom" / arm / "maze/frames/000002-000.png"
        assert on_screen(page, side) == players.picture(frame.read_bytes())
    page.keyboard.press("ArrowRight")
    both_at(page, 3, 3)
    page.keyboard.press("End")
    both_at(page, 11, 7)
    expect(page.locator(".turn").last).to_contain_text("has ended")
    page.get_by_text("They part at turn 2").click()
    both_at(page, 2, 2)


def test_two_episodes_step_together_by_level_and_the_address_keeps_the_place(page, site):
    page.goto(f"{site}#episode=zoom/quick/maze")
    page.get_by_label("Beside").select_option("zoom/slow/maze")
    both_at(page, 2, 2)
    page.get_by_label("Next level").click()
    both_at(page, 6, 8)
    expect(page.get_by_label("Step together")).to_have_value("level")
    page.keyboard.press("ArrowLeft")
    both_at(page, 5, 7)
    expect(page.locator(".turn").first).to_contain_text("waits for the next level")
    expect(page).to_have_url(re.compile("beside=zoom/slow/maze&by=level&side=b&turn=7$"))
    page.reload()
    both_at(page, 5, 7)
    page.get_by_label("Speed").select_option("16")
    page.get_by_label("Play or pause").click()
    both_at(page, 7, 11)
    page.locator(".scrubber").last.fill("9")
    both_at(page, 7, 9)
    page.locator(".side").last.locator(".nearby a", has_text="10").click()
    both_at(page, 7, 10)
    page.get_by_label("Beside").select_option(label="by itself")
    expect(page.locator(".screen")).to_have_count(1)


@pytest.mark.parametrize(("other", "turn"), [("quick", 2), ("idle", None)])
def test_the_page_and_the_command_agree_on_an_early_end_and_on_no_difference(page, address, results, other, turn):
    compared = vista("compare", results / "zoom/slow", results / "zoom" / other, "--format", "json").json
    assert compared["by_game"]["flash"]["parting"]["turn"] == turn
    page.goto(f"{address}#episode=zoom/slow/flash&beside=zoom/{other}/flash")
    expect(page.locator(".parting")).to_have_text(
        f"They part at turn {turn}" if turn else "The same actions throughout"
    )


def test_an_episode_that_is_only_behind_has_not_parted_and_one_not_begun_hides_nothing(page, results):
    shutil.copytree(results / "zoom", "run")
    cut("run/idle/flash", 6)
    shutil.rmtree("run/idle/maze")
    vista("view", "run", "--export", "site")
    site = Path("site/index.html").absolute().as_uri()
    page.goto(f"{site}#episode=slow/flash&beside=idle/flash&turn=2")
    both_at(page, 2, 1)
    expect(page.locator(".parting")).to_have_text("The same actions so far")
    page.goto(f"{site}#episode=idle/maze&beside=slow/maze&turn=4")
    at(page, 4, side=1)
    expect(page.locator(".waiting")).to_have_text("This episode has no turns yet.")


def test_each_panes_frame_is_in_the_address_and_a_click_in_one_leaves_the_other(page, site):
    page.goto(f"{site}#episode=zoom/slow/flash&beside=zoom/idle/flash&turn=2")
    both_at(page, 2, 2)
    for act, frames in [
        (lambda: page.keyboard.press("b"), (-1, -1)),
        (lambda: page.locator('.tile[data-frame="1"]').last.click(), (-1, 1)),
        (lambda: page.locator('.tile[data-frame="0"]').first.click(), (0, 1)),
    ]:
        act()
        page.reload()
        for side, frame in enumerate(frames):
            at(page, 2, frame, side)


def test_the_overviews_choices_outlast_a_reload_and_a_visit_to_a_replay(page, site):
    page.goto(site)
    page.get_by_label("Baseline").select_option(label="zoom/idle")
    page.get_by_label("Budget", exact=True).select_option("calls")
    page.get_by_role("button", name="zoom/quick", exact=True).click()
    page.get_by_label("Filter").fill("maze")
    for _ in range(2):
        page.get_by_role("button", name="Actions", exact=False).last.click()
    expect(page).to_have_url(re.compile("down=1"))
    scrolled = page.evaluate("scrollY")
    for leave_and_return in (
        page.reload,
        lambda: (page.locator("tbody a").first.click(), page.locator("#home").click()),
    ):
        leave_and_return()
        expect(page.locator(".comparison h3")).to_have_text(["zoom/slow minus zoom/idle"])
        expect(page.locator("tbody a")).to_have_text([f"zoom/{arm}/maze" for arm in ("slow", "quick", "idle")])
        expect(page.get_by_label("Filter")).to_have_value("maze")
        expect(page.get_by_label("Budget", exact=True)).to_have_value("calls")
        page.wait_for_function("y => y > 500 && Math.abs(scrollY - y) < 2", arg=scrolled)


def test_each_arms_curve_is_drawn_against_actions_calls_or_dollars(page, site, results):
    page.goto(site)
    ends = [
        (arm, scores(results / "zoom" / arm)["score"], most) for arm, most in (("slow", 11), ("quick", 7), ("idle", 2))
    ]
    expect(page.locator(".curve")).to_have_text([f"zoom/{arm}: {score:.2f} at {most}" for arm, score, most in ends])
    file = saved(page, page.get_by_label("Download as SVG: Score against budget"))
    assert len(file.findall(".//{*}path")) == 3 and "actions allowed to each episode" in "".join(file.itertext())
    page.get_by_label("Budget", exact=True).select_option("usd")
    expect(page.locator(".card", has_text="Score against budget")).to_contain_text("(it has used none)")


def test_a_game_that_is_unplayed_or_not_planned_is_plainly_not_a_score(page, results):
    shutil.copytree(results / "zoom", "run")
    shutil.rmtree("run/idle/maze")
    shutil.copytree(results.parent / "many/twelve/arm-with-a-long-name-1", "run/flash-only")
    vista("view", "run", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri())
    card = page.locator(".card", has_text="Score by game")
    for label in ("zoom/idle, maze: not played", "twelve/arm-with-a-long-name-1, maze: not planned"):
        expect(card.get_by_label(label).locator(".none")).to_have_count(1)
    expect(page.locator('tr[data-key="idle/maze"] td').nth(2)).to_have_text("\N{EN DASH}")
    file = saved(page, card.get_by_label("Download as SVG"))
    figures = [text.text for text in file.iterfind(".//{*}text") if text.get("text-anchor") == "middle"]
    assert figures.count("0") == 4 and len(file.findall(".//{*}path")) == 2  # the four plays of flash
    assert "A cross is a game with no figure" in "".join(file.itertext())


@pytest.mark.parametrize(("width", "height"), [(390, 800), (844, 390), (1100, 700)])
def test_figures_and_names_are_whole_on_a_small_screen(page, twelve, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(twelve)
    page.locator("tbody tr").last.scroll_into_view_if_needed()
    for cell in page.locator("tbody tr").last.locator("td").all():
        expect(cell).to_be_in_viewport(ratio=0.99)
    page.locator("tbody a").last.click()
    at(page, 0)
    expect(page.locator(".choice > span").first).to_have_text("twelve/arm-with-a-long-name-12/flash")
    assert unreadable(page) == [] and page.locator(".screen").bounding_box()["height"] >= 220
    expect(page.locator(".screen")).to_be_in_viewport(ratio=0.9)


def test_twelve_runs_are_all_drawn_each_in_its_own_colour(page, twelve):
    page.goto(twelve)
    expect(page.locator(".run h3")).to_have_text([f"twelve/arm-with-a-long-name-{n}" for n in range(1, 13)])
    bars = page.locator(".card", has_text="Cost by game").locator(".bar .value")
    assert len(set(bars.evaluate_all("bars => bars.map((bar) => bar.getAttribute('fill'))"))) == 12
    expect(page.locator(".point text")).to_have_text([str(n) for n in range(1, 13)])
    expect(page.locator(".comparison")).to_have_count(11)


@pytest.mark.parametrize(("width", "height"), [(390, 800), (1100, 700)])
def test_the_overview_and_a_pair_are_readable_on_a_small_screen(page, twelve, address, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(twelve)
    expect(page.locator(".point")).to_have_count(12)
    assert unreadable(page) == []
    page.goto(f"{address}#episode=zoom/slow/maze&beside=zoom/quick/maze")
    both_at(page, 2, 2)
    assert unreadable(page) == []
    for side in (0, 1):
        expect(page.locator(".screen").nth(side)).to_be_in_viewport(ratio=1)


def test_each_chart_downloads_as_a_file_that_stands_alone(page, address):
    page.goto(address)
    buttons = page.get_by_label("Download as SVG")
    expect(page.locator(".curve")).to_have_count(3)
    expect(buttons).to_have_count(2 + 4 + 2)  # the comparisons, the charts, and the games' levels
    for button in buttons.all():
        file = saved(page, button)
        kinds = {element.tag.partition("}")[2] for element in file.iter()}
        assert file.tag == "{http://www.w3.org/2000/svg}svg" and "zoom/slow" in "".join(file.itertext())
        assert kinds <= {"svg", "g", "rect", "line", "circle", "path", "text", "title"}
        assert b"var(" not in ElementTree.tostring(file)


def test_score_is_drawn_against_dollars_which_may_be_equivalent_or_unknown(page, results, monkeypatch):
    def usd_basis(run):
        return {"1": "unknown", "2": "api_equivalent"}.get(run.record.arm[-1], "billed")

    for number in (1, 2, 4):
        shutil.copytree(results.parent / f"many/twelve/arm-with-a-long-name-{number}", f"run/{number}")
    shutil.copytree("run/4", f"run/{MARKUP}")
    monkeypatch.setattr(RunResult, "usd_basis", property(usd_basis))
    vista("view", "run", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri())
    second, fourth = (scores(f"run/{number}")["usd"] for number in (2, 4))
    expect(page.locator("tbody td:last-child")).to_contain_text(["unknown", f"${second:.2f} API-equivalent"])
    expect(page.locator(".comparison svg").first).to_contain_text("dollars an episodeunknown")
    expect(page.locator(".run").first).to_contain_text("Costunknown")
    file = saved(page, page.get_by_label("Download as SVG: Score against cost"))
    words = "".join(file.itertext())
    assert "Cost unknown, so not drawn: twelve/arm-with-a-long-name-1." in words and "2 (API-equivalent)" in words
    assert "<b>&]]>\ufffd" in words
    zero = float(file.find(".//{*}line").get("x1"))
    across = [float(circle.get("cx")) - zero for circle in file.iterfind(".//{*}circle")]
    assert len(across) == 3 and across[0] / across[1] == pytest.approx(second / fourth)


def test_published_figures_stand_beside_the_run_that_had_the_full_allowance(page, results, monkeypatch):
    monkeypatch.setattr(Practice, "published", lambda *_: [Published("someone else", 42.0)])
    monkeypatch.setattr(Practice, "actions", 4)
    vista("view", results.parent / "many", "--export", "site")
    page.goto(Path("site/index.html").absolute().as_uri())
    card = page.locator(".card", has_text="Published by others")
    expect(card.locator("svg")).to_have_text("twelve/arm-with-a-long-name-40.00Published: someone else42.00")
