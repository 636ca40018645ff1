"""The wording and layout of a run's progress."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from vista_cli.cli.scoreboard import Scoreboard
from vista_cli.report.formats.figures import dollars, number
from vista_cli.results.events import FINAL_ENDS
from vista_cli.runner.control import Control
from vista_cli.runner.progress import Progress
from vista_cli.terminal import brief, count, listed, one_line

STYLES = {"won": "green", "running": "cyan", "paused": "yellow", "error": "red"}
ORDER = ("running", "error", "paused", "interrupted")
HEADINGS = ("levels", "actions", "score", "tokens", "$", "call")
MAX_NOTES = 2
MAX_LINES = 25


class ProgressView:
    """A run as it stands: as a table for a terminal, or as lines for a log."""

    def __init__(self, control: Control, board: Scoreboard) -> None:
        self._control, self._board = control, board
        self._began = time.monotonic()

    def _basis(self, p: Progress) -> str:
        return "unknown" if p.unpriced else self._board.bases.get(p.name, "billed")

    def _cells(self, p: Progress) -> list[str]:
        levels = f"{p.levels_completed}/{p.levels}" if p.levels > 1 else "-"
        tokens = "-" if self._basis(p) == "unknown" and not p.input_tokens else brief(p.input_tokens + p.output_tokens)
        call = "" if p.calling_since is None else f"{max(0, time.time() - p.calling_since):.0f} s"
        score = number(self._board.scores.get(p.name), ".1f")
        return [levels, f"{p.actions:,}", score, tokens, dollars(p.usd, self._basis(p)), call]

    def line(self, p: Progress) -> str:
        levels, actions, _, tokens, _, call = self._cells(p)
        figures = [f"{actions} actions"]
        if p.levels > 1:
            figures.insert(0, f"levels {levels}")
        if tokens != "-":
            figures.append(f"{tokens} tokens")
        figures.append(cost(p.usd, self._basis(p)))
        if call:
            figures.append(f"a call in flight for {call}")
        return one_line(f"{p.name}: {p.state}, {', '.join(figures)}" + (f" ({p.note})" if p.note else ""))

    def lines(self, projected: float | None) -> list[str]:
        self._board.update(self._control.progress)
        running = [p for p in self._control.progress.values() if p.state == "running"]
        lines = [self.line(p) for p in running[:MAX_LINES]]
        if len(running) > MAX_LINES:
            lines.append(f"and {len(running) - MAX_LINES:,} more running")
        return [*lines, self.overall(projected), self._standing()]

    def overall(self, projected: float | None) -> str:
        return ", ".join([*self._pace(), *self._spending(projected)])

    def _pace(self) -> list[str]:
        episodes = self._control.progress.values()
        done = sum(p.state in FINAL_ENDS for p in episodes)
        parts = [f"{timedelta(seconds=int(time.monotonic() - self._began))} elapsed"]
        parts += [f"{done} of {len(episodes)} episodes done", f"{sum(p.actions for p in episodes):,} actions"]
        if calls := sum(p.calling_since is not None for p in episodes):
            parts.append(f"{count(calls, 'call')} in flight")
        return parts

    def _spending(self, projected: float | None) -> list[str]:
        episodes, budget = self._control.progress.values(), self._control.budget
        parts = []
        if read := sum(p.input_tokens for p in episodes):
            parts.append(f"{brief(read + sum(p.output_tokens for p in episodes))} tokens")
            parts.append(f"cache {sum(p.cached_tokens for p in episodes) / read:.0%}")
        bases = {self._basis(p) for p in episodes}
        covered = sum(p.usd for p in episodes if self._basis(p) == "api_equivalent")
        if budget.spent:
            parts.append(f"${budget.spent:,.2f}" + ("" if budget.cap is None else f" of ${budget.cap:,.2f}"))
        if covered:
            parts.append(f"{cost(covered, 'api_equivalent')} API-equivalent")
        if projected:
            parts.append(f"projected {cost(projected, 'api_equivalent' if covered else 'billed')}")
        if "unknown" in bases:
            parts.append("other costs unknown" if budget.spent or covered else "cost unknown")
        return parts

    def _standing(self) -> str:
        totals = [f"{arm or ''} {number(score)}" for arm, score in self._board.totals.items()]
        return one_line(f"{self._board.metric} so far: {listed(totals)}")

    def table(self, projected: float | None, width: int, height: int) -> Group:
        self._board.update(self._control.progress)
        episodes = list(self._control.progress.values())
        begun = [p for p in episodes if p.state != "pending"]
        foot = [*waiting_line([p.name for p in episodes if p.state == "pending"], width), *note_lines(begun)]
        for text in (self._standing(), ", ".join(self._pace()), ", ".join(self._spending(projected))):
            if text:
                foot.append(Text(text, "bold", no_wrap=False, overflow="fold"))
        room = max(3, height - len(foot) - 4)
        if len(begun) > room:
            begun.sort(key=lambda p: ORDER.index(p.state) if p.state in ORDER else len(ORDER))
            states = Counter(p.state for p in begun[room:])
            summary = ", ".join(f"{times:,} {state}" for state, times in states.items())
            foot.insert(0, clipped(f"and {len(begun) - room:,} more: {summary}", "dim"))
        return Group(self._grid(begun[:room], width), *foot)

    def _grid(self, episodes: Sequence[Progress], width: int) -> RenderableType:
        """Only the names give way, at their start, since an arm's name comes before the game's."""
        rows = [[p.state, *self._cells(p)] for p in episodes]
        widths = [max(map(len, column)) for column in zip(("state", *HEADINGS), *rows, strict=True)]
        widths[-1] = max(widths[-1], len("999 s"))  # or the table would shift as calls come and go
        room = max(8, width - sum(widths) - 2 * len(widths))
        grid = Table("episode", "state", box=None, header_style="bold", pad_edge=False)
        for heading, least in zip(HEADINGS, widths[1:], strict=True):
            grid.add_column(heading, justify="right", min_width=least)
        for p, (state, *cells) in zip(episodes, rows, strict=True):
            grid.add_row(Text(tail(one_line(p.name), room)), Text(state, STYLES.get(state, "")), *cells)
        return grid


def cost(usd: float, basis: str) -> str:
    return "cost unknown" if basis == "unknown" else f"${dollars(usd, basis)}"


def tail(name: str, room: int) -> str:
    if cell_len(name) <= room:
        return name
    while cell_len(name) >= room:
        name = name[1:]
    return f"…{name}"


def clipped(text: str, style: str) -> Text:
    return Text(one_line(text), style, no_wrap=True, overflow="ellipsis")


def waiting_line(names: Sequence[str], width: int) -> list[Text]:
    if not names:
        return []
    for most in range(8, 0, -1):
        text = f"{len(names):,} waiting: {listed(names, most)}"
        if cell_len(text) <= width:
            break
    return [clipped(text, "dim")]


def note_lines(episodes: Sequence[Progress]) -> list[Text]:
    held_up = [p for p in episodes if p.note and p.state == "running"]
    lines = [clipped(f"{p.name}: {p.note}", "yellow") for p in held_up[:MAX_NOTES]]
    if len(held_up) > MAX_NOTES:
        lines.append(clipped(f"and {len(held_up) - MAX_NOTES:,} more held up", "yellow"))
    return lines
