"""What `vista view` gives out, served and exported."""

import json
import shutil
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.commands import events, replaying, run, spawn, vista
from tests.support.ray_cluster import until
from tests.support.viewing import edit_log, get, served, unwrapped
from vista_cli.results.pictures import PNG
from vista_cli.viewer import excerpts
from vista_cli.viewer.address import Address

SECRET = "not-for-the-page"
LAMPS = Path("results/run/lamps")


@pytest.fixture(autouse=True)
def results(own_folder):
    run(limits={"actions": 6})


def episodes(overview):
    return {episode["path"]: episode for entry in overview["runs"] for episode in entry["episodes"]}


def exported(path="results"):
    finished = vista("view", path, "--export", "site")
    return unwrapped(Path("site/data/overview.js").read_bytes()), finished.err


def everything_exported():
    return b"".join(path.read_bytes() for path in Path("site").rglob("*") if path.is_file())


def plant_secrets():
    """A picture, a log, an episode and a run that lead outside the results, each by another way."""
    Path("secret.png").write_bytes(PNG + SECRET.encode())
    Path("results/.env").write_text(SECRET, encoding="utf-8")
    shutil.copytree("results/run", "private")
    for name in ("maze", "flash"):
        edit_log(f"private/{name}", lambda log: log[-1]["outcome"]["details"].update(hidden=SECRET))
        edit_log(f"private/{name}", lambda log: log[0]["instructions"].append(SECRET))
    for link, target in [
        (LAMPS / "frames/000001-000.png", "secret.png"),
        (LAMPS / "frames/000002-000.png", "results/.env"),
        ("results/run/maze/events.jsonl", "private/maze/events.jsonl"),
        ("results/alone/events.jsonl", "private/maze/events.jsonl"),
        ("results/linked", "private"),
    ]:
        Path(link).parent.mkdir(exist_ok=True)
        Path(link).unlink(missing_ok=True)
        Path(link).symlink_to(Path(target).absolute())
    shutil.rmtree("results/run/flash")
    Path("results/run/flash").symlink_to(Path("private/flash").absolute())
    (LAMPS / "images" / f"{'0' * 20}.png").write_text(SECRET, encoding="utf-8")

    def point_outside(log):
        paths = ["../../../secret.png", str(Path("secret.png").absolute()), "../../.env", f"images/{'0' * 20}.png"]
        log[2]["parts"] += [{"path": path, "digest": path, "width": 1, "height": 1, "bytes": 1} for path in paths]
        next(event for event in log if event["type"] == "reply")["raw"] = [{"signature": SECRET}]

    edit_log(LAMPS, point_outside)
    record = json.loads(Path("results/run/run.json").read_bytes())
    record["tasks"] = [
        record["tasks"][0] | {"id": path} for path in ("../../private/maze", str(Path("private/maze").absolute()))
    ]
    Path("results/copied").mkdir()
    Path("results/copied/run.json").write_text(json.dumps(record), encoding="utf-8")


def test_the_server_gives_out_results_and_nothing_else():
    plant_secrets()
    with served("results") as address:
        overview = get(address, "/data/overview.js").data
        listed = episodes(unwrapped(overview))
        assert [path for path, episode in listed.items() if episode["key"]] == ["run/lamps"]
        base = f"/data/{listed['run/lamps']['key']}"
        assert SECRET.encode() not in overview + get(address, f"{base}/0.js").data
        assert get(address, f"{base}/frames/000000-000.png").data == (LAMPS / "frames/000000-000.png").read_bytes()
        for path in [
            *(f"{base}/{name}" for name in ("frames/000001-000.png", "frames/000002-000.png", "events.jsonl")),
            *(f"{base}/{up * 3}secret.png" for up in ("../", "%2e%2e/", "..%2f", "..%5c", "%252e%252e/")),
            f"{base}/images/{'0' * 20}.png",
            f"{base}/frames/000000-000.png%00",
            f"{base}/{Path('secret.png').absolute()}",
            *("/.env", "/run/run.json", "/page/../server.py", "/data/run/0.js", "/data/../../secret.png"),
        ]:
            assert get(address, path).status == 404, path


def test_an_export_holds_results_and_nothing_else():
    plant_secrets()
    overview, warnings = exported()
    assert SECRET.encode() not in everything_exported()
    assert "alone was not read" in warnings and "left out" in warnings
    assert "is a link" in episodes(overview)["run/maze"]["cause"]


def test_an_export_does_not_name_this_machines_folders():
    run("replayed", games=["maze"], model=replaying(maze=[]))
    Path("results/run/run.json").write_text("{", encoding="utf-8")
    overview, _ = exported()
    assert overview["problems"][0].startswith(str(Path("results/run/run.json")))
    assert Path.cwd().name.encode() not in everything_exported()


def test_only_this_machine_and_this_page_may_ask():
    with served("results") as address:
        place = urlsplit(address)
        assert place.hostname == "127.0.0.1"
        assert get(address, "/", Host=f"localhost:{place.port}").status == 200
        assert get(address, "/data/overview.js", Host=f"example.test:{place.port}").status == 400
        assert get(address, "/data/overview.js").headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_only_the_printed_address_opens_the_viewer():
    with served("results") as address, served("results") as other:
        bare = f"http://{urlsplit(address).netloc}"
        assert len(urlsplit(address).path) > 20 and urlsplit(address).path != urlsplit(other).path
        for path in ("/", "/data/overview.js", f"{urlsplit(other).path}data/overview.js"):
            assert get(bare, path).status == 404


def test_an_address_dies_with_its_server_and_the_key_behind_it_is_private(monkeypatch):
    monkeypatch.setenv("VISTA_CACHE", "cache")
    with served("results") as old:
        page_key = unwrapped(get(old, "/data/overview.js").data)["page_key"]
    with served("results", "--port", urlsplit(old).port) as new:
        assert new != old and get(old, "/").status == 404
        public = get(f"http://{urlsplit(new).netloc}", "/nonce.js").data.decode()
        assert urlsplit(new).path.strip("/") not in public and page_key not in public
    root, port = Path("results").resolve(), urlsplit(old).port
    assert Path("cache/.viewer-key").stat().st_mode & 0o777 == 0o600
    assert Address(root, port).page_key == page_key
    assert page_key not in (Address(root, port + 1).page_key, Address(root / "run", port).page_key)
    Path("cache/.viewer-key").chmod(0o644)
    assert Address(root, port).page_key != page_key


def test_the_address_given_to_a_browser_works_once(monkeypatch):
    Path("browser").write_text('#!/bin/sh\necho "$1" > draft && mv draft opened\n', encoding="utf-8")
    Path("browser").chmod(0o755)
    monkeypatch.setenv("BROWSER", str(Path("browser").absolute()))
    with spawn("view", "results") as server:
        try:
            secret = urlsplit(server.stdout.readline().strip()).path
            until(Path("opened").exists, "the browser")
            opened = Path("opened").read_text(encoding="utf-8").strip()
            assert secret.strip("/") not in opened
            assert get(opened, "").headers["Location"] == secret and get(opened, "").status == 404
        finally:
            server.terminate()


def test_the_overview_has_the_figures_of_score_and_compare():
    run("arms", limits={"actions": 9}, arms={"a": {}, "b": {"limits": {"actions": 30}}})
    overview, _ = exported("results/arms")
    for shown, entry in zip(
        overview["runs"], vista("score", "results/arms", "--format", "json").json["runs"], strict=True
    ):
        assert all(shown[key] == value for key, value in entry.items() if key != "episodes")
        assert {game: row["score"] for game, row in shown["by_game"].items()} == {
            e["game"]: e["score"] for e in entry["episodes"]
        }
    compared = vista("compare", "results/arms/a", "results/arms/b", "--format", "json").json
    assert overview["comparisons"] == [compared | {"keys": [entry["key"] for entry in overview["runs"]]}]


def test_a_redone_episode_opens_by_itself():
    run("run", "--redo", "lamps", limits={"actions": 6})
    for path in (LAMPS, LAMPS / "events.jsonl"):
        (episode,) = episodes(exported(path)[0]).values()
        assert Path("site/data", episode["key"], "frames/000000-000.png").is_file()


def test_excerpts_add_up_to_the_log_and_wait_for_a_torn_line(monkeypatch):
    monkeypatch.setattr(excerpts, "EXCERPT_BYTES", 900)
    kinds, log = [event["type"] for event in events(LAMPS)], LAMPS / "events.jsonl"
    whole = log.read_bytes()
    log.write_bytes(whole[:-20])
    found = [excerpts.read_excerpt(LAMPS.resolve(), 0)]
    while found[-1].more:
        found.append(excerpts.read_excerpt(LAMPS.resolve(), found[-1].next))
    assert len(found) > 3 and found[-1].damage is None
    assert [event["type"] for excerpt in found for event in excerpt.events] == kinds[:-1]
    log.write_bytes(whole)
    rest = excerpts.read_excerpt(LAMPS.resolve(), found[-1].next)
    assert [event["type"] for event in rest.events] == ["summary"] and rest.log == found[0].log


def test_an_export_replaces_only_an_earlier_export():
    Path("site").mkdir()
    Path("site/index.html").write_text("mine", encoding="utf-8")
    assert "not empty" in vista("view", "results", "--export", "site", status=2).err
    assert [path.read_bytes() for path in Path("site").iterdir()] == [b"mine"]
    Path("site/index.html").unlink()
    exported()
    Path("site/CNAME").write_text("mine", encoding="utf-8")
    (episode,) = episodes(exported(LAMPS)[0]).values()
    assert {path.name for path in Path("site/data").iterdir()} == {"overview.js", "curves.js", episode["key"]}
    assert {path.name for path in Path("site").iterdir()} == {"CNAME", "data", "page", "index.html", "vista-export.txt"}
    shutil.move("results", "site/data/results")
    assert "inside the export" in vista("view", "site/data/results", "--export", "site", status=2).err


def test_mistakes_get_one_message():
    Path("empty").mkdir()
    assert "no such folder" in vista("view", "nowhere", "--no-open", status=2).err
    assert "holds no results" in vista("view", "empty", "--export", "site", status=2).err
    assert "run.yaml" in vista("view", "results", "--export", "run.yaml", status=2).err
    assert not Path("site").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in vista("view", "results", "--no-open", "--port", taken.getsockname()[1], status=2).err
