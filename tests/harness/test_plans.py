import json

import pytest

from tests.support.harnesses import Seat

START, NEXT = {"x": 18, "y": 24}, {"x": 24, "y": 24}  # where the maze's player stands, and the tile to its right


def plan(seat, *items):
    listed = [item if isinstance(item, tuple) else (item, None) for item in items]
    actions = [{"action": f"ACTION{number}", "expect": expect} for number, expect in listed]
    return seat.call("play", actions=actions)


@pytest.fixture
def seat():
    return Seat("maze", plans="on", scale=1, changes="on")


def test_a_plan_whose_checks_hold_is_played_whole_and_each_action_is_stored(seat):
    wall = {"x": 0, "y": 0, "width": 64, "height": 20, "changed": False}
    result = plan(seat, (4, NEXT | {"color": "#1e93ff"}), (4, NEXT | {"changed": True}), (2, wall))
    status = json.loads(result.parts[1])
    assert (status["turn"], status["changed"]) == (3, "30,24 4x10")
    assert len(list((seat.folder / "frames").iterdir())) == 4 and status["actions_left"] == 397
    assert result.parts[0].splitlines() == [
        "Played 3 of 3; the expectations held.",
        "turn 1, ACTION4: changed 18,24 10x4",
        "turn 2, ACTION4: changed 24,24 10x4",
        "turn 3, ACTION2: changed 30,24 4x10",
    ]


@pytest.mark.parametrize(
    ("entries", "turn", "report"),
    [
        ([{"action": "ACTION1", "repeat": 20}, {"action": "ACTION3", "repeat": 12}], 32, "Played 32 of 32."),
        ([{"action": "ACTION1", "repeat": 20}] * 2, 0, "With its repeats that is 40 actions"),
        ([{"action": "ACTION1", "repeat": 0}], 0, "Invalid arguments."),
        (
            [{"action": "ACTION4", "repeat": 2, "expect": {"x": 30, "y": 24, "color": "#1E93FF"}}],
            2,
            "Played 2 of 2; the",
        ),
        (
            [{"action": "ACTION4", "repeat": 2}, {"action": "ACTION2", "repeat": 9}],
            4,
            "Played 4 of 11. Action 4: the at",
        ),
    ],
)
def test_an_entry_can_be_repeated(seat, entries, turn, report):
    assert seat.call("play", actions=entries).parts[0].startswith(report)
    assert seat.turn == turn and all(step.action.keys() == {"action"} for step in seat.harness.turns[1:])


@pytest.mark.parametrize(
    ("items", "turn", "report"),
    [
        ([4, (4, NEXT | {"color": "1E93FF"}), 2], 2, "Played 2 of 3. Action 2: the expectation failed: found #333333."),
        ([(1, START | {"changed": True}), 4], 1, "Played 1 of 2. Action 1: the expectation failed: the region did not"),
        ([(4, START | {"changed": False})], 1, "Played 1 of 1. Action 1: the expectation failed: the region changed."),
        ([4, 4, 2, 2, 1], 4, "Played 4 of 5. Action 4: the attempt ended."),
        ([4, 4, 2, 4, 4, 2, 4], 6, "Played 6 of 7. Action 6: the level was completed."),
        ([4, 5, 4], 1, "Played 1 of 3. Action 2: ACTION5 is not available"),
        ([4] * 33, 0, "Invalid arguments."),
        ([4, (4, {"x": 64, "y": 0, "changed": True})], 0, "A region must lie inside"),
        ([4, (4, START)], 0, "Invalid arguments. actions.1.expect: give color or changed"),
    ],
)
def test_a_plan_stops_and_says_how_far_it_got(seat, items, turn, report):
    assert plan(seat, *items).parts[0].startswith(report)
    assert seat.turn == turn


BLUE = {"color": "#1E93FF"}
THIRD = {"x": 30, "y": 24}
UP, RIGHT = {"action": "ACTION1"}, {"action": "ACTION4"}


@pytest.mark.parametrize(
    ("arguments", "turn", "report"),
    [
        ({"actions": [UP | {"repeat": 128}], "keep_going": True}, 128, "Played 128 of 128."),
        (UP | {"repeat": 3, "keep_going": True}, 3, "Played 3 of 3."),
        ({"actions": [UP | {"repeat": 128}, UP]}, 0, "With its repeats that is 129 actions"),
        ({"actions": [UP | {"repeat": 9}, RIGHT]}, 1, "Played 1 of 10. Action 1: the repeated action left the picture"),
        ({"actions": [UP, RIGHT]}, 2, "Played 2 of 2."),
        ({"actions": [RIGHT | {"until": [THIRD | BLUE]}, UP]}, 3, "Played 3 of 3; the expectations held."),
        ({"actions": [RIGHT | {"until": START | {"no_color": "#1E93FF"}}]}, 1, "Played 1 of 1; the expectations held."),
        (
            {"actions": [RIGHT | {"repeat": 1, "until": [THIRD | BLUE]}, UP]},
            1,
            "Played 1 of 2. Action 1: `until` was never met: found #333333.",
        ),
        (
            {"actions": [RIGHT | {"expect": [NEXT | BLUE, START | BLUE]}, UP]},
            1,
            "Played 1 of 2. Action 1: the expectation failed: in check 2, found #333333.",
        ),
        ({"actions": [RIGHT | {"expect": [{"x": 0, "y": 0, "width": 64, "height": 64} | BLUE]}]}, 1, "Played 1 of 1;"),
        ({"actions": [RIGHT | {"until": [{"x": 64, "y": 0} | BLUE]}]}, 0, "A region must lie inside"),
    ],
)
def test_a_long_plan(arguments, turn, report):
    seat = Seat("maze", preset="lean", scale=1)
    assert seat.call("play", **arguments).parts[0].startswith(report)
    assert seat.turn == turn


def test_a_colour_on_a_cells_darkened_edge_is_the_cells_own():
    seat = Seat("maze", plans="on")
    edge = {"x": 18 * 8, "y": 24 * 8}
    plan(seat, (1, edge | {"color": "#1E93FF"}), 1)
    assert seat.turn == 2
    assert '"#1E93FF"' in seat.text(
        "read_pixels", views=[{"region": edge | {"width": 1, "height": 1}, "rows": 1, "columns": 1}]
    )
