"""`vista fetch arc-agi-3` against a loopback stand-in for the two routes that the toolkit's server lacks."""

from pathlib import Path

import pytest
from flask import Flask, request

from tests.support.arc_server import GAME, JUMP, KEY, serving
from tests.support.commands import replaying, run, scores, vista
from vista_cli.environments.arc.catalog import official_id, read_catalog
from vista_cli.environments.arc.public import PUBLIC


@pytest.fixture
def server(monkeypatch):
    app = Flask(__name__)
    app.keys, app.spoiled = [], {}

    @app.get("/api/games/anonkey")
    def anonkey():
        return app.spoiled.get("anonkey", {"api_key": "anonymous-dummy"})

    @app.get("/api/games/<name>/source")
    def source(name):
        app.keys.append(request.headers["X-API-Key"])
        game, _, version = name.partition("-")
        assert version == PUBLIC[game][0]
        return app.spoiled.get(game, GAME.format(name=game.capitalize(), goal=3, colour=8))

    with serving(app) as url:
        monkeypatch.setenv("ARC_BASE_URL", url)
        monkeypatch.setenv("VISTA_CACHE", str(Path("cache").absolute()))
        yield app


def test_the_pinned_games_are_downloaded_once(server, monkeypatch):
    monkeypatch.setenv("ARC_API_KEY", KEY)

    folder = Path(vista("fetch", "arc-agi-3").out.strip())

    found = {official_id(task): task.info["baseline_actions"] for task in read_catalog(folder, None).tasks}
    assert found == {f"{game}-{version}": baselines for game, (version, baselines) in PUBLIC.items()}
    assert Path(vista("fetch", "arc-agi-3").out.strip()) == folder
    assert server.keys == [KEY] * 25


def test_a_run_downloads_missing_games_with_an_anonymous_key(server):
    done = run(benchmark="arc-agi-3", games=["ls20"], model=replaying(ls20=[JUMP] * 3))

    assert scores()["episodes"][0]["end"] == "won"
    assert set(server.keys) == {"anonymous-dummy"} and "anonymous-dummy" not in done.out + done.err


@pytest.mark.parametrize(
    ("route", "reply"), [("ls20", ("", 500)), ("ls20", "<html>Sign in</html>"), ("anonkey", ("", 404)), ("anonkey", [])]
)
def test_a_failed_download_leaves_nothing_and_the_next_starts_afresh(server, route, reply):
    server.spoiled[route] = reply

    assert "Could not download" in vista("fetch", "arc-agi-3", status=2).err
    assert not list(Path("cache").iterdir())

    server.spoiled.clear()
    assert len(list(Path(vista("fetch", "arc-agi-3").out.strip()).iterdir())) == 25


def test_an_unreachable_server_gets_one_message(server, monkeypatch):
    monkeypatch.setenv("ARC_BASE_URL", "http://127.0.0.1:9")

    assert "set `assets`" in vista("fetch", "arc-agi-3", status=2).err
    assert not list(Path("cache").iterdir())
