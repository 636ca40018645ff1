"""Everything that can be known to fail before a run starts."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vista_cli.agent.episode import Episode
from vista_cli.checks.conformance import conformance_of
from vista_cli.checks.probe import Finding, probe
from vista_cli.config.parts import without_folder
from vista_cli.environments.base import GameError, Outcome
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.harness.replaying import Diverged
from vista_cli.models.keyless.scripted import ScriptedPlayer
from vista_cli.models.registry import player_class
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.report.notes import image_placement
from vista_cli.report.scoring import LEVEL_SHARE
from vista_cli.results.log import read_start
from vista_cli.runner.branching import StartingPoint, inherit
from vista_cli.runner.folder import starting_points_of
from vista_cli.runner.readiness import check_parts, check_player
from vista_cli.terminal import count, listed


async def check_plan(plan: Plan, live: bool, openings: dict[str, Outcome]) -> AsyncIterator[Finding]:
    """Fills `openings` with each task's outcome at its opening, which shows whether its baselines fit."""
    config = plan.config
    cap = "no spending cap" if config.limits.usd is None else f"a cap of ${config.limits.usd:,.2f}"
    yield Finding(True, "config", f"{count(len(plan.episodes), 'episode')} of {config.benchmark}, {cap}")
    for spec in plan.first_episodes:
        try:
            check_parts(spec)
        except UserError as error:
            yield Finding(False, "agent", str(error))
    for spec in {spec.config.model.model_dump_json(): spec for spec in plan.first_episodes}.values():
        for finding in await model_findings(spec, live):
            yield finding
        if note := image_placement(spec.config.model):
            yield Finding(True, "model", note, note=True)
    benchmark = get_benchmark(config.benchmark)
    async with Shared() as shared:
        try:
            versions = await benchmark.prepare(plan.episodes[0].options, shared)
        except UserError as error:
            yield Finding(False, benchmark.name, str(error))
            return
        yield Finding(True, benchmark.name, ", ".join(f"{name} {v}" for name, v in versions.items()) or "ready")
        if config.branch.source:
            yield await branch_finding(plan, shared, versions)
        async for finding in check_tasks(plan, shared, openings):
            yield finding
    for finding in baseline_findings(plan, openings):
        yield finding


async def branch_finding(plan: Plan, shared: Shared, versions: dict[str, str]) -> Finding:
    try:
        points = starting_points_of(plan, plan.episodes)
        for point in {(point.source, replace(point.spec.options, repeat=0)): point for point in points}.values():
            await replay(point, shared, versions)
    except UserError as error:
        return Finding(False, "branch", str(error))
    context = ", each in a fresh context" if points and all(point.fresh for point in points) else ""
    return Finding(
        True, "branch", f"{len(points)} of {count(len(plan.episodes), 'episode')} start from the source's play{context}"
    )


async def replay(point: StartingPoint, shared: Shared, versions: dict[str, str]) -> None:
    """Bring a game to the starting point under the arm's own settings, as the run will."""
    with tempfile.TemporaryDirectory() as scratch:
        spec = replace(point.spec, folder=Path(scratch, point.spec.folder.name))
        inherit(replace(point, spec=spec), versions)
        episode = Episode(spec, shared, read_start(spec.folder))
        try:
            await episode.open(versions)
        except GameError as error:
            cause = error.difference if isinstance(error, Diverged) else error
            raise UserError(f"{point.spec.name} cannot reach its starting point: {cause}") from None
        finally:
            await episode.close()


def baseline_findings(plan: Plan, openings: dict[str, Outcome]) -> Iterator[Finding]:
    benchmark, unscored = get_benchmark(plan.config.benchmark), []
    for task in (task for task in plan.catalog.tasks if task.id in openings):
        listed_counts, outcome = benchmark.outcome(task, []).baselines, openings[task.id]
        if listed_counts and outcome.levels and not outcome.baselines:
            detail = f"has {count(outcome.levels[1], 'level')}, but {count(len(listed_counts), 'baseline')}"
            yield Finding(True, task.id, f"{detail}, so it counts as having none", note=True)
        if outcome.score is None and outcome.levels:
            unscored.append(task.id)
    if unscored:
        detail = (
            f"there is no baseline for each level of {listed(unscored)}, so the metric changes from {benchmark.metric}"
        )
        yield Finding(True, "metric", f"{detail} to {LEVEL_SHARE}, for every game", note=True)


async def model_findings(spec: EpisodeSpec, live: bool) -> list[Finding]:
    model = spec.config.model
    try:
        client = await check_player(spec)
    except UserError as error:
        return [Finding(False, "model", str(error))]
    kind = player_class(spec)
    if issubclass(kind, ScriptedPlayer):
        return [Finding(True, "model", f"{without_folder(model.provider)} needs no key")]
    ready = f"{model.name or without_folder(model.provider)} has what it needs to be called"
    if client:
        subscription = "your subscription, so dollars are an API equivalent and limits.usd does not apply"
        payer = f"the key in {model.api_key_env}" if model.api_key_env else subscription
        ready = f"{client} will play {model.name} on {payer}"
    return [Finding(True, "model", ready), *(await probe(kind, model) if live else ())]


async def check_tasks(plan: Plan, shared: Shared, openings: dict[str, Outcome]) -> AsyncIterator[Finding]:
    benchmark = get_benchmark(plan.config.benchmark)
    specs = {(spec.task.id, spec.options.clock): spec for spec in plan.episodes if spec.options.repeat == 0}
    slots = asyncio.Semaphore(plan.config.jobs)

    async def check(spec: EpisodeSpec) -> Finding:
        async with slots:
            found = await conformance_of(benchmark, spec.task, spec.options, shared)
        if found.turns:
            with suppress(Exception):  # which is among the faults
                openings[spec.task.id] = benchmark.outcome(spec.task, found.turns[:1])
        if not found.faults and found.turns[-1].end == "won":
            completed, levels = benchmark.outcome(spec.task, found.turns).levels or (0, 0)
            if completed < levels:
                detail = f"declares a win with {completed} of its {levels} levels completed, and only those are scored"
                return Finding(True, spec.task.id, detail, note=True)
        repeats = " and repeats" if spec.options.clock == "virtual" or not benchmark.clocked else ""
        return Finding(not found.faults, spec.task.id, "; ".join(found.faults) or f"starts, steps{repeats}")

    tasks = [asyncio.create_task(check(spec)) for spec in specs.values()]
    try:
        for task in tasks:
            yield await task
    finally:  # before the browser closes, or a game would start another
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
