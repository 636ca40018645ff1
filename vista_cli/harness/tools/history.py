"""`history`."""

from typing import Annotated

from pydantic import Field

from vista_cli.harness.frames import Workbench
from vista_cli.harness.history import Level, View


def history(
    bench: Workbench,
    view: View,
    start_turn: int | None = None,
    end_turn: int | None = None,
    limit: Annotated[int, Field(ge=1, le=128)] = 64,
    level: Annotated[Level, Field(description="Default: the current one.")] = None,
) -> str:
    """Your past actions. `events` lists each turn's action and result; `attempts` sums up each try at a level. Gives
    the latest entries, or the first from start_turn.
    """
    lines = bench.history.lines(view, limit, start_turn, end_turn, level)
    return "\n".join(lines) or 'Nothing there yet. For earlier levels, give level: "all".'
