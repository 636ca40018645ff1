"""Which pictures a result of the `lean` preset has."""

import json

import numpy as np
import pytest

from tests.support.commands import events, run
from tests.support.harnesses import Seat
from vista_cli.environments.arc.game import PALETTE
from vista_cli.environments.frame import Frame
from vista_cli.harness.accounts.motion import LONGEST_SIDE, MOST_PIXELS, frames_leading_up, motion_picture
from vista_cli.harness.accounts.overview import frame_within, lattice, overview
from vista_cli.results.events import Picture

RED, BLUE = 0xF93C31, 0x1E93FF
FIRST_LEVEL = [{"action": f"ACTION{number}"} for number in (4, 4, 2, 4, 4, 2)]


def board(*dots, colour=8):
    cells = np.zeros((64, 64), np.uint8)
    for x, y in dots:
        cells[y, x] = colour
    return Frame.from_cells(cells, PALETTE)


def watching(*turns, **agent):
    return Seat(slides=[[board()], *turns, [board()]], played=False, **{"preset": "lean"} | agent)


def sizes(parts):
    return [(part.width, part.height) for part in parts if isinstance(part, Picture)]


def test_a_new_level_is_shown_large_and_nothing_of_the_old_one_is():
    seat = Seat("maze", preset="lean")
    opening = seat.harness.opening(0)
    assert json.loads(opening[1])["enlarged"] == 2 and sizes(opening) == [(540, 532)]
    result = seat.call("play", actions=FIRST_LEVEL)
    assert '"enlarged":2' in result.parts[1] and sizes(result.parts) == [(540, 532)]
    assert sizes(seat.press(4).parts) == [(256, 256)]


def test_no_line_hides_an_edge_or_a_thin_gap():
    cells = np.random.default_rng(1).integers(0, 3, (64, 64), np.uint8)
    frame = Frame.from_cells(cells, PALETTE)
    picture, plain = overview(frame, 4).colours, frame.colours.repeat(8, 0).repeat(8, 1)
    assert (frame_within(picture, 2)[1::4, 1::4] == frame.colours).all()
    ys, xs = np.nonzero(picture[:512, :512] != plain)
    assert len(xs) and ((plain[ys, xs] == plain[ys, xs - 1]) | (plain[ys, xs] == plain[ys - 1, xs])).all()
    seat = Seat(slides=[[frame], [frame]], played=False, preset="lean")
    assert (seat.images(seat.call("play"))[-1] == plain[::2, ::2]).all()


def test_the_rulers_follow_the_games_tiles():
    tiles = np.random.default_rng(2).integers(0, 4, (13, 13)).repeat(5, 0).repeat(5, 1)
    assert lattice(tiles[1:, 3:]) == (range(2, 62, 5), range(4, 64, 5))


def test_the_explorer_clicks_the_same_place_in_a_large_picture():
    for name, large in (("large", True), ("small", False)):
        agent = {"preset": "lean", "overview": large}
        run(name, games=["lamps"], model={"provider": "explorer"}, limits={"actions": 1}, agent=agent)
    large, small = (events(f"results/{name}/lamps", "step")[1]["action"] for name in ("large", "small"))
    assert large == small and "x" in large


def test_only_an_animation_of_a_new_kind_gets_key_frames():
    def spark(x, colour):
        return [board((x, 5), colour=colour), board((x, 6), colour=colour), board((x, 60))]

    seat = watching(spark(1, 9), spark(2, 9), spark(3, 11))
    first, again, other = (seat.call("play") for _ in range(3))
    assert [len(sizes(result.parts)) for result in (first, again, other)] == [2, 1, 2]
    assert BLUE in seat.images(first)[0] and "new animation of 3 frames" in first.parts[0]
    assert "animation" not in again.parts[0]


def test_an_animation_that_leaves_no_trace_is_not_called_nothing():
    seat = watching(*[[board((1, 1)), board()]] * 2)
    assert seat.call("play").parts[0] == "1: no lasting change; new animation of 2 frames"
    assert seat.call("play").parts[0] == "2: no lasting change"


@pytest.mark.parametrize(("frames", "pictures"), [("on", 2), ("current", 1), ("off", 1)])
def test_a_long_plan_shows_the_ground_that_it_passed(frames, pictures):
    world = np.random.default_rng(0).integers(0, 4, (16, 64), np.uint8).repeat(4, 0).repeat(4, 1)
    world[:, 100:104] = 8
    views = [[Frame.from_cells(world[:, x : x + 64].copy(), PALETTE)] for x in range(0, 192, 8)]
    seat = Seat(slides=views, played=False, preset="lean", frames=frames)
    images = seat.images(seat.call("play", actions=[{"repeat": 20}]))
    assert [RED in image for image in images] == [True, False][-pictures:]


def flight(size, frames):
    pixels = np.zeros((frames, size[1], size[0], 3), np.uint8)
    for number in range(frames):
        pixels[number, :, :, 2], pixels[number, :20, 10 * number : 10 * number + 20] = number, 255
    return [Frame.from_rgb(each) for each in pixels]


@pytest.mark.parametrize(("size", "tiles"), [((600, 400), 12), ((600, 600), 8), ((1280, 720), 4)])
def test_one_picture_carries_the_motion_and_keeps_the_present_frames_coordinates(size, tiles):
    frames = flight(size, 21)
    seat = Seat(slides=[frames[:1], *(frames[at : at + 5] for at in range(1, 21, 5))], scale=1)
    store = seat.harness.store
    places = frames_leading_up(store, store.turns[1:])
    picture = motion_picture(store, places)
    assert len(places) == tiles and places[0] == (1, 0) and places[-2:] == [(4, 2), (4, 3)]
    assert picture.colours.size <= MOST_PIXELS
    assert (picture.colours[: size[1], : size[0]] == frames[-1].colours).all() and max(picture.size) <= LONGEST_SIDE
    assert all(5 * (turn - 1) + index + 1 in picture.colours for turn, index in places)
