"""Frames as a looping GIF."""

import io
from collections.abc import Iterator, Sequence

from PIL import Image

from vista_cli.environments.frame import Frame
from vista_cli.errors import UserError
from vista_cli.harness.screen import enlarge

MAX_PIXELS = 2_000_000_000  # Pillow holds every frame until the end, at a byte a pixel
MAX_DELAY = 600_000  # milliseconds; the format holds none above 655,350


def as_gif(frames: Iterator[Frame], delays: Sequence[int], scale: int) -> bytes:
    first = with_palette(enlarge(next(frames), scale).image)
    most = MAX_PIXELS // (first.width * first.height)
    if len(delays) > most:
        raise UserError(
            f"--gif: {len(delays):,} frames, and at this size the limit is {most:,}. "
            "Use --turns, --last-frames or a smaller --scale."
        )
    images = (enlarge(frame, scale).image.resize(first.size, Image.Resampling.NEAREST) for frame in frames)
    buffer = io.BytesIO()
    durations = [min(delay, MAX_DELAY) for delay in delays]
    first.save(buffer, "GIF", append_images=map(with_palette, images), save_all=True, duration=durations, loop=0)
    return buffer.getvalue()


def with_palette(image: Image.Image) -> Image.Image:
    """Exact up to 256 colours, and otherwise reduced quickly."""
    if image.mode == "P":
        return image
    exact = image.getcolors(256) is not None
    return image.convert("RGB").quantize(method=Image.Quantize.MEDIANCUT if exact else Image.Quantize.FASTOCTREE)
