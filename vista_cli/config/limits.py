"""The limits that end an episode: their settings, and one list of how each is tested and reported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from vista_cli.config.values import Dollars, Liftable, Section
from vista_cli.results.totals import Tally
from vista_cli.stops import FinalEnd
from vista_cli.terminal import count


class Limits(Section):
    actions: int | None = Field(
        default=None, ge=1, le=1_000_000, description="For each episode. Default: the benchmark's."
    )
    hours: float = Field(default=48, gt=0, description="For each episode. Time stopped or in an outage does not count.")
    usd: Annotated[Dollars | None, Liftable] = Field(
        default=50, description="One cap for the whole run, all arms together. `null` lifts it."
    )
    episode_usd: Annotated[Annotated[float, Field(gt=0)] | None, Liftable] = Field(
        default=None, description="End an episode once it has cost this much."
    )
    levels: Annotated[Annotated[int, Field(ge=1)] | None, Liftable] = Field(
        default=None, description="End an episode once it has completed this many levels."
    )
    step_seconds: float = Field(
        default=60,
        gt=0,
        description="How long a grid game may take over one action, or a tool of your own over one call.",
    )
    level_cutoff: Annotated[Annotated[float, Field(gt=0)] | None, Liftable] = Field(
        default=None, description="End a grid game when a level has taken this many times its baseline count."
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Limit:
    key: str  # of `Limits`
    end: FinalEnd
    unit: str
    used: Callable[[Tally, float], float]  # in that unit, given the log's tally and the seconds of play
    note: Callable[[float, int], str] | None = None  # for the scores, given its value and the episodes that it ended
    by_actions: bool = False  # only an action can reach it, so it is tested after each one and the player is told

    def value(self, limits: Limits) -> float | None:
        value: float | None = getattr(limits, self.key)
        return value

    def is_chosen(self, limits: Limits) -> bool:
        """Whether it is off by default, and is set here."""
        return Limits.model_fields[self.key].default is None and self.value(limits) is not None


def dollars_used(tally: Tally) -> float:
    """A server's faults must not end an episode."""
    return round(tally.totals.usd - tally.usd_of_faults, 9)  # eight calls of $0.10 add up to just under $0.80


# In the order in which they are tested. The other settings are kept elsewhere: `level_cutoff` by the game,
# `step_seconds` by whatever runs a game or a tool, and `usd` by `runner/budget.py`.
LIMITS = (
    Limit(
        key="levels",
        end="level_limit",
        unit="levels",
        used=lambda tally, _: tally.turns[-1].levels_completed if tally.turns else 0,
        note=lambda levels, ended: (
            f"Limited to {count(int(levels), 'level')} an episode, which ended {ended} of them. "
            "Later levels count as not completed."
        ),
        by_actions=True,
    ),
    # `report/notes.py` has its note, which compares it with the benchmark's own limit.
    Limit(
        key="actions", end="action_limit", unit="actions", used=lambda tally, _: tally.totals.actions, by_actions=True
    ),
    Limit(
        key="episode_usd",
        end="cost_limit",
        unit="dollars",
        used=lambda tally, _: dollars_used(tally),
        note=lambda usd, ended: f"Limited to ${usd:,.2f} an episode, which ended {ended} of them.",
    ),
    Limit(
        key="hours",
        end="time_limit",
        unit="hours",
        used=lambda _, seconds: seconds / 3600,
        note=lambda hours, ended: f"Limited to {hours:g} hours an episode, which ended {ended} of them.",
    ),
)


ACTION_LIMITS = tuple(limit for limit in LIMITS if limit.by_actions)


def limit_reached(limits: Limits, tally: Tally, seconds: float, among: Sequence[Limit] = LIMITS) -> FinalEnd | None:
    for limit in among:
        value = limit.value(limits)
        if value is not None and limit.used(tally, seconds) >= value:
            return limit.end
    return None
