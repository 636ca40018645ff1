import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from tests.support import players
from tests.support.commands import events, frames, replaying, run, scores, vista
from tests.support.fake_api import FakeApi
from tests.support.viewing import add_duet, edit_log

FLASH = "results/run/flash"


@pytest.fixture
def flash():
    run(games=["flash"], model=replaying(flash=[{"action": name} for name in ("ACTION1", "ACTION5", "ACTION5")]))


@pytest.fixture
def duet(monkeypatch):
    add_duet(monkeypatch)
    moves = [{"x": 20, "y": 30}, {"action": "jump"}, {}, {"x": 90, "y": 9}]
    run(benchmark="duet", model=replaying(canvas=moves))
    return "results/run/canvas"


def rgb(source):
    return np.asarray((source if isinstance(source, Image.Image) else Image.open(source)).convert("RGB")).astype(int)


def animation(path):
    return [(rgb(frame), frame.info["duration"]) for frame in ImageSequence.Iterator(Image.open(path))]


def replay_as_told(exported):
    return vista(*shlex.split(exported.err.partition(": vista ")[2]))


def test_pngs_are_every_frame_as_the_player_is_shown_it(flash):
    vista("export", FLASH, "--png", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == list(frames(FLASH))
    shown = events(FLASH, "context")[0]["parts"][-1]["path"]
    assert Path("out/000000-000.png").read_bytes() == Path(FLASH, shown).read_bytes()


def test_turns_last_frames_and_scale_choose_the_pngs(flash):
    vista("export", FLASH, "--png", "out", "--turns", "1:2", "--last-frames", "--scale", 2)
    assert sorted(path.name for path in Path("out").iterdir()) == ["000001-000.png", "000002-002.png"]
    assert (rgb("out/000002-002.png") == rgb(f"{FLASH}/frames/000002-002.png").repeat(2, 0).repeat(2, 1)).all()


def test_a_gif_has_the_exact_pixels_and_gives_repeated_frames_their_time(flash):
    vista("export", FLASH, "--png", "out", "--gif", "a.gif", "--speed", 2)
    pngs = sorted(Path("out").iterdir())
    distinct = [path for n, path in enumerate(pngs) if not n or path.read_bytes() != pngs[n - 1].read_bytes()]
    found = animation("a.gif")
    assert 1 < len(found) == len(distinct) < len(pngs)
    assert all((pixels == rgb(path)).all() for (pixels, _), path in zip(found, distinct, strict=True))
    assert sum(delay for _, delay in found) == 4 * 500 + (len(pngs) - 4) * 60 + 1500
    assert Image.open("a.gif").info["loop"] == 0


def test_a_gif_of_full_colour_frames_stays_close_to_them(duet):
    vista("export", duet, "--gif", "a.gif")
    for (pixels, _), name in zip(animation("a.gif"), frames(duet), strict=True):
        assert np.abs(pixels - rgb(f"{duet}/frames/{name}")).max() < 24


@pytest.mark.parametrize("episode", ["lamps", "flash.r1"])
def test_a_trace_replays_to_the_same_frames_and_score(episode):
    game = episode.partition(".")[0]
    run(games=[game], seed=5, repeats=2, limits={"actions": 30}, agent={"scale": 4})
    replay_as_told(vista("export", f"results/run/{episode}", "--trace", "my traces"))
    assert frames(f"results/replay-{game}/{episode}") == frames(f"results/run/{episode}")
    first, second = (scores(f"results/{name}/{episode}")["episodes"][0] for name in ("run", f"replay-{game}"))
    assert (first["score"], first["end"]) == (second["score"], second["end"]) and first["score"] > 0


def test_a_trace_of_plans_and_mistakes_holds_only_what_was_played():
    with FakeApi(players.chaotic) as api:
        run(games=["maze"], model=api.model("anthropic"), agent={"plans": True}, limits={"actions": 25})
    replay_as_told(vista("export", "results/run/maze", "--trace", "out"))
    assert frames("results/replay-maze/maze") == frames("results/run/maze")


def test_a_forfeited_turn_is_forfeited_again(duet):
    exported = vista("export", duet, "--trace", "out")
    assert Path(exported.out.strip()) == Path("out/canvas-0123abcd.json")
    replay_as_told(exported)
    again = "results/replay-canvas/canvas"
    assert [step["action"] for step in events(again, "step")] == [None, {"x": 20, "y": 30}, None, {}, {"x": 90, "y": 9}]
    assert frames(again) == frames(duet)


def test_a_trace_can_be_named_and_cut_short(flash):
    assert "name it flash.json" in vista("export", FLASH, "--trace", "mine.json", "--turns", ":1").err
    assert json.loads(Path("mine.json").read_bytes())["actions"] == [{"action": "ACTION1"}]


def test_nothing_is_replaced_unasked_and_the_record_never_is(flash):
    Path("a.gif").write_text("mine", encoding="utf-8")
    assert "--force" in vista("export", FLASH, "--png", "out", "--gif", "a.gif", status=2).err
    assert Path("a.gif").read_bytes() == b"mine" and not Path("out").exists()
    vista("export", FLASH, "--gif", "a.gif", "--force")
    assert animation("a.gif")
    before = frames(FLASH)
    assert "record" in vista("export", FLASH, "--png", f"{FLASH}/frames", "--force", status=2).err
    assert "record" in vista("export", FLASH, "--gif", f"{FLASH}/events.jsonl", "--force", status=2).err
    assert frames(FLASH) == before
    vista("export", FLASH, "--gif", f"{FLASH}/play.gif", "--png", f"{FLASH}/large")


def test_mistakes_get_one_message(flash):
    for arguments, message in [
        ((FLASH,), "--png DIR"),
        (("results/run", "--gif", "a.gif"), "flash"),
        (("nowhere", "--gif", "a.gif"), "no such folder"),
        ((FLASH, "--gif", "a.gif", "--turns", "soon"), "FIRST:LAST"),
        ((FLASH, "--gif", "a.gif", "--turns", "9:"), "no turn in 9:"),
        ((FLASH, "--gif", "a.gif", "--turns", "2:1"), "no turn in 2:1"),
        ((FLASH, "--gif", "results", "--force"), "is a folder"),
    ]:
        assert message in vista("export", *arguments, status=2).err
    assert not Path("a.gif").exists()


def test_damage_is_named_and_what_comes_before_it_can_be_had(flash):
    Path(FLASH, "frames/000003-000.png").write_bytes(frames(FLASH)["000002-001.png"][:60])
    edit_log(FLASH, lambda log: next(e for e in log if e.get("turn") == 3)["frames"].__setitem__(0, "another"))
    assert "000003-000.png" in vista("export", FLASH, "--gif", "a.gif", status=2).err
    edit_log(FLASH, lambda log: next(event for event in log if event.get("turn") == 3).pop("frames"))
    assert "damaged" in vista("export", FLASH, "--gif", "a.gif", status=2).err
    vista("export", FLASH, "--gif", "a.gif", "--turns", ":2")


def test_a_copied_log_cannot_choose_where_its_trace_goes(flash):
    edit_log(FLASH, lambda log: log[0]["task"].update(id="../escaped"))
    assert "not a file name" in vista("export", FLASH, "--trace", "out", status=2).err
    assert not Path("escaped.json").exists()
