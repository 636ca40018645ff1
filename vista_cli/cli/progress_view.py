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
from vista_cli.report.formats.blocks import dollars, number
from vista_cli.results.totals import Basis
from vista_cli.runner.control import Control, Progress
from vista_cli.stops import FINAL_ENDS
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

    def _basis(self, episode: Progress) -> Basis:
        return self._board.bases.get(episode.name, "billed") if episode.charge.known else "unknown"

    def _cells(self, episode: Progress) -> list[str]:
        levels = f"{episode.levels_completed}/{episode.levels}" if episode.levels > 1 else "-"
        tokens = (
            "-"
            if self._basis(episode) == "unknown" and not episode.usage.input
            else brief(episode.usage.input + episode.usage.output)
        )
        call = "" if episode.calling_since is None else f"{max(0, time.time() - episode.calling_since):.0f} s"
        score = number(self._board.scores.get(episode.name), ".1f")
        return [
            levels,
            f"{episode.actions:,}",
            score,
            tokens,
            dollars(episode.charge.amount, self._basis(episode)),
            call,
        ]

    def line(self, episode: Progress) -> str:
        levels, actions, _, tokens, _, call = self._cells(episode)
        figures = [f"{actions} actions"]
        if episode.levels > 1:
            figures.insert(0, f"levels {levels}")
        if tokens != "-":
            figures.append(f"{tokens} tokens")
        figures.append(cost(episode.charge.amount, self._basis(episode)))
        if call:
            figures.append(f"a call in flight for {call}")
        return one_line(
            f"{episode.name}: {episode.state}, {', '.join(figures)}" + (f" ({episode.note})" if episode.note else "")
        )

    def lines(self) -> list[str]:
        self._board.update(self._control.progress)
        running = [episode for episode in self._control.progress.values() if episode.state == "running"]
        lines = [self.line(episode) for episode in running[:MAX_LINES]]
        if len(running) > MAX_LINES:
            lines.append(f"and {len(running) - MAX_LINES:,} more running")
        return [*lines, self.overall(), self._score_line()]

    def overall(self) -> str:
        return ", ".join([*self._pace(), *self._spending()])

    def _pace(self) -> list[str]:
        episodes = self._control.progress.values()
        done = sum(episode.state in FINAL_ENDS for episode in episodes)
        parts = [f"{timedelta(seconds=int(time.monotonic() - self._began))} elapsed"]
        parts += [
            f"{done} of {len(episodes)} episodes done",
            f"{sum(episode.actions for episode in episodes):,} actions",
        ]
        if calls := sum(episode.calling_since is not None for episode in episodes):
            parts.append(f"{count(calls, 'call')} in flight")
        return parts

    def _spending(self) -> list[str]:
        episodes, budget = self._control.progress.values(), self._control.budget
        parts = []
        if read := sum(episode.usage.input for episode in episodes):
            parts.append(f"{brief(read + sum(episode.usage.output for episode in episodes))} tokens")
            parts.append(f"cache {sum(episode.usage.cache_read for episode in episodes) / read:.0%}")
        bases = {self._basis(episode) for episode in episodes}
        covered = sum(episode.charge.amount for episode in episodes if self._basis(episode) == "api_equivalent")
        if budget.spent:
            parts.append(f"${budget.spent:,.2f}" + ("" if budget.cap is None else f" of ${budget.cap:,.2f}"))
        if covered:
            parts.append(f"{cost(covered, 'api_equivalent')} API-equivalent")
        if to_come := self._board.usd_to_come(self._control.progress):
            projected = budget.spent + covered + to_come
            parts.append(f"projected {cost(projected, 'api_equivalent' if covered else 'billed')}")
        if "unknown" in bases:
            parts.append("other costs unknown" if budget.spent or covered else "cost unknown")
        return parts

    def _score_line(self) -> str:
        totals = [f"{arm or ''} {number(score)}" for arm, score in self._board.totals.items()]
        return one_line(f"{self._board.metric} so far: {listed(totals)}")

    def table(self, width: int, height: int) -> Group:
        self._board.update(self._control.progress)
        episodes = list(self._control.progress.values())
        begun = [episode for episode in episodes if episode.state != "pending"]
        foot = [
            *waiting_line([episode.name for episode in episodes if episode.state == "pending"], width),
            *note_lines(begun),
        ]
        for text in (self._score_line(), ", ".join(self._pace()), ", ".join(self._spending())):
            if text:
                foot.append(Text(text, "bold", no_wrap=False, overflow="fold"))
        room = max(3, height - len(foot) - 4)
        if len(begun) > room:
            begun.sort(key=lambda episode: ORDER.index(episode.state) if episode.state in ORDER else len(ORDER))
            states = Counter(episode.state for episode in begun[room:])
            summary = ", ".join(f"{times:,} {state}" for state, times in states.items())
            foot.insert(0, clipped(f"and {len(begun) - room:,} more: {summary}", "dim"))
        return Group(self._grid(begun[:room], width), *foot)

    def _grid(self, episodes: Sequence[Progress], width: int) -> RenderableType:
        """Only the names give way, at their start, since an arm's name comes before the game's."""
        rows = [[episode.state, *self._cells(episode)] for episode in episodes]
        widths = [max(map(len, column)) for column in zip(("state", *HEADINGS), *rows, strict=True)]
        widths[-1] = max(widths[-1], len("999 s"))  # or the table would shift as calls come and go
        room = max(8, width - sum(widths) - 2 * len(widths))
        grid = Table("episode", "state", box=None, header_style="bold", pad_edge=False)
        for heading, least in zip(HEADINGS, widths[1:], strict=True):
            grid.add_column(heading, justify="right", min_width=least)
        for episode, (state, *cells) in zip(episodes, rows, strict=True):
            grid.add_row(Text(tail(one_line(episode.name), room)), Text(state, STYLES.get(state, "")), *cells)
        return grid


def cost(usd: float, basis: Basis) -> str:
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
    held_up = [episode for episode in episodes if episode.note and episode.state == "running"]
    lines = [clipped(f"{episode.name}: {episode.note}", "yellow") for episode in held_up[:MAX_NOTES]]
    if len(held_up) > MAX_NOTES:
        lines.append(clipped(f"and {len(held_up) - MAX_NOTES:,} more held up", "yellow"))
    return lines
