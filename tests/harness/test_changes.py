"""What is worked out from the pixels: moves, scrolls, counters and first changes."""

import re
from collections import Counter

import numpy as np
import pytest

from tests.support.harnesses import Seat
from vista_cli.environments.arc.game import PALETTE
from vista_cli.environments.frame import Frame
from vista_cli.harness.changes.counters import Counters
from vista_cli.harness.changes.moves import EMPTY
from vista_cli.harness.changes.regions import inside, shifted
from vista_cli.harness.changes.watcher import Watcher


def watching(*boards, **agent):
    slides = [[Frame.from_cells(cells, PALETTE)] for cells in boards]
    return Seat(slides=[*slides, slides[-1]], played=False, **{"preset": "lean"} | agent)


def lines(*boards, **entry):
    plan = [{"repeat": len(boards) - 1} | entry]
    return watching(*boards).call("play", actions=plan, keep_going=True).parts[0].splitlines()


def board(*blocks):
    cells = np.zeros((64, 64), np.uint8)
    for x, y, width, height, colour in blocks:
        cells[y : y + height, x : x + width] = colour
    return cells


def random_scene(rng, turns):
    """Sprites that slide and turn over a world that scrolls, under a panel, with a bar and some noise."""
    world = np.zeros((192, 192), np.uint8)
    for x, y, width, height in rng.integers((0, 0, 1, 1), (192, 192, 12, 12), (rng.choice([0, 30, 300]), 4)):
        world[y : y + height, x : x + width] = rng.integers(1, 5)
    sprites = [rng.choice([0, *rng.integers(5, 16, 3)], rng.integers(1, 7, 2)) for _ in range(rng.integers(1, 5))]
    places, view = rng.integers(8, 48, (len(sprites), 2)), np.array([64, 64])
    for turn in range(turns):
        kind, which = rng.choice(["slide", "slide", "turn", "scroll", "noise", "wait"]), rng.integers(len(sprites))
        if kind in ("slide", "turn"):
            places[which] = np.clip(places[which] + rng.integers(-8, 9, 2), 0, 56)
            sprites[which] = np.rot90(sprites[which], int(kind == "turn"))
        elif kind == "scroll":
            step = np.clip(view + rng.integers(-9, 10, 2), 0, 128) - view
            view, places = view + step, np.clip(places - step, 0, 56)
        cells = world[view[1] : view[1] + 64, view[0] : view[0] + 64].copy()
        for sprite, (x, y) in zip(sprites, places, strict=True):
            np.copyto(cells[y : y + sprite.shape[0], x : x + sprite.shape[1]], sprite, "unsafe", sprite > 0)
        if kind == "noise":
            cells[rng.integers(64, size=5), rng.integers(64, size=5)] = rng.integers(16)
        cells[63], cells[63, :turn] = 11, 5
        yield cells


def rebuilt(before, change):
    """What the description says of each pixel of the next frame. It is `EMPTY` where it says only that it changed."""
    after = before.copy()
    if scroll := change.scroll:
        view = np.full_like(before[inside(scroll.view)], EMPTY)
        height, width = view.shape
        kept = (max(0, scroll.dx), max(0, scroll.dy), width + min(0, scroll.dx), height + min(0, scroll.dy))
        view[inside(kept)] = before[inside(scroll.view)][inside(shifted(kept, -scroll.dx, -scroll.dy))]
        after[inside(scroll.view)] = view
    for move in change.moves:
        own = move.source.pixels != EMPTY
        assert (before[inside(move.source.box)][own] == move.source.pixels[own]).all()
        after[inside(move.source.box)][own] = EMPTY
    for move in change.moves:
        old, new = move.source.pixels, move.target.pixels
        turns = [np.rot90(each, quarters) for each in (old, old.T) for quarters in range(4)]
        assert any(np.array_equal(each, new) for each in turns) if move.turned else np.array_equal(old, new)
        after[inside(move.target.box)][new != EMPTY] = new[new != EMPTY]
    for box in (*(spot.box for spot in change.spots), *change.counters.values()):
        after[inside(box)] = EMPTY
    return after


def test_each_described_move_or_scroll_reproduces_the_frame():
    described = Counter()
    for seed in range(30):
        seat = watching(*random_scene(np.random.default_rng(seed), 30))
        store, watcher = seat.harness.store, Watcher(seat.harness.store)
        for turn in range(1, 30):
            text, change = seat.call("play").parts[0], watcher.change(turn)
            before, after = store.frame(turn - 1).colours, store.frame(turn).colours
            claimed = rebuilt(before, change)
            wrong = (claimed != EMPTY) & (claimed != after)
            if change.scroll:  # within a view that scrolled, a panel may have stayed as it was
                assert np.count_nonzero(wrong) < np.count_nonzero(before != after) / 4
                wrong &= before != after
            assert not wrong.any(), (seed, turn)
            for spot in (spot for spot in change.spots if spot.colour is not None):
                assert spot.colour in after[inside(spot.box)]
            places = [(4 * move.target.box[0], 4 * move.target.box[1]) for move in change.moves]
            assert [(int(x), int(y)) for x, y in re.findall(r"\) to (\d+),(\d+)", text)] == places
            assert ("scrolled" in text) == bool(change.scroll)
            assert "no visible change" not in text or (before[:63] == after[:63]).all()
            described.update(re.findall(r"scrolled|turned|\) to|but counters", text))
    assert min(described[kind] for kind in ("scrolled", "turned", ") to", "but counters")) >= 20, described


def test_a_walk_is_one_line_and_its_counter_is_set_apart():
    walk = [board((4 * min(step, 6), 8, 4, 4, 8), (0, 63, step, 1, 5)) for step in range(9)]
    seat = watching(*walk)
    result = seat.call("play", actions=[{"repeat": 8}])
    assert result.parts[0].splitlines() == [
        "Played 7 of 8. Action 7: the repeated action left the picture as it was, counters aside.",
        "1-6: A (#F93C31 0,32 16x16) to 96,32",
        "7: no visible change but counters",
    ]
    assert '"counters":"0,252 28x4"' in result.parts[1]


def test_a_first_change_is_named_with_its_colour():
    lit = [board((20, 20, 2, 2, colour)) for colour in (0, 8, 9)]
    assert lines(*lit)[1:] == ["1: first change 80,80 8x8 (now #F93C31)", "2: changed 80,80 8x8 (now #1E93FF)"]


def test_a_scroll_is_said_in_shown_pixels():
    world = np.random.default_rng(0).integers(0, 4, (16, 24), np.uint8).repeat(4, 0).repeat(4, 1)
    assert lines(*(world[:, x : x + 64] for x in (0, 4, 8)))[1:] == ["1-2: scrolled -32,0 in all"]


def test_a_joined_line_does_not_pass_some_turns_scrolls_off_as_all_of_theirs():
    rng = np.random.default_rng(0)
    worlds = [rng.integers(0, 4, (16, 24), np.uint8).repeat(4, 0).repeat(4, 1) for _ in range(8)]
    joined = lines(*(world[:, x : x + 64] for world in worlds for x in (0, 4)))[1:]
    assert any(re.match(r"\d+-\d+: scrolled -\d+,0 over \d of these turns; changes within", line) for line in joined)


@pytest.mark.parametrize(
    "boards",
    [
        [board((2, 2, 2, 2, 8 + step % 2)) for step in range(12)],  # a switch in a corner
        [board((step, 0, 1, 1, 8)) for step in range(12)],  # a piece that walks along the edge
        [board((20, 30, step, 1, 8)) for step in range(12)],  # a line that is drawn in mid-board
        [board((0, 0, 4 * step, 4, 8)) for step in range(12)],  # a thick bridge that one action extends
    ],
)
def test_what_the_player_does_is_not_taken_for_a_counter(boards):
    result = watching(*boards).call("play", actions=[{"repeat": 11}])
    assert result.parts[0].startswith("Played 11 of 11.") and "counters" not in str(result.parts)


def test_a_dial_does_not_spread_along_a_scene_of_its_own_colours():
    counters, before = Counters(scale=1), board()
    for turn in range(1, 20):
        digit = [(cell % 3, cell // 3, 1, 1, 5) for cell in range(9) if cell <= turn % 9]
        scenery = [(4 * (turn - 8), 1, 2, 1, 5)] if turn > 8 else []
        after = board(*digit, (1, 1, 1, 1, 5 + turn % 3), *scenery)
        rest = counters.learn(before, after, before != after, turn, action=str(turn % 2))
        assert rest.any() == (not 6 <= turn <= 10)
        before = after


def test_nothing_that_changed_is_hidden_behind_a_count():
    dots = [(8 * n, 8 * n, 1, 1, n + 1) for n in range(7)]
    assert lines(board(), board(*dots))[0].endswith("; 4 more within 96,96 100x100")


def test_a_frame_of_another_size_is_all_new():
    assert lines(board(), board()[:32])[0] == "1: changed 0,0 256x128"
