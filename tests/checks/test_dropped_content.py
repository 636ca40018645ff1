"""Servers that silently drop what they are sent."""

import json
import random
from dataclasses import replace

import pytest

from tests.support import players
from tests.support.commands import run, scores, vista, write_config
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import call, picture, scripted
from tests.support.protocols import Answer, Chat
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
    assert "seemed to be dropping" in vista("score", "results", "--at", "calls=1", "--min", "0", status=1).out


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


def dropping_reasoning(monkeypatch, keeps):
    """A server that counts only some of the reasoning in a prompt, and shows none of it."""

    def admit(self, protocol, raw, real=FakeApi.admit):
        body, view, prefixes, sizes = real(self, protocol, raw)
        thoughts = [number for number, block in enumerate(view.blocks) if block.kind == "thinking"]
        if keeps == "latest":
            dropped = thoughts[:-1]
        else:
            last_user = max(n for n, block in enumerate(view.blocks) if block.role == "user" and is_message(view, n))
            dropped = [number for number in thoughts if number < last_user]
        lost = sum(self.tokens(protocol, view.blocks[number]) for number in dropped)
        return body, view, prefixes, [*sizes[:-1], sizes[-1] - lost]

    def stream(*arguments, real=Chat.stream):
        return [event for event in real(*arguments) if '"reasoning"' not in json.dumps(event)]

    monkeypatch.setattr(FakeApi, "admit", admit)
    monkeypatch.setattr(Chat, "stream", stream)


def is_message(view, number):
    return view.blocks[number].kind != "result" and not view.blocks[number].nested


@pytest.mark.parametrize("keeps", ["since the last user message", "latest"])
@pytest.mark.parametrize("thinking", [(150, 450), (50, 3000)])
@pytest.mark.parametrize("pattern", ["p", "rp", "rrpw"])
def test_a_server_that_drops_hidden_reasoning_is_no_fault(keeps, thinking, pattern, monkeypatch):
    def player(view):
        step = pattern[sum(block.kind == "thinking" for block in view.blocks) % len(pattern)]
        calls = {"p": [("play", {"action": "ACTION5"})], "r": [("read_guide", {})], "w": []}[step]
        return Answer(calls, "Hm.", thinking=random.Random(view.digest).randrange(*thinking))

    dropping_reasoning(monkeypatch, keeps)
    with FakeApi(player) as api:
        run(games=["flash"], model=api.model("openai-compatible"), limits={"actions": 14})
    assert scores()["ends"] == {"action_limit": 1}


def test_dropped_images_are_seen_where_reasoning_is_dropped_too(monkeypatch):
    dropping_reasoning(monkeypatch, "since the last user message")
    with FakeApi(lambda view: thinker(random.Random(view.digest).randrange(3000))(view), drops_images=True) as api:
        assert "dropping them" in run(games=["flash"], model=api.model("openai-compatible"), status=3).err
    assert scores()["actions"] < 20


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


def test_the_live_check_passes_a_model_that_caches_late_and_drops_long_thoughts(monkeypatch):
    monkeypatch.setattr("tests.support.fake_api.CACHE_MINIMUM", 4096)
    dropping_reasoning(monkeypatch, "since the last user message")
    with FakeApi(lambda view: replace(colour_namer(view), thinking=3000)) as api:
        config = write_config(games=["maze"], model=api.model("openai-compatible", price={"input": 5, "output": 25}))
        vista("check", "--config", config, "--live")
    assert api.bills[-1]["read"] > 4096 * 1.25, "real tokenisers count the filler a fifth shorter"


def test_a_plain_check_calls_no_model():
    with FakeApi(scripted(players.flash)) as api:
        vista("check", "--config", write_config(model=api.model("anthropic")))
    assert api.headers == []
