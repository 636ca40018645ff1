"""`vista export --trajectories`."""

import asyncio
import base64
import json
from pathlib import Path

import pytest

from tests.clients.test_mcp import stdio, win
from tests.results.test_stored import STORED
from tests.support import players
from tests.support.commands import run, scores, vista, write_config
from tests.support.fake_api import KEY, FakeApi
from tests.support.viewing import add_duet
from vista_cli import api as library


def exported(path="results", *options, status=0):
    vista("export", path, "--trajectories", "data", *options, status=status)
    return [json.loads(line) for line in Path("data/metadata.jsonl").read_bytes().splitlines()]


def plainly(message):
    """What a message says, however its content is spelled, and wherever its images are."""
    blocks = message.get("content") or []
    said = []
    for block in [{"text": blocks}] if isinstance(blocks, str) else blocks:
        if "text" in block:
            said.append(block["text"])
        elif (url := block["image_url"]["url"]).startswith("data:"):
            said.append(base64.b64decode(url.partition(",")[2]))
        else:
            said.append(Path("data", url).read_bytes())
    calls = [
        (call["id"], call["function"]["name"], call["function"]["arguments"]) for call in message.get("tool_calls", ())
    ]
    return message["role"], said, calls, message.get("tool_call_id")


@pytest.mark.parametrize(
    "agent", [{"context_tokens": 5000}, {"preset": "lean", "context": "window", "window_rounds": 2}]
)
def test_each_request_that_was_sent_is_the_start_of_a_record(agent):
    with FakeApi(players.chaotic) as api:
        run(games=["maze", "flash"], model=api.model("openai-compatible"), agent=agent, limits={"actions": 20})
    records, sent = exported(), [[plainly(message) for message in body["messages"]] for body in api.bodies]
    weights = {
        repr([plainly(each) for each in record["messages"][:number]]): message["weight"]
        for record in records
        for number, message in enumerate(record["messages"])
        if message["role"] == "assistant"
    }
    assert len(records) > 3 and set(map(repr, sent)) <= weights.keys()
    broken = sum(row["arguments"] == '{"action": ' for row in library.load("results").tool_calls)
    assert broken and sum(weights.values()) == len(sent) - broken
    by_episode = {episode["folder"]: episode["score"] for episode in scores()["episodes"]}
    for record in records:
        assert (
            json.loads(record["tools"]) == api.bodies[0]["tools"] and record["score"] == by_episode[record["episode"]]
        )
        images = [item for message in record["messages"] for item in plainly(message)[1] if isinstance(item, bytes)]
        assert [Path("data", name).read_bytes() for name in record["file_names"]] == images


def test_it_holds_no_key_address_or_local_path():
    tool = f'def where(frames):\n    "It is in {Path.cwd()}."\n    return __file__ + " file://" + __file__\n'
    Path("own.py").write_text(tool, encoding="utf-8")
    with FakeApi(lambda view: None) as api:
        model = api.model("openai-compatible", name="/opt/weights/small.gguf")
        words = f"I use {KEY}, sk-ant-someone-elses-0123456789 and {model['base_url']}."
        api.player = players.in_order(players.Answer([("where", {})], words), players.play("ACTION5"))
        run(games=["flash"], model=model, agent={"tools": ["own.py:where"]}, limits={"actions": 1})
    (record,) = exported()
    text = json.dumps(record)
    assert not [each for each in ("sk-", "127.0.0.1", str(Path.cwd()), "/opt") if each in text]
    assert record["model"] == "small.gguf" and "[private]/own.py" in text


def test_an_outside_clients_calls_become_its_replies():
    asyncio.run(win(stdio("--config", write_config(games=["flash"]))))
    (record,) = exported()
    called = [message["tool_calls"][0]["function"]["name"] for message in record["messages"] if message.get("weight")]
    assert called[:3] == ["observe", "write_guide", "play"] and len(called) == sum(scores()["tools"].values())
    assert record["score"] == 100 and "observe" in record["tools"] and record["file_names"]


def test_each_player_has_its_own_record_and_a_branch_has_only_its_own_replies(monkeypatch):
    add_duet(monkeypatch)
    with FakeApi(lambda _: players.play("click")) as api:
        run("pilot", benchmark="duet", model=api.model("anthropic"), limits={"actions": 2})
        run(benchmark="duet", model=api.model("anthropic"), branch={"from": "pilot"})
    weights = {
        record["player"]: [message["weight"] for message in record["messages"] if message["role"] == "assistant"]
        for record in exported("results/run")
    }
    assert weights == {0: [0, 1], 1: [0, 1]}


def test_stored_runs_are_exported_and_an_unfinished_episode_has_no_score():
    scored = {(record["name"], record["score"] is None) for record in exported(STORED)}
    assert {("format-1", False), ("format-2", False), ("format-1-paused", True)} <= scored


def test_the_first_record_has_every_column_that_a_later_one_has():
    run("a", games=["flash"], limits={"actions": 2})
    log = Path("results/a/flash/events.jsonl")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-2]))
    run("b", games=["flash"], limits={"actions": 2}, agent={"observation": "text"})
    run("c", games=["flash"], limits={"actions": 2})
    records = exported()
    assert [(record["score"] is not None, bool(record["file_names"])) for record in records] == [
        (True, True),
        (True, False),
        (False, True),
    ]
    replies = [message for message in records[0]["messages"] if message["role"] == "assistant"]
    assert [message["reasoning_content"] for message in replies] == ["", ""]


@pytest.mark.parametrize("records", ['{"file_name": "cat.jpg"}\n', "cat.jpg,cat\n", "7"])
def test_someone_elses_dataset_is_not_taken_for_an_export(records):
    run(games=["flash"], limits={"actions": 1})
    Path("data/images").mkdir(parents=True)
    Path("data/metadata.jsonl").write_text(records, encoding="utf-8")
    assert "not an earlier export" in vista("export", "results", "--trajectories", "data", "--force", status=2).err
    assert Path("data/metadata.jsonl").read_text(encoding="utf-8") == records


def test_nothing_is_overwritten_unasked_and_damage_is_named():
    run(games=["maze", "flash"], limits={"actions": 2})
    assert (
        "not an earlier export"
        in vista("export", "results", "--trajectories", "results/run/maze", "--force", status=2).err
    )
    assert len(exported()) == 2
    assert "Add --force" in vista("export", "results", "--trajectories", "data", status=2).err
    assert "takes only --force" in vista("export", "results", "--trajectories", "new", "--turns", "1:", status=2).err
    for image in Path("results/run/flash/images").iterdir():
        image.unlink()
    (record,) = exported("results", "--force", status=3)
    assert {f"images/{path.name}" for path in Path("data/images").iterdir()} == set(record["file_names"])
