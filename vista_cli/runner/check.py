"""Everything that can be known to fail before a run starts."""

import asyncio
from collections.abc import AsyncIterator

from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.models.registry import PROVIDERS, check_model
from vista_cli.runner.conformance import task_faults
from vista_cli.runner.probe import Finding, probe
from vista_cli.terminal import count


async def check_plan(plan: Plan, live: bool) -> AsyncIterator[Finding]:
    config = plan.config
    cap = "no spending cap" if config.limits.usd is None else f"a cap of ${config.limits.usd:,.2f}"
    yield Finding(True, "config", f"{count(len(plan.episodes), 'episode')} of {config.benchmark}, {cap}")
    for model in {arm.model.model_dump_json(): arm.model for arm in plan.arms.values()}.values():
        try:
            check_model(model, config.limits.usd)
        except UserError as error:
            yield Finding(False, "model", str(error))
            continue
        api = model.provider in PROVIDERS
        yield Finding(
            True, "model", f"{model.name} has what it needs to be called" if api else f"{model.provider} needs no key"
        )
        for finding in await probe(model) if live and api else ():
            yield finding
    async for finding in check_tasks(plan):
        yield finding


async def check_tasks(plan: Plan) -> AsyncIterator[Finding]:
    benchmark = get_benchmark(plan.config.benchmark)
    specs = {(spec.task.id, spec.options.clock): spec for spec in plan.episodes if spec.options.repeat == 0}
    slots = asyncio.Semaphore(plan.config.jobs)

    async def check(spec: EpisodeSpec) -> Finding:
        async with slots:
            faults = await task_faults(benchmark, spec.task, spec.options, shared)
        repeats = " and repeats" if spec.options.clock == "virtual" or not benchmark.clocked else ""
        return Finding(not faults, spec.task.id, "; ".join(faults) or f"starts, steps{repeats}")

    async with Shared() as shared:
        try:
            versions = await benchmark.prepare(plan.episodes[0].options, shared)
        except UserError as error:
            yield Finding(False, benchmark.name, str(error))
            return
        yield Finding(True, benchmark.name, ", ".join(f"{name} {v}" for name, v in versions.items()) or "ready")
        for task in [asyncio.create_task(check(spec)) for spec in specs.values()]:
            yield await task
