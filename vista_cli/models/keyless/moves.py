"""Moves worth trying, worked out from what any player is given: the schema of `play`, the status and the screen."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.harness.accounts.overview import frame_within
from vista_cli.results.events import Part, Picture
from vista_cli.results.pictures import Pictures

LATTICE = 64
MAX_POINTS = 24
MAX_VALUES = 32


def candidate_moves(schema: Json, status: Json, screen: Callable[[], np.ndarray]) -> list[Json]:
    """`screen` is called only where there is something to click."""
    schema = schema["properties"].get("actions", {}).get("items", schema)  # one item of a plan
    properties = schema["properties"]
    moves: list[Json] = []
    for entry in status.get("available", ()):
        name, _, listed = entry.rstrip(")").partition("(")
        needs = listed.split(",") if listed else []
        if needs == ["x", "y"]:
            moves += [{"action": name, "x": x, "y": y} for x, y in points(screen())]
        else:
            moves += [{"action": name} | arguments for arguments in combinations(needs, properties)]
    if not status.get("available"):
        moves = combinations(schema.get("required") or list(properties)[:1], properties)
    # Starting over is a last resort: it throws progress away.
    return [move for move in moves if str(move.get("action")).lower() != "reset"] or moves or [{}]


def combinations(names: list[str], properties: Json) -> list[Json]:
    choices = [values(properties.get(name, {})) for name in names]
    return [dict(zip(names, chosen, strict=True)) for chosen in product(*choices)][:MAX_VALUES]


def values(schema: Json) -> list[Any]:
    """The values of a schema that lists them; a list is filled with one value at a time."""
    if "enum" in schema or "const" in schema:
        return list(schema.get("enum") or [schema["const"]])[:MAX_VALUES]
    if schema.get("type") == "array" and not schema.get("uniqueItems"):
        return [[value] * max(1, schema.get("minItems", 1)) for value in values(schema.get("items", {}))]
    if schema.get("type") == "integer" and "minimum" in schema and "maximum" in schema:
        return list(range(schema["minimum"], schema["maximum"] + 1)[:MAX_VALUES])
    return [False, True] if schema.get("type") == "boolean" else []


def pixels_of(screen: Part, pictures: Pictures, enlarged: int | None = None) -> np.ndarray:
    """In the coordinates that `play` takes. `enlarged` is what the status said, if the screen is an overview."""
    if not isinstance(screen, Picture):
        return np.array([row.split() for row in screen.splitlines()])
    colours = Frame.from_png(pictures.read(screen.path)).colours
    return frame_within(colours, enlarged) if enlarged else colours


def points(image: np.ndarray) -> list[tuple[int, int]]:
    """A point in each of the smallest patches of one colour, found on a coarse lattice."""
    ys, xs = (np.unique((2 * np.arange(LATTICE) + 1) * side // (2 * LATTICE)).tolist() for side in image.shape)
    colours = image[np.ix_(ys, xs)].tolist()
    unseen = {(x, y): colour for y, row in enumerate(colours) for x, colour in enumerate(row)}
    patches = []
    while unseen:
        start, colour = unseen.popitem()
        patch = [start]
        for x, y in patch:
            for neighbour in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
                if unseen.get(neighbour) == colour:
                    del unseen[neighbour]
                    patch.append(neighbour)
        patches.append(patch)
    middles = (patch[len(patch) // 2] for patch in sorted(patches, key=len)[:MAX_POINTS])
    return [(xs[x], ys[y]) for x, y in middles]
