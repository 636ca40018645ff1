"""The reference run: it passes its gates, and fails them when a tool gives the wrong picture."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.commands import cut, events, frames, run, scores, vista
from vista_cli.environments.visual_memory.catalog import CONTROL, EARLIER, FINE, GAMES, UNSEEN
from vista_cli.harness.harness import Harness

MIN_GAIN = 40
REFERENCE = {"benchmark": "visual-memory", "model": {"provider": "reference"}}
ONE_OF_EACH = ["glimpse", "lighthouse", "gallery", "quilt", "speck", "fine-print", "tallest"]  # kind and tool


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(out)
        vista("run", "--config", "visual-memory-reference", "--out", out)
    return out / "visual-memory-reference"


def gates(off, on):
    """The exit status of each."""
    gain = vista("compare", off, on, "--min-gain", MIN_GAIN, status=None)
    return gain.status, vista("score", on, "--min", 100, status=None).status


def solved_kinds(path):
    return {kind for kind, row in scores(path)["breakdown"]["kind"].items() if row["accuracy"] == 100}


def test_the_reference_run_passes_its_gates_with_both_tools_and_the_controls_tie(reference):
    assert gates(reference / "frames-off", reference / "frames-on") == (0, 0)
    assert solved_kinds(reference / "frames-off") == {CONTROL}
    on = scores(reference / "frames-on")
    assert on["tools"] == {"play": 41, "inspect": 15, "read_pixels": 12, "save_checkpoint": 2}
    assert [e["handoffs"] for e in on["episodes"]] == [int(entry.kind == EARLIER) for entry in GAMES.values()]


@pytest.mark.parametrize("axis", ["frame", "turn"])
@pytest.mark.parametrize(
    ("tools", "step"), [(["inspect"], 1), (["read_pixels"], 1), (["inspect", "read_pixels"], -1)], ids=str
)
def test_the_gates_fail_when_a_tool_gives_the_neighbour(reference, monkeypatch, tools, axis, step):
    honest = Harness.call

    async def off_by_one(harness, role, call):
        if call.tool in tools:
            views = json.loads(call.arguments)["views"]
            for view in views:
                count = len(harness.turns) if axis == "turn" else len(harness.turns[view["turn"]].frames)
                neighbours = [index for index in (view[axis] + step, view[axis] - step) if 0 <= index < count]
                view[axis] = neighbours[0] if neighbours else view[axis]
            call = replace(call, arguments=json.dumps({"views": views}))
        return await honest(harness, role, call)

    monkeypatch.setattr(Harness, "call", off_by_one)
    run(**REFERENCE)
    assert gates(reference / "frames-off", "results/run") == (1, 1)
    assert sum(episode["mistakes"] for episode in scores()["episodes"]) == 0  # wrong pictures, and not refusals


@pytest.mark.parametrize(
    ("agent", "solved"),
    [
        ({"frames": "current"}, {FINE, CONTROL}),
        ({"preset": "lean"}, {UNSEEN, EARLIER, FINE, CONTROL}),
        ({"read_pixels": "off", "notes": "off", "shown_frames": 3}, {UNSEEN, EARLIER, FINE, CONTROL}),
        ({"preset": "native"}, {CONTROL}),
    ],
    ids=["current", "lean", "inspect-alone", "native"],
)
def test_each_arm_solves_the_kinds_that_its_tools_reach(agent, solved):
    run(**REFERENCE, games=ONE_OF_EACH, agent=agent, seed=1)
    assert solved_kinds("results/run") == solved
    assert scores()["ends"] == {"finished": len(ONE_OF_EACH)}


@pytest.mark.parametrize(
    ("limits", "solved"),
    [
        ({"agent": {"context_tokens": 4000}}, True),
        ({"model": {"provider": "reference", "max_images": 14}}, True),
        ({"model": {"provider": "reference", "max_images": 5}, "agent": {"shown_frames": 3}}, False),
    ],
    ids=["a-look-fills-it", "one-look-fits", "no-look-fits"],
)
def test_a_small_context_does_not_stall_it(limits, solved):
    run(**REFERENCE | limits, games=["shells"])
    (episode,) = scores()["episodes"]
    assert (episode["score"] == 100, episode["actions"]) == (solved, 3)
    assert episode["handoffs"] >= 2


def test_it_continues_from_each_line_around_the_hand_off_and_a_look():
    config, episode = REFERENCE | {"games": ["quilt"]}, Path("results/run/quilt")
    run(**config)
    log, drawn, types = (episode / "events.jsonl").read_bytes(), frames(episode), [e["type"] for e in events(episode)]
    tracker = types.index("say")
    for lines in range(tracker - 1, tracker + 14):  # to just past the first answer
        (episode / "events.jsonl").write_bytes(log)
        cut(episode, lines)
        run(**config)
        assert (scores()["score"], frames(episode)) == (100, drawn)
