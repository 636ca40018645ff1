"""`vista fetch` for both benchmarks, against local repositories and a loopback server."""

import hashlib
import subprocess
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tests.support.browser_games import gamestore_assets, gameworld_assets, write
from tests.support.commands import vista
from vista_cli.environments.browser.download import Repository
from vista_cli.environments.gamestore import public as store
from vista_cli.environments.gameworld import public as world
from vista_cli.environments.registry import get_benchmark


def commit(folder):
    git = ["git", "-C", str(folder), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "games"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    head = subprocess.run([*git, "rev-parse", "HEAD"], check=True, capture_output=True, text=True).stdout.strip()
    return Repository(Path(folder).absolute().as_uri(), head)


@pytest.fixture(autouse=True)
def upstream(tmp_path, monkeypatch):
    monkeypatch.setenv("VISTA_CACHE", str(tmp_path / "my cache"))
    write(Path(gamestore_assets("store"), "harness.py"), "")
    monkeypatch.setattr(store, "SOURCE", commit("store"))
    gamestore_assets("store", game1="// after the pin")
    commit("store")
    for name in ("CATALOG", "GAMES"):
        monkeypatch.setattr(world, name, commit(gameworld_assets(name)))
    libraries = [replace(one, sha256=hashlib.sha256(one.name.encode()).hexdigest()) for one in store.LIBRARIES]
    monkeypatch.setattr(store, "LIBRARIES", libraries)
    for library in libraries:
        write(Path("mirror", library.package), library.name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="mirror")) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(store, "MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield
        server.shutdown()


def files(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file()}


def test_gamestore_gets_the_pinned_games_and_libraries_once():
    first = vista("fetch", "ai-gamestore")
    folder = Path(first.out.strip())
    assert files(folder) == {"games/game1/index.html", *(f"libs/{library.name}" for library in store.LIBRARIES)}
    assert "after the pin" not in (folder / "games/game1/index.html").read_text(encoding="utf-8")
    assert first.err.count("Downloading") == 6
    assert "Downloading" not in vista("fetch", "ai-gamestore").err


def test_gameworld_gets_both_repositories_with_the_licence_notice():
    fetched = vista("fetch", "gameworld")
    folder = Path(fetched.out.strip())
    assert "research and education only" in fetched.err
    assert "research and education only" in (folder / "NOTICE.txt").read_text(encoding="utf-8")
    assert [task.id for task in get_benchmark("gameworld").catalog(folder, None).tasks] == ["01_01"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("altered", "checksum"), ("missing", "404"), ("commit", "Could not get games/"), ("git", "needs git")],
)
def test_a_failed_download_leaves_nothing(fault, message, monkeypatch):
    library = Path("mirror", store.LIBRARIES[-1].package)
    match fault:
        case "altered":
            write(library, "something else")
        case "missing":
            library.unlink()
        case "commit":
            monkeypatch.setattr(store, "SOURCE", replace(store.SOURCE, commit="1" * 40))
        case "git":
            monkeypatch.setenv("PATH", "")
    assert message in vista("fetch", "ai-gamestore", status=2).err
    assert not list(Path("my cache").iterdir())
