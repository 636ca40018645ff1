"""Playing a plan: every unfinished episode, a few at a time, until they end or the run must stop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.report.episode_result import misfit
from vista_cli.report.scores import save_scores
from vista_cli.results.record import read_record
from vista_cli.results.stored_episode import StoredEpisodes
from vista_cli.results.totals import Tally
from vista_cli.runner.budget import Budget
from vista_cli.runner.control import Control, finished_progress, progress_of
from vista_cli.runner.folder import as_begun, find_episode, moved_servers, spent_so_far, take_over
from vista_cli.runner.lifecycle import Runtime, run_episode
from vista_cli.runner.locks import brief_lock, busy, claim, claim_path, held_claims, locked
from vista_cli.runner.readiness import check_parts, check_player
from vista_cli.stops import Halt, StopReason

GRACE_SECONDS = 20  # for the calls in flight, after an interrupt

type Choice = Callable[[OpenRun], list[EpisodeSpec]]
type Monitor = Callable[[OpenRun, asyncio.Task[None]], AbstractAsyncContextManager[None]]


@dataclass(frozen=True, slots=True, repr=False)  # `asyncio.run` takes the repr of its result, which here is huge
class OpenRun:
    """A run whose folder this process holds."""

    plan: Plan
    runtime: Runtime
    waiting: list[EpisodeSpec]  # the episodes that are still to play, and that no other process has
    stored: StoredEpisodes  # the logs that have been read


@asynccontextmanager
async def open_run(plan: Plan, redo: Sequence[str] = (), choose: Choice | None = None) -> AsyncIterator[OpenRun]:
    """Check what can be checked, take the folder over, and save the scores on leaving.

    With `choose`, only the episodes that it picks are held, and other processes may take the rest in the same way.
    """
    for spec in as_begun(plan).first_episodes:
        check_parts(spec)
    async with Shared() as shared:
        prepared = await get_benchmark(plan.config.benchmark).prepare(plan.episodes[0].options, shared)
        with ExitStack() as held:
            with brief_lock(plan.folder):
                if choose is None:
                    held.enter_context(locked(plan.folder))
                    if claims := held_claims(plan.folder):
                        raise busy(plan.folder, claims)
                    run = take_run(plan, prepared, redo, shared)
                else:
                    with locked(plan.folder):
                        run = take_run(plan, prepared, redo, shared)
                        run = replace(run, waiting=choose(run))
                        for spec in run.waiting:
                            held.enter_context(claim(plan.folder, spec.name))
            try:
                yield run
            finally:
                run.stored.forget(spec.folder for spec in run.waiting)
                update_scores(plan.folder, None if choose else run.stored)


def take_run(plan: Plan, prepared: dict[str, str], redo: Sequence[str], shared: Shared) -> OpenRun:
    claims = held_claims(plan.folder)
    served = {spec.name for spec in plan.episodes if claims and claim_path(plan.folder, spec.name) in claims}
    refuse_served(plan, redo)
    stored = StoredEpisodes()
    control = Control(Budget(plan.config.limits.usd, spent_so_far(plan.folder, stored)))
    plan, versions = take_over(plan, prepared, stored, redo, shared=bool(claims))
    waiting = unfinished(plan, stored, control)
    for message in (*same_arms(plan), *moved_servers(plan, stored)):
        control.warn(message)
    if waiting:  # so that a killed command leaves no score that claims to be complete
        save_scores(plan.folder, stored)
    accepting = arms_that_accept_tool_failures(plan, stored)
    free = [replace(spec, accepts_tool_failures=spec.arm in accepting) for spec in waiting if spec.name not in served]
    return OpenRun(plan, Runtime(shared, control, versions), free, stored)


def arms_that_accept_tool_failures(plan: Plan, stored: StoredEpisodes) -> set[str | None]:
    """The first failure of a user's tool stops play. To run the same code again is to accept its failures."""
    episodes = ((spec.arm, stored[spec.folder]) for spec in plan.episodes if spec.own.tools)
    return {arm for arm, episode in episodes if episode.tally.tool_failed or episode.totals.tool_failures}


def refuse_served(plan: Plan, redo: Sequence[str]) -> None:
    for name in redo:
        if claim_path(plan.folder, find_episode(plan, name, "--redo").name) in held_claims(plan.folder):
            raise UserError(f"--redo: another server has {name}. Stop it first.")


def update_scores(folder: Path, stored: StoredEpisodes | None = None) -> None:
    """Without `stored`, every log is read anew, as it must be where other processes write too."""
    with suppress(OSError), brief_lock(folder):  # the logs hold everything, and a full disk has been reported
        save_scores(folder, StoredEpisodes() if stored is None else stored)


async def run_plan(plan: Plan, redo: Sequence[str], monitor: Monitor) -> OpenRun:
    """The monitor is entered for as long as play goes on. It may show the run, stop it, and cancel the work."""
    for spec in plan.first_episodes:
        await check_player(spec)
    play = run_here
    if plan.config.executor == "ray":
        from vista_cli.runner.cluster import run_on_cluster

        play = run_on_cluster
    async with open_run(plan, redo) as run:
        work = asyncio.create_task(play(run.waiting, run.runtime))
        async with monitor(run, work):
            with suppress(asyncio.CancelledError):
                await work
    return run


def same_arms(plan: Plan) -> list[str]:
    pairs = combinations(plan.arms, 2)
    return [f"the arms {a} and {b} have the same settings." for a, b in pairs if plan.arms[a] == plan.arms[b]]


def unfinished(plan: Plan, stored: StoredEpisodes, control: Control) -> list[EpisodeSpec]:
    """Each episode is reported to the control as it is found."""
    records, waiting = {arm: read_record(plan.arm_folder(arm)) for arm in plan.arms}, []
    for spec in plan.episodes:
        episode = stored[spec.folder]
        foreign = (
            misfit(episode.start, records[spec.arm], spec.task, spec.options.repeat)
            if episode.start
            else episode.damage
        )
        if foreign:
            control.report(progress_of(spec.name, "error", Tally(), Halt(StopReason.DAMAGED_LOG, foreign).cause))
        elif episode.summary:
            control.report(finished_progress(spec.name, episode.summary))
        else:
            control.report(progress_of(spec.name, "pending", episode.tally))
            waiting.append(spec)
    return waiting


async def run_here(specs: Sequence[EpisodeSpec], runtime: Runtime) -> None:
    # A replay's length is known. The longest start first, so that none is left to run alone at the end.
    queue = iter(sorted(specs, key=lambda spec: -len(spec.trace or ())))

    async def work() -> None:
        for spec in queue:
            if runtime.control.halt:
                return
            await run_episode(spec, runtime)

    jobs = min(len(specs), specs[0].config.jobs) if specs else 0
    async with asyncio.TaskGroup() as group:
        for _ in range(jobs):
            group.create_task(work())


def interrupt(control: Control, work: asyncio.Task[None]) -> None:
    """The first interrupt lets the calls in flight finish, since they are paid for. A second drops them."""
    work.get_loop().call_later(0 if control.interrupted else GRACE_SECONDS, work.cancel)
    control.interrupt()
