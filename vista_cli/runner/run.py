"""Playing a plan: every unfinished episode, a few at a time, until they end or the run must stop."""

import asyncio
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import combinations

from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import Halt
from vista_cli.models.registry import check_model
from vista_cli.report.scores import save_scores
from vista_cli.results.events import Totals
from vista_cli.results.log import read_summary
from vista_cli.runner.budget import Budget
from vista_cli.runner.control import Control
from vista_cli.runner.display import display
from vista_cli.runner.episode import run_episode
from vista_cli.runner.folder import foreign_episodes, locked, spent_so_far, take_over
from vista_cli.runner.progress import progress_of
from vista_cli.terminal import tell

GRACE_SECONDS = 20


async def run_plan(plan: Plan, redo: Sequence[str] = ()) -> Halt | None:
    """Gives the reason, if the whole run stopped early."""
    config = plan.config
    for arm in plan.arms.values():
        check_model(arm.model, config.limits.usd)
    for (one, first), (other, second) in combinations(plan.arms.items(), 2):
        if first == second:
            tell(f"Warning: the arms {one} and {other} have the same settings.")
    play = run_here
    if config.executor == "ray":
        from vista_cli.runner.cluster import run_on_cluster

        play = run_on_cluster
    async with Shared() as shared:
        prepared = await get_benchmark(config.benchmark).prepare(plan.episodes[0].options, shared)
        with locked(plan.folder):
            plan, versions = take_over(plan, prepared, redo)
            control = Control(Budget(config.limits.usd, spent_so_far(plan.folder)))
            waiting = list(unfinished(plan, control))
            if waiting:  # so that a killed command leaves no score that claims to be complete
                save_scores(plan.folder)
            elif all(progress.state != "error" for progress in control.progress.values()):
                tell("This run is already finished, so nothing is played. For a new one, use --set name=...")
            async with display(control):
                work = asyncio.create_task(play(waiting, shared, control, versions))
                with interruptible(work, control), suppress(asyncio.CancelledError):
                    await work
            with suppress(OSError):  # the logs hold everything, and a full disk has been reported
                save_scores(plan.folder)
    return control.halt


def unfinished(plan: Plan, control: Control) -> Iterator[EpisodeSpec]:
    foreign = foreign_episodes(plan)
    for spec in plan.episodes:
        if spec.name in foreign:
            control.report(progress_of(spec, "error", Totals(), (0, 0), foreign[spec.name]))
        elif summary := read_summary(spec.folder):
            details = summary.outcome.details
            levels = (details.get("levels_completed", 0), details.get("levels", 0))
            control.report(progress_of(spec, summary.end, summary.totals, levels))
        else:
            control.report(progress_of(spec, "pending", Totals(), (0, 0)))
            yield spec


async def run_here(specs: Sequence[EpisodeSpec], shared: Shared, control: Control, versions: dict[str, str]) -> None:
    queue = iter(specs)

    async def work() -> None:
        while not control.halt and (spec := next(queue, None)):
            await run_episode(spec, shared, control, versions)

    async with asyncio.TaskGroup() as group:
        for _ in specs[: specs[0].config.jobs] if specs else ():
            group.create_task(work())


@contextmanager
def interruptible(work: asyncio.Task[None], control: Control) -> Iterator[None]:
    """The first signal lets the calls in flight finish, since they are paid for. A second drops them."""
    loop = asyncio.get_running_loop()
    signals = 0

    def interrupt() -> None:
        nonlocal signals
        signals += 1
        control.halt = None  # the interrupt is now the reason, whatever else was stopping the run
        control.stop(Halt("interrupted", "interrupted", whole_run=True))
        if signals == 1:
            tell(f"Stopping. Model calls in flight get {GRACE_SECONDS} s to finish; interrupt again to drop them.")
        loop.call_later(GRACE_SECONDS if signals == 1 else 0, work.cancel)

    handler: Callable[..., object] = lambda *_: loop.call_soon_threadsafe(interrupt)  # noqa: E731
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
