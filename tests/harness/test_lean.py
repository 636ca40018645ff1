"""What a brief result says and leaves unsaid, and how it lists changes and animations without `agent.describe`."""

import json

import numpy as np
import pytest

from tests.support.commands import ROOT, events, run, scores
from tests.support.harnesses import Seat, Slides
from vista_cli.environments.arc.game import PALETTE
from vista_cli.environments.base import Observation
from vista_cli.environments.frame import Frame
from vista_cli.results.events import Picture

RED = 0xF93C31


def board(*dots, ground=0):
    cells = np.full((64, 64), ground, np.uint8)
    for x, y in dots:
        cells[y, x] = 8
    return Frame.from_cells(cells, PALETTE)


def watching(*turns, **agent):
    """A seat before these turns, which start from an empty board."""
    return Seat(slides=[[board()], *turns], played=False, **{"preset": "lean", "describe": "off"} | agent)


def status_of(result):
    return json.loads(next(part for part in result.parts if isinstance(part, str) and part.startswith('{"turn":')))


def key_frames(result):
    captions = [part for part in result.parts if isinstance(part, str) and part.startswith("Key frames")]
    return captions[0].rpartition(": ")[2].rstrip(".").split(", ") if captions else []


def test_a_long_near_miss_is_not_called_nothing():
    flight = [board((n % 60, n // 60)) for n in range(199)]
    seat = watching([*flight, board()], [board()])
    result = seat.call("play")
    assert status_of(result)["animation"] == "200 frames, 200 different; something came and went"
    assert "1.198" in key_frames(result) and len(key_frames(result)) == 4
    sheet, present = seat.images(result)
    assert RED in sheet and RED not in present and max(sheet.shape) <= 450


def test_the_frame_before_a_reset_in_mid_animation_is_a_key_frame():
    built = [board(*((x, 0) for x in range(n + 1))) for n in range(40)]
    twinkling = [board((n, 9)) for n in range(40)]
    assert "1.39" in key_frames(watching([*built, *twinkling, board()], [board()]).call("play"))


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ([board((1, 1))] * 4, "4 frames, all the same"),
        ([board((1, 1)), board((1, 1), (2, 2))], "2 frames, 2 different; the last shows all that changed"),
    ],
)
def test_an_animation_that_hides_nothing_gets_no_sheet(frames, words):
    result = watching(frames, [board()]).call("play")
    assert status_of(result)["animation"] == words
    assert sum(isinstance(part, Picture) for part in result.parts) == 1


def test_a_plan_gets_one_sheet_for_all_its_actions():
    turns = [[board((n, n)), board((n, 9)), board()] for n in range(6)]
    result = watching(*turns, [board()]).call("play", actions=[{"repeat": 6}], keep_going=True)
    assert key_frames(result) == ["3.0", "4.0", "5.0", "6.0"]
    assert result.parts[0].count("something came and went") == 6


@pytest.mark.parametrize("frames", ["current", "off"])
def test_without_frame_memory_nothing_is_said_of_unshown_frames(frames):
    result = watching([board((1, 1)), board()], [board()], frames=frames, shown_frames=1).call("play")
    assert "animation" not in status_of(result) and key_frames(result) == []


def test_a_new_level_shows_the_last_frame_of_the_old():
    seat = Seat("maze", preset="lean", describe="off")
    result = seat.call("play", actions=[{"action": f"ACTION{number}"} for number in (4, 4, 2, 4, 4, 2)])
    assert key_frames(result) == ["6.0"] and status_of(result)["level"] == 2


def test_a_result_says_only_what_is_new_and_an_opening_says_it_all():
    seat = Seat("maze", preset="lean")
    assert seat.press(4).parts[:2] == ("1 ACTION4: A (#1E93FF 72,96 16x16) to 96,96", '{"turn":1,"actions_left":399}')
    died = seat.press(4, 2, 2)
    assert (status_of(died)["state"], status_of(died)["available"]) == ("GAME_OVER", ["RESET"])
    assert died.parts[0].endswith("; death")
    assert len(status_of(seat.press(0))["available"]) == 5
    assert {"state", "level", "levels", "available"} <= json.loads(seat.harness.opening(0)[1]).keys()


@pytest.mark.parametrize("context", [{}, {"context": "window", "window_rounds": 1}])
def test_a_script_is_told_what_a_brief_result_leaves_out(context):
    agent = {"preset": "lean"} | context
    players = {"explorer": "explorer", "own": f"{ROOT}/docs/examples/wanderer.py:Wanderer"}
    for name, player in players.items():
        run(name, games=["maze"], model={"provider": player}, limits={"actions": 12}, agent=agent)
        assert not any(result["error"] for result in events(f"results/{name}/maze", "result"))
    solver = {"benchmark": "visual-memory", "games": ["glimpse", "quilt"], "model": {"provider": "reference"}}
    run(**solver, agent=agent)
    assert scores()["score"] == 100


def test_a_list_of_actions_that_has_emptied_is_not_taken_for_unchanged(monkeypatch):
    offers = iter([("wait",), ("wait",), (), ()])

    async def start(_):
        return Observation(frames=[board()], available=next(offers))

    monkeypatch.setattr(Slides, "start", start)
    seat = watching(*[[board()]] * 4)
    assert [status_of(seat.call("play")).get("available") for _ in range(3)] == [None, [], None]


def test_the_preset_offers_the_tools_that_players_use():
    assert Seat(preset="lean").tools == ["play", "inspect", "read_pixels", "sheet", "save_checkpoint"]
    assert "sheet" not in Seat(preset="lean", frames="off").tools


def test_a_sheet_pages_and_drops_no_frame():
    seat = watching([board((n // 2, 0)) for n in range(120)], [board()])
    seat.call("play")
    captions = [seat.text("sheet", turn=1, page=page) for page in (1, 2, 3, 4)]
    assert [caption.partition(",")[0] for caption in captions[:3]] == [
        *("Frames 1.0 to 1.48", "Frames 1.50 to 1.98", "Frames 1.100 to 1.118")
    ]
    assert captions[0].endswith("page 1 of 3.") and captions[3] == "There is no such page: the last is 3."


def test_a_whole_frame_is_enlarged_to_the_zoom_size():
    seat = Seat(preset="lean")
    assert seat.images(seat.call("inspect", views=[{}]))[0].shape == (512, 512)


@pytest.mark.parametrize("preset", ["vista", "lean"])
@pytest.mark.parametrize(("width", "height"), [(256, 1), (1, 256), (256, 3)])
def test_a_thin_region_is_padded(preset, width, height):
    seat = Seat(preset=preset)
    result = seat.call("inspect", views=[{"region": {"x": 0, "y": 0, "width": width, "height": height}}])
    (image,) = seat.images(result)
    assert sorted(image.shape) == [28, 512] and result.parts[0].endswith("padded with grey")
    assert image[0, 0] == 0 and image[-1, -1] == 0x808080


@pytest.mark.parametrize("preset", ["vista", "lean", "native"])
def test_the_state_agrees_with_over(preset):
    at_the_limit = watching([board()], preset=preset).call("play")
    assert status_of(at_the_limit).items() >= {"state": "over", "over": True, "limit": "actions"}.items()


@pytest.mark.parametrize(("actions", "shown"), [(3, ["1.0"]), (5, ["1.0", "3.0", "4.0"]), (6, [])])
def test_a_short_plan_shows_where_each_action_left_the_game(actions, shown):
    seat = watching(*([board((x, 0))] for x in (1, 1, 2, 3, 4, 5, 6)))
    assert key_frames(seat.call("play", actions=[{"repeat": actions}], keep_going=True)) == shown
