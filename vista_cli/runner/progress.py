"""Where an episode stands while a run goes."""

from dataclasses import dataclass

from vista_cli.environments.base import Outcome


@dataclass(slots=True, kw_only=True)
class Progress:
    """Where an episode stands, for the display."""

    name: str
    state: str = "pending"
    note: str = ""
    levels_completed: int = 0
    levels: int = 0
    actions: int = 0
    level_began: int = 0  # the actions that had been played by then
    inherited_actions: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0
    unpriced: bool = False  # some call's cost is not known, and is not in `usd`
    outcome: Outcome | None = None  # so far; not of a paused episode until it goes on
    calling_since: float | None = None  # by the wall clock, which other machines share, while a call is in flight
    answers: int = 0  # usable replies since the command began
    unanswered: bool = False  # it has given up on the model's server
