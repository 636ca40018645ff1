"""A run through the API, with plans, followed as it plays in a folder that holds another benchmark too."""

import queue
import shutil
from contextlib import chdir, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import players
from tests.support.browser_games import needs_browser
from tests.support.commands import run, spawn, write_config
from tests.support.fake_api import FakeApi
from tests.support.own_games import keys
from tests.support.viewing import at, served

NEVER = [{"x": 0, "y": 0, "color": "#123456"}]
PACING = keys(4, 3) * 10
# It stops at its twentieth action, and leaves twelve.
LONG_PLAN = [*PACING[:-1], PACING[-1] | {"expect": NEVER}, {"action": "ACTION2", "repeat": 11}, *keys(1)]

pytestmark = needs_browser


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("live")):
        run("quiz", benchmark="visual-memory", games=["shells"], arms={"off": {"agent": {"frames": "off"}}, "on": {}})
        run("walk", games=["maze"], limits={"actions": 3}, arms={"a": {}, "b": {"limits": {"actions": 4}}})
        until = {"action": "ACTION4", "until": [{"x": 0, "y": 0, "width": 256, "height": 256, "changed": True}]}
        script = [players.look({}), players.call("play", actions=LONG_PLAN), players.look({"turn": 5})]
        script += [
            players.call("play", actions=[until, keys(3)[0] | {"expect": NEVER}, until]),
            players.play("ACTION4"),
        ]
        with FakeApi(players.in_order(*(players.Answer(each.calls, "Let me see. " * 99) for each in script))) as api:
            run("plans", games=["maze"], model=api.model("anthropic"), agent={"preset": "lean"}, limits={"actions": 23})
        return Path("results").absolute()


@contextmanager
def live_run():
    """Into `results/first`, which sorts before the others. Gives a queue for the model's answers."""
    answers = queue.Queue()
    with FakeApi(lambda _: answers.get(timeout=100)) as api:
        config = {"games": ["maze"], "model": api.model("anthropic"), "agent": {"preset": "lean"}}
        with spawn("run", "--config", write_config("first", **config, limits={"actions": 24})) as command:
            try:
                yield answers
            finally:
                command.kill()
                answers.put(players.play("ACTION1"))


def test_a_plan_reads_as_its_actions_and_why_it_stopped(page, address):
    page.set_viewport_size({"width": 1100, "height": 700})
    page.goto(f"{address}#episode=plans/maze&turn=9")
    at(page, 9)
    current, unplayed = (page.locator(f'.plan [data-state="{state}"]') for state in ("current", "unplayed"))
    expect(page.locator(".planned header")).to_have_text("Planaction 9 of 3212 unplayed")
    expect(unplayed).to_have_text(["ACTION2 \N{MULTIPLICATION SIGN}11", "ACTION1"])
    expect(page.locator('.plan [data-state="played"]')).to_have_count(19)
    expect(page.locator(".stopped")).to_contain_text("It stopped at action 20: the expectation failed")
    for part in (current, unplayed.last, page.locator(".stopped")):
        expect(part).to_be_in_viewport(ratio=1)
    page.locator(".transcript").evaluate("element => element.scrollTop = 200")
    page.keyboard.press("ArrowRight")
    expect(current).to_have_text("10ACTION3")
    assert page.locator(".transcript").evaluate("element => element.scrollTop") == 200
    page.get_by_title("Turn 21: look back to turn 5").click()
    expect(page.locator(".plan li")).to_have_text(["1ACTION4", "2ACTION3", "ACTION4 \N{MULTIPLICATION SIGN}16"])
    expect(page.locator('button.mark[data-kind="look"]')).to_have_count(1)
    page.keyboard.press("End")
    expect(page.locator(".planned")).to_be_hidden()


# Notes the page's parts, and each height that the other benchmark's section has on any frame.
WATCH = """() => {
  window.kept = [...document.querySelectorAll(".benchmark, .card, .chart, tr, img, select, input")];
  window.heights = new Set();
  const quiz = document.querySelector('[data-key="visual-memory"]');
  (function watch() { heights.add(quiz.offsetHeight); requestAnimationFrame(watch); })();
}"""
COLOURS = "cards => cards.map((card) => [card.dataset.key, card.querySelector('.swatch').style.cssText])"


def test_a_live_update_changes_the_figures_and_nothing_else(page, results):
    shutil.copytree(results, "results")
    with served("results") as address:
        page.goto(address)
        expect(page.locator(".curve")).to_have_count(5)
        colours = dict(page.locator(".run").evaluate_all(COLOURS))
        page.locator(".run summary").first.click()
        sort = page.locator("thead").get_by_text("Score")
        sort.click()
        page.locator(".run h3").last.select_text()
        selected = page.evaluate("getSelection().toString()")
        page.evaluate(WATCH)
        with live_run() as answers:
            actions = page.locator('tr[data-key="first/maze"] [data-label="Actions"]')
            expect(actions).to_have_text("0")
            answers.put(players.call("play", actions=PACING))
            expect(actions).to_have_text("20")
            expect(page.locator(".curve")).to_have_count(6)
            assert selected and page.evaluate("getSelection().toString()") == selected
            assert page.evaluate("kept.filter((each) => !each.isConnected).map((each) => each.outerHTML)") == []
            assert page.evaluate("heights.size") == 1 and page.locator("details[open]").count() == 1
            assert dict(page.locator(".run").evaluate_all(COLOURS)).items() > colours.items()
            expect(sort).to_be_focused()

            page.locator("tbody").get_by_text("first/maze").click()
            at(page, 20)
            answers.put(players.call("play", actions=PACING))
            at(page, 24)
            expect(page.locator(".planned")).to_contain_text("16 unplayedIt stopped at action 4: the game is over.")


def test_a_table_keeps_its_sideways_scroll_through_a_sort(page, address):
    page.set_viewport_size({"width": 1100, "height": 700})
    page.goto(address)
    expect(page.locator("tbody a").first).to_be_visible()
    page.evaluate("document.styleSheets[0].insertRule('.episodes table { min-width: 3000px }')")
    cost = page.locator("thead").get_by_text("Cost")
    cost.click()
    expect(cost).to_have_text("Cost ↑")
    expect(cost).to_be_focused()
    expect(cost).to_be_in_viewport()
    assert page.locator(".episodes .scroll").evaluate("element => element.scrollLeft") > 1000


def test_a_baseline_that_was_chosen_while_the_server_was_down_arrives_when_it_is_back(page, results):
    with served(results / "walk") as old:
        page.goto(old)
        expect(page.locator(".curve")).to_have_count(2)
    page.get_by_label("Baseline").select_option(label="walk/b")
    expect(page.get_by_text("could not be loaded")).to_be_visible()
    with served(results / "walk", "--port", urlsplit(old).port):
        expect(page.locator(".comparison h3")).to_have_text(["walk/a minus walk/b"])
        expect(page.get_by_text("could not be loaded")).to_have_count(0)
