import io

import numpy as np
import pytest
from PIL import Image

from vista_cli.environments.frame import Frame


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (64, 64)])
def test_a_grid_is_stored_without_loss(shape):
    rng = np.random.default_rng(0)
    cells, palette = rng.integers(128, size=shape), rng.integers(256, size=(128, 3), dtype=np.uint8)
    frame, expected = Frame.from_cells(cells, palette.tobytes()), palette[cells]
    cells[:] = 0
    Image.open(io.BytesIO(frame.png)).verify()
    assert np.array_equal(Image.open(io.BytesIO(frame.png)).convert("RGB"), expected)
    assert Frame.from_png(frame.png).same_pixels(Frame.from_rgb(expected))
    assert frame.size == shape[::-1] and np.array_equal(Frame.from_png(frame.png).grid.cells, frame.grid.cells)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (70, 3)])
def test_rgb_is_stored_without_loss(shape):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    png = Frame.from_rgb(pixels).png
    Image.open(io.BytesIO(png)).verify()
    assert np.array_equal(Image.open(io.BytesIO(png)), pixels)
