"""Each search tool against a brute-force version, on seeded random frames."""

import re
from itertools import product

import numpy as np
import pytest

from tests.support.harnesses import Seat
from vista_cli.environments.frame import Frame
from vista_cli.harness.tools import search

WIDTH, HEIGHT = 20, 14


@pytest.fixture(params=range(6))
def case(request, monkeypatch):
    monkeypatch.setattr(search, "CHUNK_PIXELS", [1, 1000][request.param % 2])
    rng, scale = np.random.default_rng(request.param), (1, 4, 8)[request.param % 3]
    cells, turns = (rng.random((HEIGHT, WIDTH)) < 0.15).astype(np.uint8), []
    for _ in range(25):
        turns.append([])
        for _ in range(rng.integers(1, 5)):
            cells = turns[0][0].copy() if turns[0] and rng.random() < 0.2 else cells.copy()
            for _ in range(rng.integers(0, 3)):
                cells[rng.integers(HEIGHT), rng.integers(WIDTH)] = rng.integers(3)
            turns[-1].append(cells)
    slides = [[Frame.from_rgb(np.dstack([cells * 100] * 3)) for cells in turn] for turn in turns]
    return Seat(slides=slides, search="on", scale=scale), turns, rng, scale


def random_region(rng, scale, most=8):
    width, height = (int(n) for n in rng.integers(1, most, 2))
    x, y = int(rng.integers(WIDTH - width + 1)), int(rng.integers(HEIGHT - height + 1))
    shown = {"x": x * scale, "y": y * scale, "width": width * scale, "height": height * scale}
    return shown, np.s_[y : y + height, x : x + width]


def test_diff(case):
    seat, turns, rng, scale = case
    for first, second in rng.integers(25, size=(30, 2)).tolist():
        changed = turns[first][0] != turns[second][-1]
        text = seat.text("diff", from_turn=first, from_frame=0, to_turn=second)
        covered = np.zeros(changed.shape, int)
        for x, y, width, height in (
            np.array(box, int) // scale for box in re.findall(r"(\d+),(\d+) (\d+)x(\d+)", text)
        ):
            part = changed[y : y + height, x : x + width]
            assert part[0].any() and part[-1].any() and part[:, 0].any() and part[:, -1].any()
            covered[y : y + height, x : x + width] += 1
        assert covered.max() <= 1 and ("smaller" in text or covered[changed].all())
        assert ("nothing" in text) == (not changed.any())
        assert (
            len(seat.images(seat.call("diff", from_turn=first, from_frame=0, to_turn=second, image=True)))
            == changed.any()
        )


def turn_numbers(line):
    return [n for low, high in re.findall(r"(\d+)(?:-(\d+))?", line) for n in range(int(low), int(high or low) + 1)]


def test_track(case):
    seat, turns, rng, scale = case
    for _ in range(30):
        region, cut = random_region(rng, scale)
        looks = [[cells[cut].tobytes() for cells in turn] for turn in turns]
        changed = [t for t in range(1, 25) if looks[t][-1] != looks[t - 1][-1]]
        flickered = [t for t in range(25) if t not in changed and len(set(looks[t])) > 1]
        as_now = [t for t in range(25) if looks[t][-1] == looks[-1][-1]]
        assert list(map(turn_numbers, seat.text("track", region=region).splitlines())) == [changed, flickered, as_now]


def test_find(case):
    seat, turns, rng, scale = case
    for everywhere in [False, True] * 12:
        region, cut = random_region(rng, scale, most=6)
        turn = int(rng.integers(25))
        patch, expected = turns[turn][-1][cut], {}
        every = [(t, f) for t in range(25) for f in range(len(turns[t]))][::-1]
        for t, f in [(turn, len(turns[turn]) - 1), *(every if everywhere else [])]:
            for y, x in product(range(HEIGHT), range(WIDTH)):
                if turns[t][f][y : y + patch.shape[0], x : x + patch.shape[1]].tolist() == patch.tolist():
                    expected.setdefault((x * scale, y * scale), (t, f))
        del expected[region["x"], region["y"]]
        text = seat.text("find", region=region, turn=turn, everywhere=everywhere)
        found = [
            ((int(x), int(y)), (int(t), int(f)))
            for t, f, corners in re.findall(r"turn (\d+), frame (\d+): (.*)", text)
            for x, y in re.findall(r"(\d+),(\d+)", corners)
        ]
        assert found == list(expected.items())[: search.MAX_PLACES]
        assert text.endswith("and more") == (len(expected) > search.MAX_PLACES)


def test_sheet(case, monkeypatch):
    seat, turns, rng, scale = case
    drawn, draw = [], search.contact_sheet
    monkeypatch.setattr(search, "contact_sheet", lambda tiles, *sides: drawn.append(tiles) or draw(tiles, *sides))
    for start, length in product(range(0, 20, 4), (0, 5)):
        region, cut = random_region(rng, scale, most=14)
        places = (
            [(t, len(turns[t]) - 1) for t in range(start, start + 6)]
            if length
            else [(start, f) for f in range(len(turns[start]))]
        )
        expected = []
        for t, f in places:
            if not expected or expected[-1][1] != (turns[t][f][cut] * 100).tolist():
                expected.append((f"{t}.{f}", (turns[t][f][cut] * 100).tolist()))
        (image,) = seat.images(seat.call("sheet", turn=start, end_turn=start + length, region=region))
        assert [(label, np.asarray(tile)[..., 0].tolist()) for label, tile in drawn[-1]] == expected
        assert {value * 0x10101 for _, tile in expected for row in tile for value in row} <= set(image.flat)
