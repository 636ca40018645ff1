"""What an episode costs, from its settings and a player's habits. `vista check` and the live display both use it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vista_cli.agent.episode import Episode
from vista_cli.agent.room import RESERVE
from vista_cli.agent.sizes import PATCH, size_of
from vista_cli.config.plan import EpisodeSpec
from vista_cli.environments.base import Outcome
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.harness.arguments import compact
from vista_cli.models.prices import pricing_for
from vista_cli.results.events import Usage

STATUS_TOKENS = 70
LINE_TOKENS = 15  # for each action of a plan
NOTES_TOKENS = 1000  # in a context that is not the first
CALL_TOKENS = 100  # of a reply without its reasoning
SECONDS_A_CALL, TOKENS_A_SECOND = 3, 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Habits:
    """How a player plays."""

    output: float  # tokens a call
    looks: float  # other calls for each `play`
    plan: float  # actions a `play`, where plans are on
    effort: float  # actions for each of the baseline's
    share: float  # of the action limit that is used, where there is no baseline


# The efforts: VISTA's published best, the mean of 25 published winning traces, and VISTA's with frames off.
# The likely plan is the mean of model-played `lean` on sixteen games.
LOW = Habits(output=300, looks=0, plan=12, effort=0.43, share=0.5)
LIKELY = Habits(output=1000, looks=0.25, plan=8, effort=0.67, share=1)
HIGH = Habits(output=3000, looks=1, plan=3, effort=1.4, share=1)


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
        self.pricing = pricing_for(self._model, self._model.tier)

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
        return calls_a_play / (habits.plan if self._agent.plans else 1)

    def cost(self, actions_by_level: Sequence[float], output: float, calls_an_action: float) -> Cost:
        agent = self._agent
        growth = (output if agent.reasoning else CALL_TOKENS) + self._sight_tokens
        if agent.plans:
            growth += LINE_TOKENS / calls_an_action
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
        usd = calls * self.pricing(usage) if self.pricing else 0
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
