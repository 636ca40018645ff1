"""The price of a run before it starts: a range for each arm, from its settings and a player's habits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vista_cli.agent.context_size import PATCH, RESERVE, size_of
from vista_cli.agent.episode import Episode
from vista_cli.checks.habits import Habits, cases_of
from vista_cli.config.parts import CLIENTS
from vista_cli.environments.base import Outcome
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.harness.arguments import compact
from vista_cli.models.prices import Pricer
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.results.totals import Usage
from vista_cli.runner.branching import StartingPoint
from vista_cli.runner.folder import starting_points_of
from vista_cli.terminal import count

STATUS_TOKENS = 70
LINE_TOKENS = 15  # for each action of a plan, or half that where repeats are folded
MOTION_FRAMES = 3  # that fit in a picture of the motion, on average
NOTES_TOKENS = 1000  # in a context that is not the first
CALL_TOKENS = 100  # of a reply without its reasoning
SECONDS_A_CALL, TOKENS_A_SECOND = 3, 60


@dataclass(frozen=True, slots=True)
class Cost:
    calls: float = 0
    usd: float = 0
    seconds: float = 0


class CostModel:
    """One arm. A context grows by one round a call, is read from the cache, and ends at its limit or a level's end."""

    def __init__(self, spec: EpisodeSpec, outcomes: Mapping[str, Outcome]) -> None:
        """`outcomes` has one for each task that has been started, since only that shows if its baselines fit."""
        self._outcomes = outcomes
        self._spec, self._agent, self._model = spec, spec.config.agent, spec.config.model
        self._benchmark = get_benchmark(spec.config.benchmark)
        self.pricer = Pricer(self._model)

    @cached_property
    def _frame_tokens(self) -> float:
        width, height = (side * (self._agent.scale or 1) for side in self._benchmark.frame_size)
        if self._agent.observation == "text":
            return 1.5 * width * height
        return math.ceil(width / PATCH) * math.ceil(height / PATCH)

    @cached_property
    def _sight_tokens(self) -> float:
        """Where few actions are animated, few get the extra frames that may be shown."""
        usual, most = self._benchmark.shown_frames, self._agent.shown_frames or 1
        if self._agent.motion:
            return STATUS_TOKENS + self._frame_tokens * MOTION_FRAMES
        return STATUS_TOKENS + self._frame_tokens * min(most, usual + (most - usual) / 6)

    @cached_property
    def _opening_tokens(self) -> float:
        episode = Episode(self._spec, Shared())
        return size_of([episode.instructions[0], compact(episode.tools[0])]).tokens + self._sight_tokens

    def baselines(self, spec: EpisodeSpec) -> list[int] | None:
        """Of the levels that the episode may play."""
        counts = (self._outcomes.get(spec.task.id) or self._benchmark.outcome(spec.task, [])).baselines
        return counts and counts[: spec.config.limits.levels]

    def actions_by_level(self, spec: EpisodeSpec, habits: Habits) -> list[float]:
        limit, baselines = spec.options.actions, self.baselines(spec)
        if not baselines:
            return [limit * (habits.share if self._benchmark.ends_early else 1)]
        return first_actions([habits.effort * count for count in baselines], limit)

    def calls_an_action(self, habits: Habits) -> float:
        has_tools = self._agent.frames != "off" or self._agent.notes or self._agent.history
        calls_a_play = 1 + (habits.looks if has_tools else 0)
        return calls_a_play / habits.plan

    def cost(self, actions_by_level: Sequence[float], output: float, calls_an_action: float) -> Cost:
        agent = self._agent
        growth = (output if agent.reasoning else CALL_TOKENS) + self._sight_tokens
        if agent.plans:
            growth += LINE_TOKENS / calls_an_action / (2 if agent.describe else 1)
        calls, prompts, unread = self._prompts([each * calls_an_action for each in actions_by_level], growth)
        if not calls:
            return Cost()
        prompt = round(prompts / calls)
        if self._model.cache == "off" or agent.window_rounds is not None:
            usage = Usage(input=prompt, output=round(output))
        else:
            written = min(prompt, round(unread / calls))
            hour = written if self._model.cache == "1h" and self._model.provider != "openai" else 0
            usage = Usage(
                input=prompt,
                cache_read=prompt - written,
                cache_write=written,
                cache_write_1h=hour,
                output=round(output),
            )
        usd = calls * self.pricer.charge(usage).amount
        return Cost(calls, usd, calls * (SECONDS_A_CALL + output / TOKENS_A_SECOND))

    def _prompts(self, calls_by_level: Sequence[float], growth: float) -> tuple[float, float, float]:
        """The calls, hand-offs included; their prompts' tokens; and how many of those the cache does not hold."""
        agent, size = self._agent, self._opening_tokens
        if agent.window_rounds is not None:
            return sum(calls_by_level), sum(calls_by_level) * (size + agent.window_rounds * growth), 0
        images = self._model.max_images or math.inf
        rounds = images * self._frame_tokens / self._sight_tokens if agent.observation == "image" else math.inf
        limit = min(agent.context_tokens * (1 - RESERVE), size + rounds * growth)
        fresh = limit / 2 if agent.context == "window" else size + NOTES_TOKENS
        calls, prompts, unread = 0.0, 0.0, size
        for left in calls_by_level:
            between_levels = agent.level_handoff and size >= agent.level_handoff * agent.context_tokens
            while left > 0:
                if size >= limit - 1 or between_levels:
                    between_levels = False
                    if agent.notes and agent.context != "window":
                        calls, prompts = calls + 1, prompts + size
                    size, unread = fresh, unread + fresh
                now = min(left, max(1, (limit - size) / growth))
                prompts += now * (size + growth * max(0, now - 1) / 2)
                calls, left, size, unread = calls + now, left - now, size + now * growth, unread + now * growth
        return calls, prompts, unread


def first_actions(actions_by_level: Sequence[float], actions: float) -> list[float]:
    """The levels' actions, cut off after so many in all."""
    kept = []
    for each in actions_by_level:
        kept.append(min(each, actions))
        actions -= kept[-1]
    return kept


def estimate_lines(plan: Plan, openings: Mapping[str, Outcome]) -> Iterator[str]:
    totals, priced = [0.0, 0.0, 0.0], False
    points = {point.spec.name: point for point in starting_points_of(plan, plan.episodes)}
    for first in plan.first_episodes:
        if first.config.model.name is None and first.config.model.price is None:
            continue  # a script, or an outside client
        model, specs = CostModel(first, openings), [spec for spec in plan.episodes if spec.arm == first.arm]
        low, likely, high = (arm_cost(model, specs, points, habits) for habits in cases_of(first.config))
        time = f"{duration(low)} to {duration(high)}"
        calls = f"about {likely.calls:,.0f} calls"
        if not high.usd:
            dollars = "no dollars" if model.pricer.known else "dollars unknown, since the model has no price"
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


def arm_cost(
    model: CostModel, specs: Sequence[EpisodeSpec], points: Mapping[str, StartingPoint], habits: Habits
) -> Cost:
    """Its `seconds` are those of the wall clock, with `jobs` episodes at once."""
    config, by_task = specs[0].config, {}
    for spec in (spec for spec in specs if spec.options.repeat == 0):
        levels = model.actions_by_level(spec, habits)
        if point := points.get(spec.name):
            to_play = levels[point.levels_completed :] if model.baselines(spec) else levels
            levels = first_actions(to_play, spec.options.actions - point.actions)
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
    model = CostModel(plan.episodes[0], openings)
    known = {bool(model.baselines(spec)) for spec in plan.episodes if spec.options.repeat == 0}
    kinds = {config.agent.plans: cases_of(config) for config in plan.arms.values()}
    for plans, cases in kinds.items():
        which = "" if len(kinds) == 1 else " with plans" if plans else " without plans"
        assumed = [f"{three(cases, 'output')} output tokens a call"]
        assumed.append(f"{three(cases, 'looks')} other calls for each `play`")
        if plans:
            assumed.append(f"{three(cases, 'plan')} actions a plan")
        if True in known:
            assumed.append(f"{three(cases, 'effort')} times the baseline's actions")
        if False in known:
            assumed.append("up to the whole action limit")
        yield f"Assumed{which} (low / likely / high): {'; '.join(assumed)}."
    if True in kinds:
        yield (
            "With plans, the likely case is how a model played games or genres that it remembered. That is the cheap "
            "end: a model that must discover the rules costs more."
        )
    yield (
        f"Also: a run that has not begun, a prompt cache that works, and {SECONDS_A_CALL} s a call plus "
        f"{TOKENS_A_SECOND} output tokens a second. A model that never finishes a game costs more."
    )


def three(cases: Sequence[Habits], name: str) -> str:
    return " / ".join(f"{getattr(habits, name):,g}" for habits in cases)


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
