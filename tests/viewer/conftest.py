"""A browser for each module that has a `results` fixture, which is made first: the browser's loop holds the thread."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.viewing import served
from vista_cli.environments.browser.chromium import find

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(results):
    with sync_playwright() as playwright:
        path = find(None, playwright.chromium.executable_path)
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture(scope="module")
def address(results):
    with served(results) as address:
        yield address


@pytest.fixture
def page(browser):
    """A page on which any script error, or any request for something not the site's, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    own = ("http://127.0.0.1:", "file:", "blob:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []
