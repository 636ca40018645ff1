"""Servers that silently drop what they are sent."""

import random
from dataclasses import replace

import pytest

from tests.support import players
from tests.support.commands import run, scores, vista, write_config
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import call, picture, scripted
from tests.support.protocols import Answer
from vista_cli.checks.probe import COLOURS

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


def thinker(tokens):
    return lambda _: Answer([("play", {"action": "ACTION5"})], thinking=tokens)


@every_provider
@pytest.mark.parametrize("thinking", [0, 300])
@pytest.mark.parametrize(
    ("flaw", "cause"), [({"drops_images": True}, "dropping them"), ({"keeps_tokens": 4096}, "old messages")]
)
def test_a_server_that_drops_content_stops_the_run(provider, thinking, flaw, cause):
    with FakeApi(thinker(thinking), **flaw) as api:
        assert cause in run(games=["flash"], model=api.model(provider), status=3).err
    assert scores()["actions"] < 15


def test_dropped_history_is_seen_with_text_frames_too():
    with FakeApi(thinker(300), keeps_tokens=4096) as api:
        config = {"games": ["flash"], "model": api.model("openai-compatible"), "agent": {"preset": "native"}}
        assert "old messages" in run(**config, status=3).err


def test_blind_play_is_never_scored_in_silence():
    with FakeApi(thinker(0), drops_images=True) as api:
        config = {"games": ["flash"], "repeats": 2, "model": api.model("openai"), "limits": {"actions": 12}}
        run(**config, status=3)
        api.drops_images, calls = False, len(api.answered)
        assert "--redo" in run(**config, status=3).out and len(api.answered) == calls
        assert "without --redo" in run("run", "--redo", "flash", **config, status=3).err
        run("run", "--set", "model.watch=off", **config)
    assert "The server seemed to be dropping images or history during: flash.r1." in scores()["notes"]


@pytest.mark.parametrize("inline", [False, True])
def test_a_template_that_strips_old_reasoning_is_no_fault(inline, monkeypatch):
    def tokens(self, protocol, block, real=FakeApi.tokens):
        stripped = replace(block, data=block.data.rpartition("</think>")[2])
        return 0 if block.kind == "thinking" else real(self, protocol, stripped)

    def player(view):
        size = random.Random(view.digest).randrange(200, 600)
        return Answer([("play", {"action": "ACTION5"})], f"<think>{'hmm ' * size}</think>" * inline, thinking=size)

    monkeypatch.setattr(FakeApi, "tokens", tokens)
    with FakeApi(player) as api:
        run(games=["flash"], model=api.model("openai-compatible"), limits={"actions": 40})
    assert scores()["ends"] == {"action_limit": 1}


def colour_namer(view):
    if "Call `look`" in view.text:
        return call("look")
    names = {tuple(bytes.fromhex(code[1:])): name for name, code in COLOURS.items()}
    return Answer(text=names[picture(view.images[0]).getpixel((0, 0))] if view.images else "OK")


@every_provider
@pytest.mark.parametrize(
    ("player", "flaw", "failing"),
    [
        (colour_namer, {}, []),
        (colour_namer, {"drops_images": True}, ["images"]),
        (lambda view: Answer(text="A cat.") if view.images else colour_namer(view), {}, ["images"]),
        (colour_namer, {"keeps_tokens": 3000}, ["history"]),
        (colour_namer, {"caches": False}, ["cache"]),
    ],
)
def test_the_live_check_finds_each_flaw(provider, player, flaw, failing):
    with FakeApi(player, **flaw) as api:
        config = write_config(
            games=["maze"], model=api.model(provider, price={"input": 5, "output": 25, "cache_read": 0.5})
        )
        finished = vista("check", "--config", config, "--live", status=1 if failing else 0)
    assert [line.split()[1][:-1] for line in finished.out.splitlines() if line.startswith("FAIL")] == failing
    assert api.refusals == []


def test_a_plain_check_calls_no_model():
    with FakeApi(scripted(players.flash)) as api:
        vista("check", "--config", write_config(model=api.model("anthropic")))
    assert api.headers == []
