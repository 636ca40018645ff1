"""What a run will have cost at its end: the estimate's model, corrected by the calls so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vista_cli.checks.cost_model import LIKELY, CostModel, first_actions
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.base import Outcome
from vista_cli.results.events import FINAL_ENDS
from vista_cli.runner.progress import Progress

# How much play the assumptions are worth, so that the first few calls or levels do not decide everything.
ASSUMED_CALLS = 5
ASSUMED_BASELINE = 0.1  # of the arm's whole baseline
LEAST_LEFT = 0.25  # of a level's expected actions, however many it has had


@dataclass(frozen=True, slots=True)
class Played:
    spec: EpisodeSpec
    progress: Progress
    baselines: list[int] | None

    @property
    def finished(self) -> bool:
        return self.progress.state in FINAL_ENDS


class Projection:
    """Made once for a run, and asked as it goes."""

    def __init__(self, plan: Plan) -> None:
        self._outcomes: dict[str, Outcome] = {}
        self._models = {spec.arm: CostModel(spec, self._outcomes) for spec in plan.first_episodes}
        self._plan = plan
        self._baselines: dict[tuple[str | None, str, bool], list[int] | None] = {}

    def usd(self, progress: Mapping[str, Progress]) -> float:
        """Of the planned episodes, spent and still to spend."""
        arms: dict[str | None, list[Played]] = {arm: [] for arm in self._models}
        for spec in self._plan.episodes:
            if outcome := progress[spec.name].outcome:
                self._outcomes[spec.task.id] = outcome
            key = (spec.arm, spec.task.id, spec.task.id in self._outcomes)
            if key not in self._baselines:
                self._baselines[key] = self._models[spec.arm].baselines(spec)
            arms[spec.arm].append(Played(spec, progress[spec.name], self._baselines[key]))
        return sum(arm_usd(self._models[arm], episodes) for arm, episodes in arms.items())


def arm_usd(model: CostModel, episodes: Sequence[Played]) -> float:
    progress = [episode.progress for episode in episodes]
    calls, spent = sum(each.model_calls for each in progress), sum(each.usd for each in progress)
    actions = sum(each.actions - each.inherited_actions for each in progress)
    output = (sum(each.output_tokens for each in progress) + ASSUMED_CALLS * LIKELY.output) / (calls + ASSUMED_CALLS)
    calls_an_action = (calls + ASSUMED_CALLS) / (actions + ASSUMED_CALLS / model.calls_an_action(LIKELY))
    habits = replace(LIKELY, effort=effort_of(episodes), share=share_of(episodes))
    known: dict[tuple[float, ...], float] = {}  # repeats that have not begun are all alike

    def usd(levels: Sequence[float], until: float) -> float:
        key = tuple(first_actions(levels, until))
        if key not in known:
            known[key] = model.cost(key, output, calls_an_action).usd
        return known[key]

    so_far, to_come = 0.0, []
    for episode in episodes:
        played = episode.progress
        levels = expected_actions(episode, model.actions_by_level(episode.spec, habits))
        so_far += usd(levels, played.actions) - usd(levels, played.inherited_actions)
        to_come.append(
            0 if episode.finished else usd(levels, episode.spec.options.actions) - usd(levels, played.actions)
        )
    correction = spent / so_far if so_far and calls >= ASSUMED_CALLS else 1
    most = episodes[0].spec.config.limits.episode_usd or float("inf")
    return spent + sum(
        min(correction * usd, max(0, most - each.usd)) for usd, each in zip(to_come, progress, strict=True)
    )


def expected_actions(episode: Played, usual: list[float]) -> list[float]:
    """By level: those played, and for the rest what is usual."""
    progress = episode.progress
    done = progress.levels_completed if episode.baselines else 0
    began = progress.level_began if done else 0
    past = [began / done] * done if done else []
    if done >= len(usual):
        return [*past, progress.actions - began]
    present = max(usual[done], progress.actions - began + LEAST_LEFT * usual[done])
    return [*past, present, *usual[done + 1 :]]


def effort_of(episodes: Sequence[Played]) -> float:
    """Actions for each of the baseline's. An episode that no limit cut short stands for its whole game."""
    baseline = ASSUMED_BASELINE * sum(sum(episode.baselines or ()) for episode in episodes)
    actions = LIKELY.effort * baseline
    for episode in episodes:
        progress, counts = episode.progress, episode.baselines
        if not counts:
            continue
        if episode.finished and not progress.state.endswith("_limit"):
            actions, baseline = actions + progress.actions, baseline + sum(counts)
            continue
        done = progress.levels_completed
        actions, baseline = actions + progress.level_began, baseline + sum(counts[:done])
        # A level that has already had more than is usual counts too, or a stuck player would never show.
        if done < len(counts) and progress.actions - progress.level_began > LIKELY.effort * counts[done]:
            actions, baseline = actions + progress.actions - progress.level_began, baseline + counts[done]
    return actions / baseline if baseline else LIKELY.effort


def share_of(episodes: Sequence[Played]) -> float:
    """Of the action limit that an episode with no baseline uses."""
    finished = [episode for episode in episodes if episode.finished and not episode.baselines]
    used = sum(episode.progress.actions / episode.spec.options.actions for episode in finished)
    return (used + LIKELY.share) / (len(finished) + 1)
