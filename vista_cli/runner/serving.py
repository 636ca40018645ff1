"""One episode of a run, held open for an MCP client that the user starts."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from mcp import types

from vista_cli.agent.episode import Episode
from vista_cli.clients.mcp_server import Answer
from vista_cli.clients.mcp_session import McpSession, check_one_role, tools_of
from vista_cli.config.load import Arms
from vista_cli.config.model_section import ModelConfig
from vista_cli.config.parts import OUTSIDE_CLIENT, is_reference
from vista_cli.data import Json
from vista_cli.environments.shared import Shared
from vista_cli.errors import UserError
from vista_cli.plan.episodes import EpisodeSpec, Plan
from vista_cli.results.log import read_start
from vista_cli.runner.folder import find_episode
from vista_cli.runner.lifecycle import run_episode
from vista_cli.runner.locks import claim_path, if_stale
from vista_cli.runner.run import OpenRun, open_run, refuse_served, update_scores
from vista_cli.stops import FINAL_ENDS
from vista_cli.terminal import listed, tell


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


def choose_episode(name: str | None, tools: list[Json] | None, run: OpenRun) -> list[EpisodeSpec]:
    """With `tools`, which the client has been told of already, only an episode that has those will do."""
    waiting, served = {spec.name for spec in run.waiting}, []
    for spec in [find_episode(run.plan, name, "--episode")] if name else run.plan.episodes:
        progress = run.runtime.control.progress[spec.name]
        if spec.name in waiting:
            if tools in (None, offer_of(spec).tools):
                return [spec]
        elif progress.state == "pending":
            served.append(spec.name)
        elif progress.state not in FINAL_ENDS:
            raise UserError(f"{spec.name}: {progress.note}.")
    folder = run.plan.folder
    if served:
        stale = if_stale([claim_path(folder, served[0])])
        raise UserError(f"Another process is serving {listed(served)} of {folder}, so this one has no episode. {stale}")
    raise UserError(f"{name or 'Every episode'} of {folder} is finished. See `vista score`, or use another name.")


@asynccontextmanager
async def open_session(
    plan: Plan, name: str | None, redo: Sequence[str], tools: list[Json] | None = None
) -> AsyncIterator[McpSession]:
    """The named episode, or else the run's first unfinished one that no other server has."""
    async with open_run(plan, redo, partial(choose_episode, name, tools)) as run:
        spec, session, progress = run.waiting[0], McpSession(), run.runtime.control.progress

        async def play() -> None:
            await run_episode(spec, run.runtime, session.attach)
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


@dataclass(frozen=True, slots=True)
class Offer:
    """What a client is told before it has called anything."""

    episode: str
    instructions: str
    tools: list[Json]


def offer_of(spec: EpisodeSpec) -> Offer:
    episode = Episode(spec, Shared(), read_start(spec.folder))
    check_one_role(episode)
    return Offer(spec.name, episode.instructions[0], tools_of(episode))


class FirstUse(AsyncExitStack):
    """Claims an episode only at the first call. Some clients start a server twice, and use just one of the two."""

    def __init__(self, plan: Plan, name: str | None, redo: Sequence[str]) -> None:
        super().__init__()
        self._plan, self._name, self._redo = plan, name, redo
        self._opening = asyncio.Lock()
        self.session: McpSession | None = None

    async def offer(self) -> Offer:
        """Raises `UserError` now for what no later call could get past."""
        specs: list[EpisodeSpec] = []

        def look(run: OpenRun) -> list[EpisodeSpec]:
            refuse_served(run.plan, self._redo)
            again = [find_episode(run.plan, name, "--redo") for name in self._redo]
            free = {spec.name for spec in (*run.waiting, *again)}
            named = [find_episode(run.plan, self._name, "--episode")] if self._name else run.plan.episodes
            specs.extend([spec for spec in named if spec.name in free] or choose_episode(self._name, None, run))
            return []

        async with open_run(self._plan, choose=look):
            first = offer_of(specs[0])
            others = [offer_of(spec) for spec in {(spec.arm, spec.task.id): spec for spec in specs}.values()]
        # The episode that it gets may be another, and `observe` then gives that one's instructions.
        return (
            first
            if all(other.instructions == first.instructions for other in others)
            else replace(first, instructions="")
        )

    async def answer(self, tools: list[Json], request: types.CallToolRequestParams) -> Answer:
        async with self._opening:
            if self.session is None:
                try:
                    self.session = await self.enter_async_context(
                        open_session(self._plan, self._name, self._redo, tools)
                    )
                except UserError as error:
                    tell(f"Error: {error}")  # which may name hidden things, such as the game's source
                    return Answer(["No episode can be served now. Tell the user to see this server's log."], error=True)
                tell(f"Playing {self.session.episode.spec.name}")
        return await self.session.answer(request)
