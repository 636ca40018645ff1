"""One episode of a run, held open for an MCP client that the user starts."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from vista_cli.clients.mcp_session import McpSession
from vista_cli.config.load import Arms
from vista_cli.config.model_section import ModelConfig
from vista_cli.config.parts import OUTSIDE_CLIENT, is_reference
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.errors import UserError
from vista_cli.results.events import FINAL_ENDS
from vista_cli.runner.folder import find_episode
from vista_cli.runner.lifecycle import run_episode
from vista_cli.runner.run import OpenRun, open_run, update_scores
from vista_cli.terminal import listed


def played_outside(arms: Arms) -> Arms:
    """The config's own model does not play, so the results must not carry its name."""
    outside: Arms = {}
    for arm, config in arms.items():
        if is_reference(config.agent.context):
            raise UserError(
                "agent.context: an MCP client keeps its own context, so no strategy applies. Use `vista run`."
            )
        if config.limits.episode_usd:
            raise UserError("limits.episode_usd: an MCP client's dollars are not known here. Use `vista run`.")
        outside[arm] = config
        if config.model.provider != OUTSIDE_CLIENT:
            outside[arm] = config.model_copy(update={"model": ModelConfig(provider=OUTSIDE_CLIENT)})
    return outside


def choose_episode(name: str | None, run: OpenRun) -> EpisodeSpec:
    waiting, served = {spec.name for spec in run.waiting}, []
    for spec in [find_episode(run.plan, name, "--episode")] if name else run.plan.episodes:
        progress = run.stage.control.progress[spec.name]
        if spec.name in waiting:
            return spec
        if progress.state == "pending":
            served.append(spec.name)
        elif progress.state not in FINAL_ENDS:
            raise UserError(f"{spec.name}: {progress.note}.")
    folder = run.plan.folder
    if served:
        raise UserError(f"Another process is serving {listed(served)} of {folder}, so this one has no episode.")
    raise UserError(f"{name or 'Every episode'} of {folder} is finished. See `vista score`, or use another name.")


@asynccontextmanager
async def open_session(plan: Plan, name: str | None, redo: Sequence[str]) -> AsyncIterator[McpSession]:
    """The named episode, or else the run's first unfinished one that no other server has."""
    async with open_run(plan, redo, partial(choose_episode, name)) as run:
        spec, session, progress = run.waiting[0], McpSession(), run.stage.control.progress

        async def play() -> None:
            await run_episode(spec, run.stage, session.attach)
            update_scores(plan.folder)
            session.conclude(progress[spec.name].state)

        work, opened = asyncio.create_task(play()), asyncio.create_task(session.playing.wait())
        try:
            await asyncio.wait([work, opened], return_when=asyncio.FIRST_COMPLETED)
            if not session.playing.is_set():
                raise UserError(f"{spec.name}: {progress[spec.name].note}")
            yield session
        finally:
            opened.cancel()
            session.leave()
            await work
