"""Pieces that are in one place in a frame and, pixel for pixel, in another place in the next."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vista_cli.environments.frame import Colours
from vista_cli.harness.changes.patches import Patch, patches_at
from vista_cli.harness.changes.regions import Mask, around, distance, inside, shifted, size_of
from vista_cli.harness.screen import Box

MOST_MOVES = 4  # more than this is no simpler than the regions
MOST_PAIRS = 600
TURNED_COLOURS, TURNED_PATCHES = 5, 24  # the most that a turned piece is looked for among
RARITY_SAMPLE = 20_000
EMPTY = np.uint32(1 << 24)  # no colour

type Offset = tuple[int, int]


@dataclass(frozen=True)
class Piece:
    """Patches that touch."""

    patches: Sequence[Patch]
    box: Box

    @cached_property
    def pixels(self) -> Colours:
        """Its box, with `EMPTY` for what is not part of it."""
        pixels = np.full(size_of(self.box)[::-1], EMPTY)
        for patch in self.patches:
            pixels[inside(shifted(patch.box, -self.box[0], -self.box[1]))][patch.mask] = patch.colour
        return pixels

    @cached_property
    def areas(self) -> Counter[int]:
        """By colour."""
        areas = Counter[int]()
        for patch in self.patches:
            areas[patch.colour] += patch.area
        return areas


@dataclass(frozen=True, slots=True)
class Move:
    source: Piece
    target: Piece
    turned: bool = False  # it also turned by quarters, or was mirrored


def find_moves(before: Colours, after: Colours, changed: Mask) -> tuple[list[Move], Mask]:
    """The moves, and the changed pixels that they leave unexplained.

    A piece that crosses flat ground is also ground that crosses the other way, so rare colours are taken first.
    """
    olds, news = patches_at(before, changed), patches_at(after, changed)
    sample = before.ravel()[:: 1 + before.size // RARITY_SAMPLE]
    shares = {colour: int(np.count_nonzero(sample == colour)) for colour in {each.colour for each in (*olds, *news)}}
    rarest_first = sorted({old.colour for old in olds}, key=lambda colour: (shares[colour], colour))
    moves = slides(olds, news, rarest_first, changed)
    rest = unexplained(changed, moves)
    if rest.any() and (turns := turning(olds, news, rarest_first)):
        taken = {patch for move in turns for patch in (*move.source.patches, *move.target.patches)}
        olds, news = ([patch for patch in each if patch not in taken] for each in (olds, news))
        with_turns = turns + slides(olds, news, rarest_first, unexplained(changed, turns))
        if np.count_nonzero(less := unexplained(changed, with_turns)) < np.count_nonzero(rest):
            moves, rest = with_turns, less
    moves = [move for move in moves if not is_fragment(move, rest) and not is_ground(move, before, after, shares)]
    if len(moves) > MOST_MOVES:
        return [], changed
    return moves, unexplained(changed, moves)


def unexplained(changed: Mask, moves: Sequence[Move]) -> Mask:
    rest = changed.copy()
    for piece in (piece for move in moves for piece in (move.source, move.target)):
        rest[inside(piece.box)] &= piece.pixels == EMPTY
    return rest


def is_fragment(move: Move, rest: Mask) -> bool:
    """Whether it is a chance match within some larger change."""
    boxes = (move.source.box, move.target.box)
    nearby = [
        rest[inside((max(0, left - 1), max(0, top - 1), right + 1, bottom + 1))] for left, top, right, bottom in boxes
    ]
    return sum(map(np.count_nonzero, nearby)) >= move.source.areas.total()


def is_ground(move: Move, before: Colours, after: Colours, shares: Mapping[int, int]) -> bool:
    """Whether it is floor that something rarer has covered in one place and left in another."""
    own = min(shares[colour] for colour in move.source.areas)
    for frame, piece in ((after, move.source), (before, move.target)):
        others = set(frame[inside(piece.box)][piece.pixels != EMPTY].tolist()) - set(piece.areas)
        if not others or min(shares.get(colour, 0) for colour in others) >= own:
            return False
    return True


def slides(olds: Sequence[Patch], news: Sequence[Patch], rarest_first: Sequence[int], changed: Mask) -> list[Move]:
    """Patches that share an offset and touch are one piece."""
    rarity = {colour: rank for rank, colour in enumerate(rarest_first)}
    pairs = pairs_by_offset(olds, news)

    def rank(offset: Offset) -> tuple[int, int, int]:
        patches = pairs[offset]
        return min(rarity[old.colour] for old in patches), -sum(old.area for old in patches), sum(map(abs, offset))

    moves: list[Move] = []
    rest, unused = changed, {*olds, *news}
    for offset in sorted(pairs, key=rank):
        free = {old: new for old, new in pairs[offset].items() if old in unused and new in unused}
        if any(old.meets(rest) or new.meets(rest) for old, new in free.items()):
            for piece in pieces_of(list(free)):
                moves.append(Move(piece, Piece([free[old] for old in piece.patches], shifted(piece.box, *offset))))
            if len(moves) > 2 * MOST_MOVES:
                return []
            rest = unexplained(changed, moves)
            unused -= {*free, *free.values()}
    return moves


def pairs_by_offset(olds: Sequence[Patch], news: Sequence[Patch]) -> dict[Offset, dict[Patch, Patch]]:
    """Every way in which an old patch could have become a new one."""
    alike = defaultdict(list)
    for new in news:
        alike[new.colour, new.area, size_of(new.box)].append(new)
    candidates = [(old, new) for old in olds for new in alike[old.colour, old.area, size_of(old.box)]]
    found: dict[Offset, dict[Patch, Patch]] = defaultdict(dict)
    for old, new in candidates if len(candidates) <= MOST_PAIRS else ():
        if old.box != new.box and old.mask.tobytes() == new.mask.tobytes():
            found[new.box[0] - old.box[0], new.box[1] - old.box[1]][old] = new
    return found


def turning(olds: Sequence[Patch], news: Sequence[Patch], rarest_first: Sequence[int]) -> list[Move]:
    """Pieces that face another way in their new place. They are made of however many of the rarest colours fit best."""
    options = []
    for count in range(1, min(TURNED_COLOURS + 1, len(rarest_first))):
        sources, targets = ([patch for patch in each if patch.colour in rarest_first[:count]] for each in (olds, news))
        if max(len(sources), len(targets)) <= TURNED_PATCHES:
            options.append(turned_pairs(pieces_of(sources), pieces_of(targets)))
    return max(options, key=lambda moves: sum(move.source.areas.total() for move in moves), default=[])


def turned_pairs(sources: Sequence[Piece], targets: list[Piece]) -> list[Move]:
    moves = []
    for source in sources:
        alike = [target for target in targets if target.areas == source.areas]
        target = min(alike, key=lambda target: distance(source.box, target.box), default=None)
        if target and target.box != source.box and is_turned(source.pixels, target.pixels):
            moves.append(Move(source, target, turned=True))
            targets.remove(target)
    return moves


def is_turned(old: Colours, new: Colours) -> bool:
    views = (view[::down, ::across] for view in (old, old.T) for down in (1, -1) for across in (1, -1))
    return not np.array_equal(old, new) and any(np.array_equal(view, new) for view in views)


def pieces_of(patches: Sequence[Patch]) -> list[Piece]:
    pieces: list[Piece] = []
    for patch in patches:
        near = [piece for piece in pieces if distance(piece.box, patch.box) <= 0]
        pieces = [piece for piece in pieces if distance(piece.box, patch.box) > 0]
        members = [patch, *(member for piece in near for member in piece.patches)]
        pieces.append(Piece(members, around([patch.box, *(piece.box for piece in near)])))
    return pieces
