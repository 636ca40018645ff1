"""A run as it would stand had each episode stopped at an allowance."""

from dataclasses import replace

from vista_cli.environments.base import Benchmark
from vista_cli.environments.registry import get_benchmark
from vista_cli.errors import UserError
from vista_cli.report.allowance import Allowance
from vista_cli.report.course import Course
from vista_cli.report.episode_result import EpisodeResult, as_damaged
from vista_cli.report.run_result import RunResult
from vista_cli.results.events import Step
from vista_cli.results.log import DamagedLog, read_events
from vista_cli.results.totals import UNKNOWN, Inherited, Tally


def stopped_at(run: RunResult, allowance: Allowance | None) -> RunResult:
    """Of a run as `read_run` gives it."""
    if allowance is None:
        return run
    if allowance.measure == "usd" and not all(episode.own_charge.known for episode in run.episodes):
        raise UserError(f"--at usd: what {run.label} cost is not known. Use --at actions or --at calls.")
    try:
        benchmark = get_benchmark(run.record.benchmark)
    except UserError as error:
        raise UserError(f"--at scores {run.label} again, so its benchmark must be installed. {error}") from None
    episodes = [stopped_episode(episode, benchmark, allowance) for episode in run.episodes]
    return replace(run, scorer=benchmark, episodes=episodes, allowance=allowance)


def stopped_episode(episode: EpisodeResult, benchmark: Benchmark, allowance: Allowance) -> EpisodeResult:
    # A server's dropping of history is noticed only some calls after it began.
    if episode.damaged or (episode.totals.suspect and not episode.final):
        return episode
    try:
        events = list(read_events(episode.folder))
    except DamagedLog as error:
        return as_damaged(episode, benchmark, f"damaged: {error}")
    course = Course(events, episode.totals.inherited, episode.outside)
    if episode.final and benchmark.outcome(episode.task, course.turns).score != episode.outcome.score:
        return as_damaged(episode, benchmark, "its turns do not give its score with the benchmark that is installed")
    if (cut := course.cut_at(allowance)) is None:
        return episode
    loses_nothing = cut.turns == len(course.turns) and cut.events >= len(events) - 1  # but the summary
    if loses_nothing and episode.final and episode.end != "stopped":
        return replace(episode, stopped_after=cut.turns - 1)
    tally = Tally()
    for event in events[: cut.events]:
        if not (isinstance(event, Step) and event.turn >= cut.turns):
            tally.apply(event)
    tally.totals.suspect = episode.totals.suspect
    if (inherited := tally.totals.inherited) and inherited.actions > tally.totals.actions:
        tally.totals.inherited = Inherited(
            source=inherited.source, player=inherited.player, actions=tally.totals.actions, model_calls=None, usd=None
        )
    return replace(
        episode,
        end=tally.turns[-1].end or allowance.end,
        cause=None,
        stopped_after=cut.turns - 1,
        outcome=benchmark.outcome(episode.task, tally.turns),
        totals=tally.totals,
        own_charge=UNKNOWN if episode.outside else tally.totals.charge,
    )
