"""A tool: the connected components of a frame."""

from vista_cli import api


def components(frames: api.Frames, turn: int | None = None, limit: int = 20) -> str:
    """The patches of one colour in a turn's last frame, smallest first: each one's colour, box and area."""
    rows = frames.get(turn).colours.tolist()  # 0xRRGGBB, at the game's own size
    unseen = {(x, y): colour for y, row in enumerate(rows) for x, colour in enumerate(row)}
    patches = []
    while unseen:
        start, colour = unseen.popitem()
        cells = [start]
        for x, y in cells:
            for neighbour in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
                if unseen.get(neighbour) == colour:
                    del unseen[neighbour]
                    cells.append(neighbour)
        patches.append((len(cells), colour, cells))
    lines, scale = [], frames.scale
    for area, colour, cells in sorted(patches)[:limit]:
        xs, ys = zip(*cells, strict=True)
        width, height = max(xs) - min(xs) + 1, max(ys) - min(ys) + 1
        lines.append(f"#{colour:06X} at {min(xs) * scale},{min(ys) * scale} {width * scale}x{height * scale}: {area}")
    return "\n".join([f"{len(patches)} patches", *lines])
