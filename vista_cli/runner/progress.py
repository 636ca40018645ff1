"""Where an episode stands while a run goes."""

from dataclasses import dataclass


@dataclass(slots=True, kw_only=True)
class Progress:
    """Where an episode stands, for the display."""

    name: str
    state: str = "pending"
    note: str = ""
    levels_completed: int = 0
    levels: int = 0
    actions: int = 0
    action_limit: int = 1
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0
    answers: int = 0  # usable replies since the command began
    unanswered: bool = False  # it has given up on the model's server
