"""The price of a run before it starts: a range for each arm, and whether the cap will do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from vista_cli.checks.cost_model import (
    HIGH,
    LIKELY,
    LOW,
    SECONDS_A_CALL,
    TOKENS_A_SECOND,
    Cost,
    CostModel,
    Habits,
    first_actions,
)
from vista_cli.config.parts import CLIENTS
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.base import Outcome
from vista_cli.runner.branching import Cut
from vista_cli.runner.folder import cuts_of
from vista_cli.terminal import count

CASES = (LOW, LIKELY, HIGH)


def estimate_lines(plan: Plan, openings: Mapping[str, Outcome]) -> Iterator[str]:
    totals, priced = [0.0, 0.0, 0.0], False
    cuts = {cut.spec.name: cut for cut in cuts_of(plan, plan.episodes)}
    for first in plan.first_episodes:
        if first.config.model.name is None and first.config.model.price is None:
            continue  # a script, or an outside client
        model, specs = CostModel(first, openings), [spec for spec in plan.episodes if spec.arm == first.arm]
        low, likely, high = (arm_cost(model, specs, cuts, habits) for habits in CASES)
        time = f"{duration(low)} to {duration(high)}"
        calls = f"about {likely.calls:,.0f} calls"
        if model.pricing is None or not high.usd:
            dollars = "no dollars" if model.pricing else "dollars unknown, since the model has no price"
            yield f"Estimate for {first.arm or plan.config.name}: {dollars}; {time}, {calls}."
        else:
            dollars = f"{in_dollars(low.usd)} to {in_dollars(high.usd)}, likely {in_dollars(likely.usd)}"
            if first.config.model.provider in CLIENTS and not first.config.model.api_key_env:
                dollars += ", as an API equivalent"
            else:
                totals = [total + case.usd for total, case in zip(totals, (low, likely, high), strict=True)]
            yield f"Estimate for {first.arm or plan.config.name}: {dollars}; {time}, {calls}."
        priced = True
    if priced:
        yield from assumptions(plan, openings)
        yield from cap_warning(plan.config.limits.usd, *totals)


def arm_cost(model: CostModel, specs: Sequence[EpisodeSpec], cuts: Mapping[str, Cut], habits: Habits) -> Cost:
    """Its `seconds` are those of the wall clock, with `jobs` episodes at once."""
    config, by_task = specs[0].config, {}
    for spec in (spec for spec in specs if spec.options.repeat == 0):
        levels = model.actions_by_level(spec, habits)
        if cut := cuts.get(spec.name):
            to_play = levels[cut.levels_completed :] if model.baselines(spec) else levels
            levels = first_actions(to_play, spec.options.actions - cut.actions)
        cost = model.cost(levels, habits.output, model.calls_an_action(habits))
        share = min(1, config.limits.hours * 3600 / cost.seconds) if cost.seconds else 1
        if config.limits.episode_usd and cost.usd:
            share = min(share, config.limits.episode_usd / cost.usd)
        by_task[spec.task.id] = replace(
            cost, calls=cost.calls * share, usd=cost.usd * share, seconds=cost.seconds * share
        )
    costs = [by_task[spec.task.id] for spec in specs]
    seconds = [cost.seconds for cost in costs]
    wall = max(max(seconds), sum(seconds) / config.jobs)
    return Cost(sum(cost.calls for cost in costs), sum(cost.usd for cost in costs), wall)


def assumptions(plan: Plan, openings: Mapping[str, Outcome]) -> Iterator[str]:
    def three(name: str, style: str = ",g") -> str:
        return " / ".join(format(getattr(habits, name), style) for habits in CASES)

    assumed = [f"{three('output')} output tokens a call", f"{three('looks')} other calls for each `play`"]
    if any(config.agent.plans for config in plan.arms.values()):
        assumed.append(f"{three('plan')} actions a plan")
    model = CostModel(plan.episodes[0], openings)
    known = {bool(model.baselines(spec)) for spec in plan.episodes if spec.options.repeat == 0}
    if True in known:
        assumed.append(f"{three('effort')} times the baseline's actions")
    if False in known:
        assumed.append("up to the whole action limit")
    yield f"Assumed (low / likely / high): {'; '.join(assumed)}."
    yield (
        f"Also: a run that has not begun, a prompt cache that works, and {SECONDS_A_CALL} s a call plus "
        f"{TOKENS_A_SECOND} output tokens a second. A model that never finishes a game costs more."
    )


def cap_warning(cap: float | None, low: float, likely: float, high: float) -> Iterator[str]:
    if cap is None or cap >= high:
        return
    cases = (("low", low, "will"), ("likely", likely, "will probably"), ("high", high, "may"))
    case, usd, chance = next(each for each in cases if cap < each[1])
    yield (
        f"Warning: the cap of ${cap:,.2f} is below the {case} estimate of {in_dollars(usd)}, so the run "
        f"{chance} pause before its end. Raise limits.usd, or see games, limits.levels and limits.episode_usd."
    )


def in_dollars(usd: float) -> str:
    return f"${usd:,.0f}" if usd >= 20 else f"${usd:,.2f}"


def duration(cost: Cost) -> str:
    hours = cost.seconds / 3600
    if hours < 1:
        return count(max(1, round(hours * 60)), "minute")
    return f"{hours:,.0f} hours" if hours >= 10 else f"{hours:.1f} hours"
