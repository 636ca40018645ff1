"""Two arms with equal settings send the same requests and tie, whatever else the run does."""

import json
import random
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support.commands import cut, events, run, scores, vista
from tests.support.fake_api import PROVIDERS, FakeApi
from tests.support.players import call, chaotic

pytestmark = pytest.mark.usefixtures("short_waits")

TOOL = '''
def peek(frames, turn: int) -> str:
    """Describe a turn."""
    import helper
    from lib import words

    return f"{helper.NAME} {words.WORD} {turn}"
'''
CHANGES = [{"frames": "current"}, {"context_tokens": 7777}, {"history": False, "notes": False, "zoom_size": 300}]


def player(view):
    has_tool = any(tool["name"] == "peek" for tool in view.tools)
    return call("peek", turn=1) if has_tool and view.digest[0] in "01" else chaotic(view)


def draw(rng):
    """A source's settings, and a branch point and limits for the run."""
    agent = {"preset": rng.choice(["vista", "lean", "lean", "native"]), "context_tokens": rng.choice([6000, 50_000])}
    if agent["preset"] == "native":
        agent["observation"] = "image"
    if rng.random() < 0.5:
        Path("own/lib").mkdir(parents=True)
        for name, text in {"tool.py": TOOL, "helper.py": "NAME = 'helper'", "lib/words.py": "WORD = 'lib'"}.items():
            Path("own", name).write_text(text, encoding="utf-8")
        agent["tools"] = ["own/tool.py:peek"]
    point = rng.choice([None, {}, {"level": 1}, {"turn": rng.randint(1, 3)}, {"turn": rng.randint(4, 6)}])
    limits = rng.choice([{}, {"levels": 1}, {"episode_usd": 0.04}]) | {"actions": rng.randint(10, 16)}
    return {"games": ["maze"], "agent": agent}, {} if point is None else {"from": "pilot"} | point, limits


def served(provider):
    """With no cache: a real one would make the second of two identical requests cheaper."""
    api = FakeApi(player, caches=False)
    return api, api.model(provider, price={"input": 1, "output": 5})


def pause_and_crash(rng, config, arms):
    """Arms arrive one by one, the cap pauses them, and a crash takes the end of a log."""
    usd = rng.choice([0.005, 0.02, 50])
    run(**config | {"limits": config["limits"] | {"usd": usd}}, arms=rng.choice([arms, {"a": arms["a"]}]), status=None)
    kinds = [event["type"] for event in events("results/run/a/maze")]
    if rng.random() < 0.5 and "reply" in kinds:
        own = len(kinds) - kinds[::-1].index("branch") if "branch" in kinds else 2
        answered = [number for number, kind in enumerate(kinds, 1) if kind in ("reply", "step") and number > own]
        cut("results/run/a/maze", rng.choice(answered), torn=b'{"type":')


def requests_by_arm(api):
    """Told apart by the arm's header, and without the key by which OpenAI routes each episode to a cache."""
    sent = defaultdict(dict)
    for arm, body in zip(api.arms, api.bodies, strict=True):
        sent[arm][json.dumps(body | {"prompt_cache_key": None})] = None
    return {arm: list(bodies) for arm, bodies in sent.items()}


def play_arms(seed, change):
    rng = random.Random(seed)
    config, branch, limits = draw(rng)
    api, config["model"] = served(rng.choice(PROVIDERS))
    api.arms, api.fault = [], lambda _: api.arms.append(api.headers[-1].get("x-arm"))
    arms = {arm: {"model": {"headers": {"x-arm": arm}}} for arm in "ab"}
    arms["b"]["agent"] = change
    with api:
        if branch:
            run("pilot", **config, limits={"actions": 7})
        config |= {"branch": branch, "limits": limits, "jobs": rng.randint(1, 2)}
        if not change:
            pause_and_crash(rng, config, arms)
        run(**config, arms=arms)
    assert api.refusals == []
    return requests_by_arm(api)


@pytest.mark.parametrize("seed", range(24))
def test_equal_arms_send_the_same_bytes_and_tie(seed):
    sent = play_arms(seed, change={})
    assert sent["a"] == sent["b"] and sent["a"]
    a, b = (scores(f"results/run/{arm}") for arm in "ab")
    assert all(a[key] == b[key] for key in ("score", "actions", "ends", "model_calls", "tokens", "tools"))
    compared = vista("compare", "results/run/a", "results/run/b", "--format", "json").json
    assert (compared["score"]["difference"], compared["unfair"]) == (0, [])
    assert list(compared["config"]) == ["model.headers.x-arm"]


@pytest.mark.parametrize("seed", range(24, 36))
def test_with_one_setting_changed_the_first_requests_hold_the_same_turns(seed):
    change = CHANGES[seed % 2]
    sent = play_arms(seed, change)
    first, second = (json.loads(sent[arm][0]) for arm in "ab")
    turns = [
        [each for each in body.get("messages") or body["input"] if each["role"] != "system"] for body in (first, second)
    ]
    assert turns[0] == turns[1] and len(turns[0]) == 1
