"""Everything that can be known to fail before a run starts."""

import asyncio
from collections.abc import AsyncIterator

from vista_cli.checks.conformance import task_faults
from vista_cli.checks.probe import Finding, probe
from vista_cli.clients.readiness import check_client
from vista_cli.clients.reports import Setback
from vista_cli.config.parts import CLIENTS, without_folder
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.models.keyless.scripted import ScriptedPlayer
from vista_cli.models.registry import player_class
from vista_cli.runner.branching import plan_cuts
from vista_cli.runner.readiness import check_parts, check_player
from vista_cli.terminal import count


async def check_plan(plan: Plan, live: bool) -> AsyncIterator[Finding]:
    config = plan.config
    cap = "no spending cap" if config.limits.usd is None else f"a cap of ${config.limits.usd:,.2f}"
    yield Finding(True, "config", f"{count(len(plan.episodes), 'episode')} of {config.benchmark}, {cap}")
    for spec in plan.first_episodes:
        try:
            check_parts(spec)
        except UserError as error:
            yield Finding(False, "agent", str(error))
    if config.branch.source:
        yield branch_finding(plan)
    for spec in {spec.config.model.model_dump_json(): spec for spec in plan.first_episodes}.values():
        for finding in await model_findings(spec, live):
            yield finding
    async for finding in check_tasks(plan):
        yield finding


def branch_finding(plan: Plan) -> Finding:
    try:
        cuts = plan_cuts(plan, plan.episodes)
    except UserError as error:
        return Finding(False, "branch", str(error))
    return Finding(
        True, "branch", f"{len(cuts)} of {count(len(plan.episodes), 'episode')} start from the source's play"
    )


async def model_findings(spec: EpisodeSpec, live: bool) -> list[Finding]:
    model = spec.config.model
    if model.provider in CLIENTS:
        return await client_findings(spec, live)
    try:
        await check_player(spec)
    except UserError as error:
        return [Finding(False, "model", str(error))]
    kind = player_class(spec)
    if issubclass(kind, ScriptedPlayer):
        return [Finding(True, "model", f"{without_folder(model.provider)} needs no key")]
    ready = Finding(True, "model", f"{model.name or without_folder(model.provider)} has what it needs to be called")
    return [ready, *await probe(kind, model)] if live else [ready]


async def client_findings(spec: EpisodeSpec, live: bool) -> list[Finding]:
    model = spec.config.model
    try:
        client = check_client(spec.config)
    except UserError as error:
        return [Finding(False, "model", str(error))]
    payer = "your subscription, so dollars are an API equivalent and limits.usd does not apply"
    if model.api_key_env:
        payer = f"the key in {model.api_key_env}"
    findings = [Finding(True, "model", f"{client} will play {model.name} on {payer}")]
    if live:
        try:
            findings += await probe(player_class(spec), model)
        except Setback as setback:
            findings.append(Finding(False, "connection", str(setback)))
    return findings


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
