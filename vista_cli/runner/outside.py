"""An episode played by an outside client: the harness's second driver, beside the built-in loop."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from vista_cli.config.load import Arms
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.config.schema import ModelConfig
from vista_cli.data import Json
from vista_cli.environments.registry import get_benchmark
from vista_cli.environments.shared import Shared
from vista_cli.errors import Halt, UserError
from vista_cli.harness.tools import NoArguments, compact, describe
from vista_cli.report.scores import save_scores
from vista_cli.results.events import Call, Result
from vista_cli.results.log import read_summary
from vista_cli.runner.episode import Episode, as_halt
from vista_cli.runner.folder import find_episode, foreign_episodes, locked, take_over

LONGEST_THOUGHT = 600  # seconds between two calls that count as play
OBSERVE = describe(
    "observe",
    "The instructions, your notes and the current frame. Call it first, and again whenever you lose your context.",
    NoArguments,
)


def played_outside(arms: Arms) -> Arms:
    """The config's own model does not play, so the results must not carry its name."""
    return {
        arm: config
        if config.model.provider == "mcp"
        else config.model_copy(update={"model": ModelConfig(provider="mcp")})
        for arm, config in arms.items()
    }


class Session:
    def __init__(self, episode: Episode, plan: Plan) -> None:
        self.episode, self._plan = episode, plan
        self.instructions = episode.instructions[0]
        self.tools = [OBSERVE, *episode.tools[0]]
        self.over: str | None = None  # what any further call is told
        self._one_at_a_time = asyncio.Lock()

    def _leave_idle(self, counted: float) -> None:
        """A client that is left open, or waits out its usage limit, is not playing."""
        log = self.episode.log
        log.discount(max(0, log.seconds - self.episode.tally.totals.seconds - counted))

    async def call(self, tool: str, arguments: Json) -> Result:
        # A client that gives up on a call must not leave the game a move ahead of its log.
        return await asyncio.shield(self._call(Call(uuid.uuid4().hex[:12], tool, compact(arguments))))

    async def _call(self, call: Call) -> Result:
        async with self._one_at_a_time:
            harness = self.episode.harness
            try:
                self._leave_idle(LONGEST_THOUGHT)
                self.settle()
                if self.over:
                    return Result(role=0, call=call, parts=(self.over,), error=True)
                if call.tool == OBSERVE["name"]:
                    result = Result(role=0, call=call, parts=harness.opening(0))
                else:
                    result = await harness.call(0, call)
                self.episode.log.append(result)
                self.settle()
            except Exception as error:
                self.stop(as_halt(error, self.episode.spec.folder))
                return Result(role=0, call=call, parts=(str(self.over),), error=True)
        # Not every client passes a server's instructions on to its model.
        return replace(result, parts=(self.instructions, *result.parts)) if call.tool == OBSERVE["name"] else result

    def settle(self) -> None:
        """Close the log if the episode has reached its end."""
        episode = self.episode
        late = episode.log.seconds >= episode.spec.config.limits.hours * 3600
        if not self.over and (episode.harness.end or late):
            episode.finish(end := episode.harness.end or "time_limit")
            self.over = f"The game is over ({end}). There is nothing more to play."
            save_scores(self._plan.folder)

    def stop(self, halt: Halt) -> None:
        if not self.over:
            self._leave_idle(0)
            self.episode.halt(halt)
            # The cause may name hidden things, such as the game's source, so it goes to the log alone.
            self.over = "The game has stopped with a fault, and nothing more can be played. Tell the user."
            save_scores(self._plan.folder)

    async def finish_calls(self) -> None:
        async with self._one_at_a_time:
            return


def choose_episode(plan: Plan, name: str | None) -> EpisodeSpec:
    specs = [find_episode(plan, name, "--episode")] if name else plan.episodes
    foreign = foreign_episodes(plan)
    for spec in specs:
        if spec.name in foreign:
            raise UserError(f"{spec.name}: {foreign[spec.name]}.")
        if not read_summary(spec.folder):
            return spec
    raise UserError(f"{name or 'Every episode'} of {plan.folder} is finished. See `vista score`, or use another name.")


@asynccontextmanager
async def open_session(plan: Plan, name: str | None, redo: list[str]) -> AsyncIterator[Session]:
    """The named episode, or else the run's first unfinished one."""
    async with Shared() as shared:
        prepared = await get_benchmark(plan.config.benchmark).prepare(plan.episodes[0].options, shared)
        with locked(plan.folder):
            plan, versions = take_over(plan, prepared, redo)
            episode = Episode(choose_episode(plan, name), shared)
            episode.keep_wording()
            if len(episode.tools) > 1:
                raise UserError(f"{episode.spec.name} has two roles, which need a conversation each; use `vista run`.")
            session = Session(episode, plan)
            try:
                try:
                    await episode.open(versions)
                    session.settle()
                except Exception as error:
                    session.stop(halt := as_halt(error, episode.spec.folder))
                    raise UserError(f"{episode.spec.name}: {halt.cause}") from None
                yield session
            finally:
                await session.finish_calls()
                session.stop(Halt("interrupted", "the client left"))
                await episode.close()
