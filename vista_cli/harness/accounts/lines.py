"""A call's turns as a few lines of text."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, groupby

from vista_cli.harness.changes.moves import Move, Piece
from vista_cli.harness.changes.regions import around, box_text, distance, size_of
from vista_cli.harness.changes.watcher import Change, Spot
from vista_cli.harness.screen import Box

MOST_LINES, KEPT_LINES = 12, 6  # past the first number, only the second keep a line to themselves
BRIEF_LINES = 2
MOST_SPOTS = 3
MOST_PIECES = 2  # in a line for different actions


@dataclass(frozen=True, slots=True, kw_only=True)
class Told:
    """One turn, as it is to be told."""

    turn: int
    action: str  # empty where it is too long to be worth repeating
    change: Change | None  # None where there is nothing to compare, as at a new level
    still: bool = True  # it has no animation
    notes: tuple[str, ...] = ()

    @property
    def spots(self) -> list[Spot]:
        return self.change.spots if self.change else []

    @property
    def is_idle(self) -> bool:
        return self.change is not None and not (self.change.moves or self.change.spots or self.change.scroll)


type Run = list[Told]  # the turns of one line
type Moves = dict[int, Move]  # of one turn, by the piece's number


def lines_of(turns: Sequence[Told], scale: int, brief: bool = False) -> list[str]:
    """`brief` is for a level that is over."""
    moves = numbered_moves(turns)
    runs = [list(run) for _, run in groupby(turns, lambda told: repeat_key(told, moves[told.turn]))]
    if len(runs) > (BRIEF_LINES + 1 if brief else MOST_LINES):
        runs = folded(runs, BRIEF_LINES if brief else KEPT_LINES)
    writer = Writer(moves, scale)
    return [writer.line(run) for run in runs]


def numbered_moves(turns: Sequence[Told]) -> dict[int, Moves]:
    """By turn. A piece keeps its number if it sets off just as, and where, it last arrived."""
    resting: dict[tuple[Box, bytes], int] = {}
    numbered, numbers = {}, count()
    for told in turns:
        moves = {}
        for move in told.change.moves if told.change else ():
            number = resting.pop(look_of(move.source), None)
            moves[next(numbers) if number is None else number] = move
        resting |= {look_of(move.target): number for number, move in moves.items()}
        numbered[told.turn] = moves
    return numbered


def look_of(piece: Piece) -> tuple[Box, bytes]:
    return piece.box, piece.pixels.tobytes()


def repeat_key(told: Told, moves: Moves) -> object:
    """Equal for two turns in a row if the second is the same action, with the same effect."""
    change = told.change
    if change is None or told.notes or any(spot.first for spot in change.spots):
        return told.turn
    steps = {number: step_of(move) for number, move in moves.items()}
    return told.action, steps, change.scroll and (change.scroll.dx, change.scroll.dy), bool(change.spots)


def step_of(move: Move) -> tuple[int, int]:
    return move.target.box[0] - move.source.box[0], move.target.box[1] - move.source.box[1]


def folded(runs: list[Run], kept: int) -> list[Run]:
    """The most telling runs stay, and those between them are joined.

    They are events, the last, actions without effect, where a plan tends to go wrong, and first changes of a new size.
    """
    ranks, sizes = {}, set[tuple[int, int]]()
    for number, (told, *_) in enumerate(runs):
        firsts = {size_of(spot.box) for spot in told.spots if spot.first}
        reasons = [bool(told.notes), number >= len(runs) - 1 - (not runs[-1][0].change), told.is_idle, firsts - sizes]
        if any(reasons):
            ranks[number] = [not reason for reason in reasons]
        sizes |= firsts
    staying = sorted(ranks, key=ranks.__getitem__)[: max(kept, sum(bool(run[0].notes) for run in runs))]
    groups = groupby(enumerate(runs), lambda entry: entry[0] if entry[0] in staying else None)
    return [[told for _, run in group for told in run] for _, group in groups]


class Writer:
    """Words one call's lines in order, giving each piece a letter when it is first mentioned."""

    def __init__(self, moves: dict[int, Moves], scale: int) -> None:
        self._moves, self._scale = moves, scale
        self._names: dict[int, str] = {}

    def line(self, run: Run) -> str:
        first, last = run[0], run[-1]
        heading = str(first.turn) if first is last else f"{first.turn}-{last.turn}"
        one_action = all(told.action == first.action for told in run)
        if one_action and first.action:
            heading += f" {first.action}"
        changes = [told.change for told in run if told.change]
        pieces = list(self._moves[first.turn]) if first is last else self._followed(run, one_action)
        facts = [*self._scrolls(changes), *(self._move(number, run) for number in pieces)]
        if first is last:
            facts += self._spots(first.spots)
        elif others := [box for told in run for box in self._boxes(told, apart_from=pieces)]:
            facts.append(f"changes within {self._box(around(others))}")
        if changes and not facts:
            seen = "visible" if all(told.still for told in run) else "lasting"
            facts.append(f"no {seen} change{' but counters' if any(each.counters for each in changes) else ''}")
        return f"{heading}: {'; '.join([*facts, *last.notes])}"

    def _followed(self, run: Run, one_action: bool) -> list[int]:
        """The busiest pieces, of those that are known to be still where they last arrived."""
        turns: dict[int, list[int]] = {}
        for index, told in enumerate(run):
            for number in self._moves[told.turn]:
                turns.setdefault(number, []).append(index)

        def undisturbed(number: int) -> bool:
            last = turns[number][-1]
            box, later = self._moves[run[last].turn][number].target.box, run[last + 1 :]
            scrolled = any(told.change and told.change.scroll for told in later)
            return not scrolled and all(distance(box, other) >= 0 for told in later for other in self._boxes(told))

        busiest = sorted(turns, key=lambda number: -len(turns[number]))
        steady = [number for number in busiest if 3 * len(turns[number]) >= len(run) and undisturbed(number)]
        return steady if one_action else steady[:MOST_PIECES]

    def _boxes(self, told: Told, apart_from: Sequence[int] = ()) -> list[Box]:
        moves = (move for number, move in self._moves[told.turn].items() if number not in apart_from)
        return [
            *(spot.box for spot in told.spots),
            *(each.box for move in moves for each in (move.source, move.target)),
        ]

    def _scrolls(self, changes: Sequence[Change]) -> list[str]:
        scrolls = [change.scroll for change in changes if change.scroll]
        if not scrolls:
            return []
        dx, dy = self._scale * sum(each.dx for each in scrolls), self._scale * sum(each.dy for each in scrolls)
        if len(scrolls) < len(changes):  # the others may have scrolled too, in a way that is not pixel for pixel
            return [f"scrolled {dx},{dy} over {len(scrolls)} of these turns"]
        return [f"scrolled {dx},{dy}{' in all' if len(scrolls) > 1 else ''}"]

    def _move(self, number: int, run: Run) -> str:
        turns = [told.turn for told in run if number in self._moves[told.turn]]
        own = [self._moves[turn][number] for turn in turns]
        source, (x, y, *_) = own[0].source, own[-1].target.box
        if number in self._names:
            subject = self._names[number]
        else:
            rounds, letter = divmod(len(self._names), len(string.ascii_uppercase))
            self._names[number] = f"{string.ascii_uppercase[letter]}{rounds or ''}"
            colour = source.areas.most_common(1)[0][0]
            since = "" if turns[0] == run[0].turn else f" before turn {turns[0]}"
            subject = f"{self._names[number]} (#{colour:06X} {self._box(source.box)}{since})"
        turned = " turned" if any(move.turned for move in own) else ""
        return f"{subject} to {x * self._scale},{y * self._scale}{turned}"

    def _spots(self, spots: Sequence[Spot]) -> list[str]:
        """First changes come before the others. What is not listed is within a box that is."""
        spots = sorted(spots, key=lambda spot: not spot.first)
        listed = spots if len(spots) <= MOST_SPOTS + 1 else spots[:MOST_SPOTS]
        facts = [
            f"{'first change' if first else 'changed'} {', '.join(map(self._spot, group))}"
            for first, group in groupby(listed, lambda spot: spot.first)
        ]
        if others := spots[len(listed) :]:
            facts.append(f"{len(others)} more within {self._box(around(spot.box for spot in others))}")
        return facts

    def _spot(self, spot: Spot) -> str:
        return self._box(spot.box) + ("" if spot.colour is None else f" (now #{spot.colour:06X})")

    def _box(self, box: Box) -> str:
        return box_text(box, self._scale)
