import json
import random

import jsonschema
import numpy as np
import pytest

from tests.support.harnesses import Seat
from vista_cli.environments.frame import Frame

NOTES = ["read_guide", "write_guide", "read_working", "write_working", "save_checkpoint"]
MAZE_1 = (4, 4, 2, 4, 4, 2)


def views(*listed):
    return {"question": "?", "views": [{"label": "v", **view} for view in listed]}


def region(x, y, width, height):
    return {"x": x, "y": y, "width": width, "height": height}


def stored(seat, turn, index):
    return Frame.from_png((seat.folder / f"frames/{turn:06}-{index:03}.png").read_bytes()).colours


def test_every_animation_frame_is_stored_and_only_the_last_is_shown():
    seat = Seat()
    result = seat.press(5)
    assert json.loads(result.parts[0])["frames"] == 3
    (shown,) = seat.images(result)
    assert shown.shape == (512, 512)
    assert np.array_equal(shown[4::8, 4::8], stored(seat, 1, 2))
    assert not np.array_equal(stored(seat, 1, 1), stored(seat, 1, 2))
    assert shown[224, 228] == shown[228, 224] == 0xBFBFBF and shown[225, 225] == 0xFFFFFF


def test_inspect_gives_views_in_order_and_enlarges_without_smoothing():
    seat = Seat()
    (shown,) = seat.images(seat.press(5))
    result = seat.call("inspect", **views({"turn": 1, "region": region(200, 100, 128, 64)}, {"turn": 1, "frame": 1}))
    crop, middle = seat.images(result)
    assert np.array_equal(crop, shown[100:164, 200:328].repeat(4, 0).repeat(4, 1))
    assert np.array_equal(middle[4::8, 4::8], stored(seat, 1, 1))
    assert result.parts[2] == "v: turn 1, frame 1"


def test_read_pixels_samples_centres_and_a_colour_keeps_its_symbol():
    seat = Seat()
    first = json.loads(seat.text("read_pixels", **views({"turn": 0, "rows": 64, "columns": 64})))
    colours = [[int(first["legend"][symbol][1:], 16) for symbol in row] for row in first["views"][0]["rows"]]
    assert np.array_equal(colours, stored(seat, 0, 0))
    pad = {"turn": 0, "rows": 1, "columns": 1, "region": region(250, 370, 3, 3)}
    again = json.loads(seat.text("read_pixels", **views(pad)))
    assert again["legend"].items() < first["legend"].items() and again["views"][0]["rows"] != ["A"]


@pytest.mark.parametrize("search", ["on", "off"])
def test_read_pixels_is_exact_with_more_colours_than_symbols(search):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    seat = Seat(slides=[[Frame.from_rgb(pixels)]], scale=1, search=search)
    answer = json.loads(seat.text("read_pixels", **views({"turn": 0, "rows": 20, "columns": 30})))
    rows = "".join(answer["views"][0]["rows"])
    symbols, _, inline = rows.partition("[")
    spelled = "".join(answer["legend"][symbol][1:] for symbol in symbols) + inline.replace("[", "").replace("]", "")
    assert bytes.fromhex(spelled) == pixels.tobytes()


@pytest.mark.parametrize(
    ("agent", "tools"),
    [
        ({}, ["play", "inspect", "read_pixels", "history", *NOTES]),
        ({"read_pixels": "off"}, ["play", "inspect", "history", *NOTES]),
        ({"frames": "current", "notes": "off"}, ["play", "inspect", "read_pixels", "history"]),
        ({"frames": "off", "preset": "lean"}, ["play", "save_checkpoint"]),
        ({"preset": "native"}, ["play"]),
    ],
)
def test_a_part_that_is_off_is_gone_from_the_tools_and_the_prompt(agent, tools):
    seat = Seat(**agent)
    seat.press(5)
    assert seat.tools == tools
    told = seat.instructions + json.dumps(seat.harness.tools(0)) + seat.harness.opening(0)[0]
    assert ("GUIDE" in told) == ("save_checkpoint" in tools)
    assert ("stored" in told) == (seat.harness.settings.frames == "on")
    for tool in {"inspect", "read_pixels", "diff", "sheet", "track", "find", *NOTES} - set(tools):
        assert "no such tool" in seat.text(tool, **views({"turn": 0}))


def test_frames_current_reaches_only_the_latest_frame():
    seat = Seat(frames="current")
    seat.press(5)
    for view in ({"turn": 0}, {"turn": 1, "frame": 1}):
        assert seat.call("inspect", **views(view)).error
        assert seat.call("read_pixels", **views(view | {"rows": 1, "columns": 1})).error
    assert len(seat.images(seat.call("inspect", **views({"turn": 1})))) == 1


def test_frames_off_shows_seven_evenly_spaced_and_still_stores_all():
    slides = [[Frame.from_rgb(np.full((2, 2, 3), n, np.uint8)) for n in range(count)] for count in (1, 19)]
    seat = Seat(slides=slides, frames="off")
    shown = seat.images(type("Result", (), {"parts": seat.harness.presenter.whole(0)}))
    assert [image[0, 0] & 255 for image in shown] == [0, 3, 6, 9, 12, 15, 18]
    assert len(list((seat.folder / "frames").iterdir())) == 20


def test_the_scale_the_frame_count_and_text_can_be_set():
    seat = Seat(scale=4, shown_frames=2)
    assert [image.shape for image in seat.images(seat.press(5))] == [(256, 256)] * 2
    lean = Seat(preset="lean")
    assert lean.images(lean.call("inspect", views=[{"region": region(0, 0, 128, 256)}]))[0].shape == (512, 256)
    assert "256 wide" in lean.harness.opening(0)[0]
    rows = Seat(observation="text").press(5).parts[1].splitlines()
    assert [len(row.split()) for row in rows] == [64] * 64 and rows[30].split()[30] == "0"


@pytest.mark.parametrize("scale", [8, 3])
def test_a_click_lands_in_its_cell_and_history_keeps_the_players_numbers(scale):
    seat = Seat("lamps", scale=scale)
    seat.call("play", action="ACTION6", x=64 * scale - 1, y=scale)
    assert seat.harness.turns[1].action == {"action": "ACTION6", "x": 63, "y": 1}
    assert f"x={64 * scale - 1} y={scale}" in seat.text("history", view="events")
    for x in (-1, 64 * scale):
        assert seat.call("play", action="ACTION6", x=x, y=0).error


def test_history_lists_events_and_attempts_by_level():
    seat = Seat("maze")
    seat.press(4, 0, 4, 4, 2, 2, 0, *MAZE_1, 4)
    assert seat.text("history", view="events") == "turn 14: ACTION4 -> NOT_FINISHED, level 2, frames 1"
    assert seat.text("history", view="attempts", level=1).splitlines() == [
        "attempt 1, level 1: turns 1 to 2, 2 actions, reset: ACTION4, RESET",
        "attempt 2, level 1: turns 3 to 7, 5 actions, death: ACTION4 x2, ACTION2 x2, RESET",
        "attempt 3, level 1: turns 8 to 13, 6 actions, level completed: ACTION4 x2, ACTION2, ACTION4 x2, ACTION2",
    ]
    lines = seat.text("history", view="events", level="all", start_turn=5, limit=2).splitlines()
    assert lines[1] == "turn 6: ACTION2 -> GAME_OVER, level 1, frames 1, death" and lines[2].startswith("8 more")


def test_working_survives_a_reset_but_not_a_level_and_the_guide_survives_both():
    seat = Seat("maze")
    seat.call("save_checkpoint", working="here", guide="règle")
    seat.press(4, 0)
    assert seat.text("read_working") == "here"
    assert seat.call("save_checkpoint", working="lost", guide="é" * 40_000).error
    assert seat.text("read_working") == "here"
    seat.press(*MAZE_1)
    assert (seat.text("read_working"), seat.text("read_guide")) == ("(empty)", "règle")
    assert [(seat.folder / name).read_text(encoding="utf-8") for name in ("GUIDE.md", "WORKING.md")] == ["règle", ""]


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [
        ("inspekt", "{}", "Did you mean inspect?"),
        ("play", '{"action": "ACTION1"', "not valid JSON"),
        ("play", '["ACTION1"]', "one JSON object"),
        ("play", '{"action": "JUMP"}', "'ACTION7'"),
        ("play", '{"action": "ACTION6", "x": 1, "y": 1}', "not available"),
        ("play", '{"action": "ACTION1", "times": 3}', "times: unknown key"),
        ("inspect", json.dumps(views({"turn": 5})), "0 to 0"),
        ("inspect", json.dumps(views({"turn": 0, "frame": -1})), "frames 0 to 0"),
        ("inspect", json.dumps(views({"turn": 0, "region": region(500, 0, 13, 1)})), "512 wide"),
        ("inspect", json.dumps(views(*[{"turn": 0}] * 17)), "at most 16"),
        ("read_pixels", json.dumps(views({"turn": 0, "rows": 10**9, "columns": 10**9})), "4096"),
        ("history", '{"view": "events", "level": 3}', "1 to 1"),
        ("write_guide", "x" * 600_000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_gets_a_short_answer_and_costs_nothing(tool, arguments, hint):
    seat = Seat()
    result = seat.call(tool, arguments)
    assert result.error and hint in result.parts[0] and len(result.parts[0]) < 250
    assert seat.turn == 0


def test_only_a_reset_is_taken_after_a_death():
    seat = Seat("maze")
    seat.press(4, 4, 2, 2)
    assert "Available: RESET" in seat.press(1).parts[0]
    assert not seat.press(0).error and seat.turn == 5


def arbitrary(schema, rng):
    """Mostly a value that fits the schema, sometimes anything at all."""
    if rng.random() < 0.04:
        return rng.choice([None, True, -1, 10**30, 1.5, 1e308, "", "7", "\x00", [], {}, [[]]])
    if "anyOf" in schema:
        return arbitrary(rng.choice(schema["anyOf"]), rng)
    if "enum" in schema or "const" in schema:
        return rng.choice(schema.get("enum") or [schema["const"]])
    if schema["type"] == "object":
        wanted = [name for name in schema["properties"] if name in schema.get("required", ()) or rng.random() < 0.4]
        return {name: arbitrary(schema["properties"][name], rng) for name in wanted}
    if schema["type"] == "array":
        return [arbitrary(schema["items"], rng) for _ in range(rng.randint(1, 2))]
    choices = {"integer": [0, 0, 1, 1, 2, 3, 60, 255, 256], "boolean": [True, False], "string": ["#000000", "é"]}
    return rng.choice(choices[schema["type"]])


@pytest.mark.parametrize("agent", [{"preset": "lean"}, {"observation": "text", "search": "on"}])
def test_no_arguments_break_a_tool_and_only_play_moves_the_game(agent):
    seat, rng, worked = Seat("maze", **agent), random.Random(0), set()
    tools = seat.harness.tools(0)
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool["parameters"])
    for tool in rng.choices(tools, k=700):
        before = seat.turn
        result = seat.call(tool["name"], json.dumps(arbitrary(tool["parameters"], rng)))
        assert result.parts and all(result.parts)
        assert seat.turn == before or (tool["name"] == "play" and not result.error)
        worked |= set() if result.error else {tool["name"]}
    assert worked == set(seat.tools)
