from contextlib import ExitStack

import pytest

from tests.support.arc_server import KEY, Scorecards, serving


@pytest.fixture
def serve(monkeypatch):
    """Starts the toolkit's server on a folder of games, and points `vista submit` at it."""
    monkeypatch.setenv("ARC_API_KEY", KEY)
    monkeypatch.setenv("ARC_BASE_URL", "http://127.0.0.1:9")
    with ExitStack() as stack:

        def start(games="games", **options):
            server = Scorecards(games, **options)
            server.url = stack.enter_context(serving(server.app))
            monkeypatch.setenv("ARC_BASE_URL", server.url)
            return server

        yield start
