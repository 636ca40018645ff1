"""How a player is assumed to play, in the low, likely and high cases of a price."""

from dataclasses import dataclass

from vista_cli.config.schema import Config
from vista_cli.environments.registry import get_benchmark


@dataclass(frozen=True, slots=True, kw_only=True)
class Habits:
    output: float  # tokens a call
    looks: float  # other calls for each `play`
    plan: float = 1  # actions a `play`
    effort: float  # actions for each of the baseline's
    share: float = 1  # of the action limit that is used, where there is no baseline


# The efforts: VISTA's published best, the mean of 25 published winning traces, and VISTA's with frames off.
SINGLE_ACTIONS = (
    Habits(output=300, looks=0, effort=0.43, share=0.5),
    Habits(output=1000, looks=0.25, effort=0.67),
    Habits(output=3000, looks=1, effort=1.4),
)
# The likely looks, plans and effort are those of the two whole benchmarks in `benchmarks/model_played`.
PLANS = (
    Habits(output=300, looks=0, plan=16, effort=0.34, share=0.5),
    Habits(output=1000, looks=0.45, plan=13.2, effort=0.34),
    Habits(output=3000, looks=1, plan=3, effort=1.4),
)
REAL_TIME_PLANS = (
    Habits(output=300, looks=0, plan=4, effort=0.34, share=0.5),
    Habits(output=1000, looks=0.15, plan=2.1, effort=0.34),
    Habits(output=3000, looks=1, plan=1, effort=1.4),
)


def cases_of(config: Config) -> tuple[Habits, Habits, Habits]:
    if not config.agent.plans:
        return SINGLE_ACTIONS
    return REAL_TIME_PLANS if get_benchmark(config.benchmark).clocked else PLANS
