"""Playing a plan: every unfinished episode, a few at a time, until they end or the run must stop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.report.scores import save_scores
from vista_cli.results.log import read_summary
from vista_cli.results.tally import Tally, tally_readable
from vista_cli.runner.budget import Budget
from vista_cli.runner.control import Control
from vista_cli.runner.folder import find_episode, foreign_episodes, moved_servers, spent_so_far, take_over
from vista_cli.runner.lifecycle import Stage, run_episode
from vista_cli.runner.locks import busy, claim, claim_path, gate, held_claims, locked
from vista_cli.runner.readiness import check_parts, check_player
from vista_cli.runner.supervisor import finished_progress, progress_of

GRACE_SECONDS = 20  # for the calls in flight, after an interrupt

type Choice = Callable[[OpenRun], list[EpisodeSpec]]
type Onlooker = Callable[[Control, asyncio.Task[None]], AbstractAsyncContextManager[None]]


@dataclass(frozen=True, slots=True)
class OpenRun:
    """A run whose folder this process holds."""

    plan: Plan
    stage: Stage
    waiting: list[EpisodeSpec]  # the episodes that are still to play, and that no other process has


@asynccontextmanager
async def open_run(plan: Plan, redo: Sequence[str] = (), choose: Choice | None = None) -> AsyncIterator[OpenRun]:
    """Check what can be checked, take the folder over, and save the scores on leaving.

    With `choose`, only the episodes that it picks are held, and other processes may take the rest in the same way.
    """
    for spec in plan.first_episodes:
        check_parts(spec)
    async with Shared() as shared:
        prepared = await get_benchmark(plan.config.benchmark).prepare(plan.episodes[0].options, shared)
        with ExitStack() as held:
            with gate(plan.folder):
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
                update_scores(plan.folder)


def take_run(plan: Plan, prepared: dict[str, str], redo: Sequence[str], shared: Shared) -> OpenRun:
    claims = held_claims(plan.folder)
    served = {spec.name for spec in plan.episodes if claim_path(plan.folder, spec.name) in claims}
    refuse_served(plan, redo)
    plan, versions = take_over(plan, prepared, redo, shared=bool(claims))
    control = Control(Budget(plan.config.limits.usd, spent_so_far(plan.folder)))
    waiting = unfinished(plan, control)
    for message in (*same_arms(plan), *moved_servers(plan)):
        control.warn(message)
    if waiting:  # so that a killed command leaves no score that claims to be complete
        save_scores(plan.folder)
    return OpenRun(plan, Stage(shared, control, versions), [spec for spec in waiting if spec.name not in served])


def refuse_served(plan: Plan, redo: Sequence[str]) -> None:
    for name in redo:
        if claim_path(plan.folder, find_episode(plan, name, "--redo").name) in held_claims(plan.folder):
            raise UserError(f"--redo: another server has {name}. Stop it first.")


def update_scores(folder: Path) -> None:
    with suppress(OSError), gate(folder):  # the logs hold everything, and a full disk has been reported
        save_scores(folder)


async def run_plan(plan: Plan, redo: Sequence[str], onlooker: Onlooker) -> Control:
    """The onlooker is entered for as long as play goes on. It may show the control, stop it, and cancel the work."""
    for spec in plan.first_episodes:
        await check_player(spec)
    play = run_here
    if plan.config.executor == "ray":
        from vista_cli.runner.cluster import run_on_cluster

        play = run_on_cluster
    async with open_run(plan, redo) as run:
        work = asyncio.create_task(play(run.waiting, run.stage))
        async with onlooker(run.stage.control, work):
            with suppress(asyncio.CancelledError):
                await work
    return run.stage.control


def same_arms(plan: Plan) -> list[str]:
    pairs = combinations(plan.arms, 2)
    return [f"the arms {a} and {b} have the same settings." for a, b in pairs if plan.arms[a] == plan.arms[b]]


def unfinished(plan: Plan, control: Control) -> list[EpisodeSpec]:
    """Each episode is reported to the control as it is found."""
    foreign, waiting = foreign_episodes(plan), []
    for spec in plan.episodes:
        if spec.name in foreign:
            control.report(progress_of(spec, "error", Tally(), foreign[spec.name]))
        elif summary := read_summary(spec.folder):
            control.report(finished_progress(spec, summary))
        else:
            control.report(progress_of(spec, "pending", tally_readable(spec.folder)))
            waiting.append(spec)
    return waiting


async def run_here(specs: Sequence[EpisodeSpec], stage: Stage) -> None:
    queue = iter(specs)

    async def work() -> None:
        for spec in queue:
            if stage.control.halt:
                return
            await run_episode(spec, stage)

    jobs = min(len(specs), specs[0].config.jobs) if specs else 0
    async with asyncio.TaskGroup() as group:
        for _ in range(jobs):
            group.create_task(work())


def interrupt(control: Control, work: asyncio.Task[None]) -> None:
    """The first interrupt lets the calls in flight finish, since they are paid for. A second drops them."""
    work.get_loop().call_later(0 if control.interrupted else GRACE_SECONDS, work.cancel)
    control.interrupt()
