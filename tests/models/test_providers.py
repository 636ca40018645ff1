"""The real SDKs against the strict loopback server."""

import json
from pathlib import Path

import pytest

from tests.support import players
from tests.support.commands import events, run, scores
from tests.support.fake_api import KEY, PROVIDERS, FakeApi
from tests.support.players import call, in_order, look, picture, play, scripted
from tests.support.protocols import Answer

every_provider = pytest.mark.parametrize("provider", PROVIDERS)


@every_provider
def test_the_animation_game_is_won_by_inspecting_across_hand_offs(provider):
    with FakeApi(scripted(players.flash)) as api:
        run(games=["flash"], model=api.model(provider), agent={"context_tokens": 7000})
    (episode,) = scores()["episodes"]
    assert (episode["end"], episode["score"], episode["level_actions"]) == ("won", 100, [2, 3, 4])
    assert episode["handoffs"] >= 1
    assert api.refusals == []
    assert max(bill["input"] for bill in api.bills) <= 7000


@every_provider
def test_an_old_frame_comes_back_pixel_for_pixel_after_a_hand_off(provider):
    seen = {}

    def script(view):
        seen["opening"] = view.images[0]
        while not (view := (yield play("ACTION5"))).text.endswith("all that you need."):
            pass
        seen["again"] = (yield look({"turn": 0})).images[0]

    with FakeApi(scripted(script)) as api:
        run(games=["flash"], model=api.model(provider), agent={"context_tokens": 5000})
    after = next(view for view in api.views[1:] if view.fresh)
    assert "Carry on." in after.text and "attempt 1" in after.text
    assert after.images != [seen["opening"]]
    assert picture(seen["again"]).tobytes() == picture(seen["opening"]).tobytes()


@every_provider
def test_reasoning_goes_back_exactly_and_the_history_only_grows(provider):
    with FakeApi(players.chaotic) as api:
        run(games=["maze"], model=api.model(provider), limits={"actions": 25})
    assert api.refusals == []
    for number, view in enumerate(api.views):
        assert sum(block.kind == "thinking" for block in view.blocks) == number
    history = [[(b.role, b.kind, b.data) for b in view.blocks] for view in api.views]
    assert all(history[-1][: len(earlier)] == earlier for earlier in history)


@pytest.mark.parametrize(
    ("provider", "prices"),
    [("anthropic", (5, 0.5, 10, 25)), ("openai", (5, 0.5, 6.25, 30)), ("openai-compatible", (2, 0.2, 0, 7))],
)
def test_tokens_and_dollars_are_what_the_server_billed(provider, prices):
    stated = {"price": {"input": 2, "cache_read": 0.2, "output": 7}} if provider == "openai-compatible" else {}
    with FakeApi(players.chaotic) as api:
        run(games=["maze"], model=api.model(provider, **stated), limits={"actions": 40})
    total = {kind: sum(bill[kind] for bill in api.bills) for kind in ("input", "read", "write", "output")}
    amounts = (total["input"] - total["read"] - total["write"], total["read"], total["write"], total["output"])
    entry = scores()
    assert list(entry["tokens"].values()) == list(total.values())
    assert entry["usd"] == pytest.approx(sum(n * price for n, price in zip(amounts, prices, strict=True)) / 1e6)
    assert entry["cache_rate"] > 0.9


@pytest.mark.parametrize(
    ("provider", "cache", "survives"), [("anthropic", "1h", True), ("anthropic", "5m", False), ("openai", "1h", True)]
)
def test_the_cache_outlives_a_twenty_minute_thought(provider, cache, survives):
    with FakeApi(players.chaotic, seconds_a_call=1200) as api:
        finished = run(games=["maze"], model=api.model(provider, cache=cache), limits={"actions": 25})
    assert (scores()["cache_rate"] > 0.85) == survives
    assert ("cache is not being read" in finished.err) != survives


def test_the_cache_is_found_after_a_reply_with_many_calls():
    with FakeApi(in_order(play("ACTION5"), Answer([("read_guide", {})] * 30), play("ACTION5"))) as api:
        run(games=["flash"], model=api.model("anthropic"), limits={"actions": 2})
    assert api.bills[2]["read"] == api.bills[1]["input"]


@every_provider
@pytest.mark.parametrize(
    ("server", "keys"), [({"max_images": 9}, {"max_images": 9}), ({"max_bytes": 60_000}, {"max_request_mb": 0.06})]
)
def test_the_hand_off_comes_before_the_image_and_size_limits(provider, server, keys):
    greedy = [answer for _ in range(12) for answer in (play("ACTION5"), look(*[{"turn": 0}] * 6))]
    with FakeApi(in_order(*greedy), **server) as api:
        run(games=["flash"], model=api.model(provider, **keys), limits={"actions": 12})
    assert api.refusals == []
    reasons = [event["reason"] for event in events("results/run/flash", "context")]
    assert set(reasons[1:]) == {"checkpoint"}


@every_provider
@pytest.mark.parametrize("stop", ["cut", "refused"])
def test_a_spoiled_reply_is_never_played(provider, stop):
    spoiled = Answer([("play", {"action": "ACTION1"})], stop=stop)
    with FakeApi(in_order(*[spoiled] * 4, play("ACTION5"), *[spoiled] * 5, play("ACTION5"))) as api:
        config = {"games": ["flash"], "model": api.model(provider), "limits": {"actions": 2}}
        run(**config, status=3)
        assert [(e["end"], e["actions"]) for e in scores()["episodes"]] == [("error", 1)]
        run(**config)
    assert [step["action"] for step in events("results/run/flash", "step")[1:]] == [{"action": "ACTION5"}] * 2
    assert api.refusals == []


@every_provider
def test_half_an_emoji_and_an_empty_reply_do_not_break_the_conversation(provider):
    odd = [
        Answer(text="half \ud83d"),
        Answer(),
        Answer([("write_guide", '{"content": "\\ud83d"}')]),
        call("read_guide"),
    ]
    with FakeApi(in_order(*odd, play("ACTION5"))) as api:
        run(games=["flash"], model=api.model(provider), limits={"actions": 1})
    assert api.refusals == []
    assert events("results/run/flash", "reply")[0]["text"] == "half \ufffd"


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("anthropic", {"model": "claude-opus-5", "output_config": {"effort": "xhigh"}, "max_tokens": 64000}),
        (
            "openai",
            {"model": "gpt-5.6-sol", "reasoning": {"effort": "xhigh"}, "image": {"context_compression": "disabled"}},
        ),
        ("openai-compatible", {"model": "local-vlm", "reasoning_effort": "xhigh"}),
    ],
)
def test_the_request_carries_the_settings(provider, expected):
    extra = {"top": {"flag": False, "number": 3}}
    with FakeApi(in_order(play("ACTION5"), play("ACTION5"))) as api:
        run(games=["flash"], model=api.model(provider, effort="xhigh", extra_body=extra), limits={"actions": 2})
    assert (expected | extra).items() <= api.bodies[-1].items()


def test_a_compatible_server_gets_nothing_from_the_vendors_variables(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "BASE_URL"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret-value")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret-value")
    with FakeApi(in_order(play("ACTION5"))) as api:
        run(games=["flash"], model=api.model("openai-compatible", api_key_env=None), limits={"actions": 1})
    assert api.headers and "secret" not in json.dumps(api.headers)
    assert {name.lower(): value for name, value in api.headers[0].items()}["connection"] == "close"


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_the_environment_cannot_redirect_a_key(provider, monkeypatch):
    with FakeApi(players.chaotic) as api:
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", api.model(provider)["base_url"])
        assert "model.base_url" in run(model={"provider": provider}, status=2).err
    assert api.headers == []


def test_a_key_can_come_from_a_dotenv_file(monkeypatch):
    monkeypatch.setenv("DOTENV_KEY", "")
    monkeypatch.delenv("DOTENV_KEY")
    with FakeApi(in_order(play("ACTION5"))) as api:
        config = {"games": ["flash"], "model": api.model("openai", api_key_env="DOTENV_KEY"), "limits": {"actions": 1}}
        assert "DOTENV_KEY is not set" in run(**config, status=2).err
        Path(".env").write_bytes(f"\ufeffDOTENV_KEY={KEY}\r\n".encode())
        run(**config)
    assert f"Bearer {KEY}" in api.headers[0].values()
