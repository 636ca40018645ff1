"""A run's progress on standard error: a live table on a terminal, plain lines elsewhere."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from contextlib import ExitStack, asynccontextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from vista_cli.results.events import FINAL_ENDS
from vista_cli.runner.control import Control
from vista_cli.runner.progress import Progress
from vista_cli.terminal import brief, one_line

STYLES = {"won": "green", "running": "cyan", "pending": "dim", "paused": "yellow", "error": "red"}
ORDER = ("running", "error", "paused", "interrupted")
REFRESH_SECONDS = 0.25
LINE_SECONDS = 30


def projected(episodes: Collection[Progress]) -> float | None:
    """The whole run's cost, if the rest costs as much for its share of levels or actions as the part played."""
    done = sum(
        1 if p.state in FINAL_ENDS else max(p.levels_completed / max(p.levels, 1), p.actions / p.action_limit)
        for p in episodes
    )
    return sum(p.usd for p in episodes) * len(episodes) / done if done >= 0.01 else None


def overall(control: Control) -> str:
    episodes = list(control.progress.values())
    done, read = sum(p.state in FINAL_ENDS for p in episodes), sum(p.input_tokens for p in episodes)
    parts = [f"{done} of {len(episodes)} episodes done", f"{sum(p.actions for p in episodes):,} actions"]
    if read:
        parts.append(f"{brief(read + sum(p.output_tokens for p in episodes))} tokens")
        parts.append(f"cache {sum(p.cached_tokens for p in episodes) / read:.0%}")
    spent, cap = control.budget.spent, control.budget.cap
    if spent:
        parts.append(f"${spent:,.2f}" + (f" of ${cap:,.2f}" if cap is not None else ""))
        if done < len(episodes) and (total := projected(episodes)):
            parts.append(f"projected ${total + max(0, spent - sum(p.usd for p in episodes)):,.2f}")
    return ", ".join(parts)


def cells(p: Progress) -> list[str]:
    levels = f"{p.levels_completed}/{p.levels}" if p.levels > 1 else "-"
    return [levels, f"{p.actions:,}", brief(p.input_tokens + p.output_tokens), f"{p.usd:,.2f}"]


def line(p: Progress) -> str:
    levels, actions, tokens, usd = cells(p)
    figures = [f"{actions} actions", f"{tokens} tokens", f"${usd}"]
    if p.levels > 1:
        figures.insert(0, f"levels {levels}")
    return one_line(f"{p.name}: {p.state}, {', '.join(figures)}" + (f" ({p.note})" if p.note else ""))


def table(control: Control, height: int) -> Group:
    rank = {state: index for index, state in enumerate(ORDER)} | {"pending": len(ORDER) + 1}
    episodes = list(control.progress.values())
    room = max(3, height - 6)
    if len(episodes) > room:
        episodes = sorted(episodes, key=lambda p: rank.get(p.state, len(ORDER)))[:room]
    grid = Table("episode", "state", box=None, header_style="bold")
    for heading in ("levels", "actions", "tokens", "$"):
        grid.add_column(heading, justify="right")
    for p in episodes:
        grid.add_row(Text(one_line(p.name)), Text(p.state, STYLES.get(p.state, "")), *cells(p))
    waiting = [p for p in episodes if p.note and p.state == "running"][:2]
    notes = [Text(one_line(f"{p.name}: {p.note}"), "yellow", no_wrap=True, overflow="ellipsis") for p in waiting]
    return Group(grid, *notes, Text(overall(control), "bold"))


@asynccontextmanager
async def display(control: Control) -> AsyncIterator[None]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    warned = 0

    def changed(progress: Progress) -> None:
        routine = progress.state == "running" and not progress.note
        stopped_with_the_run = control.halt is not None and progress.note == control.halt.cause
        if not routine and not stopped_with_the_run and (not console.is_terminal or progress.state == "error"):
            console.print(line(progress))

    def show_warnings() -> None:
        nonlocal warned
        for message in control.warnings[warned:]:
            console.print(f"Warning: {one_line(message)}", style="yellow")
        warned = len(control.warnings)

    async def refresh() -> None:
        printed = time.monotonic()
        while True:
            show_warnings()
            if console.is_terminal:
                live.update(table(control, console.height), refresh=True)
            elif time.monotonic() - printed >= LINE_SECONDS:
                printed = time.monotonic()
                running = [line(p) for p in control.progress.values() if p.state == "running"]
                console.print("\n".join([*running[:25], overall(control)]))
            await asyncio.sleep(REFRESH_SECONDS)

    control.on_change = changed
    with ExitStack() as stack:
        if console.is_terminal:
            stack.enter_context(live)
        task = asyncio.create_task(refresh())
        try:
            yield
        finally:
            task.cancel()
            stack.close()
            show_warnings()
            console.print(overall(control))
