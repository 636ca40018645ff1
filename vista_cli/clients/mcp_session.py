"""An episode played by an outside client: the second driver, beside the built-in loop."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from vista_cli.agent.driver import Driver, Supervisor
from vista_cli.agent.episode import Episode
from vista_cli.agent.prompts import notices
from vista_cli.config.load import Arms
from vista_cli.config.model_section import ModelConfig
from vista_cli.config.parts import OUTSIDE_CLIENT, is_reference
from vista_cli.config.plan import EpisodeSpec, Plan
from vista_cli.data import Json
from vista_cli.environments.base import Arguments
from vista_cli.errors import Halt, UserError
from vista_cli.harness.arguments import CHECKPOINT, PLAY, compact, describe
from vista_cli.results.events import FINAL_ENDS, Call, Context, ContextReason, Event, FinalEnd, Result, Step
from vista_cli.runner.folder import find_episode
from vista_cli.runner.lifecycle import run_episode
from vista_cli.runner.run import OpenRun, open_run, update_scores

LONGEST_THOUGHT = 600  # seconds between two calls that count as play
OBSERVE = "observe"
OBSERVE_TOOL = describe(
    OBSERVE,
    "The instructions, your notes and the current frame. Call it first, and again whenever you lose your context.",
    Arguments,
)

type Asked = tuple[Call, asyncio.Future[Result]]


def played_outside(arms: Arms) -> Arms:
    """The config's own model does not play, so the results must not carry its name."""
    outside: Arms = {}
    for arm, config in arms.items():
        if is_reference(config.agent.context):
            raise UserError(
                "agent.context: an MCP client keeps its own context, so no strategy applies. Use `vista run`."
            )
        outside[arm] = config
        if config.model.provider != OUTSIDE_CLIENT:
            outside[arm] = config.model_copy(update={"model": ModelConfig(provider=OUTSIDE_CLIENT)})
    return outside


class McpSession(Driver):
    """Takes the client's calls one at a time. It outlives its episode, to tell later calls that play is over."""

    episode: Episode
    _supervisor: Supervisor

    def __init__(self) -> None:
        self.playing = asyncio.Event()
        self._calls: asyncio.Queue[Asked | None] = asyncio.Queue()  # None when the client has left
        self._last: tuple[Asked, Result | None] | None = None  # answered once the episode's end is saved
        self._over: str | None = None
        self._handoff: ContextReason | None = None  # set while the game waits for a fresh context

    def attach(self, episode: Episode, supervisor: Supervisor) -> "McpSession":
        if len(episode.tools) > 1:
            raise UserError("it has two roles, which need a conversation each; use `vista run`.")
        self.episode, self._supervisor = episode, supervisor
        episode.log.follow(self._apply)
        return self

    def _apply(self, event: Event) -> None:
        if isinstance(event, Step) and event.ends_context and event.turn:
            self._handoff = "forced"
        elif isinstance(event, Result) and self._handoff and event.call.tool == CHECKPOINT and not event.error:
            self._handoff = "checkpoint"
        elif isinstance(event, Context):
            self._handoff = None

    @property
    def instructions(self) -> str:
        return self.episode.instructions[0]

    @property
    def tools(self) -> list[Json]:
        return [OBSERVE_TOOL, *self.episode.tools[0]]

    async def call(self, tool: str, arguments: Json) -> Result:
        call = Call(uuid.uuid4().hex[:12], tool, compact(arguments))
        if self._over:
            return self._refusal(call)
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._calls.put_nowait((call, answer))
        return await asyncio.shield(answer)

    def leave(self) -> None:
        self._calls.put_nowait(None)

    async def play(self) -> FinalEnd:
        self.playing.set()
        while not (end := self.episode.end):
            self._deliver()
            asked = await self._next_call()
            self._last = (asked, None)
            if not self.episode.end:
                await self._supervisor.admit(0)
                self._last = (asked, await self._answer(asked[0]))
        return end

    async def _next_call(self) -> Asked:
        """A client that is left open, or waits out its usage limit, is not playing."""
        log = self.episode.log
        began = log.seconds
        asked = await self._calls.get()
        counted = LONGEST_THOUGHT if asked else 0
        log.discount(max(0, log.seconds - began - counted))
        if asked is None:
            raise Halt("interrupted", "the client left")
        return asked

    async def _answer(self, call: Call) -> Result:
        harness, log = self.episode.harness, self.episode.log
        if call.tool == OBSERVE:
            if self._handoff:
                log.append(Context(role=0, reason=self._handoff, parts=()))
            log.append(result := Result(role=0, call=call, parts=harness.opening(0)))
            # Not every client passes a server's instructions on to its model.
            return replace(result, parts=(self.instructions, *result.parts))
        notice = notices.CLIENT_CHECKPOINT if harness.settings.notes else notices.CLIENT_HANDOFF
        if self._handoff and call.tool != CHECKPOINT:
            result = Result(role=0, call=call, parts=(notice,), error=True)
        else:
            result = await harness.call(0, call)
            if self._handoff and call.tool == PLAY and not harness.end:
                result = replace(result, parts=(*result.parts, notice))
        log.append(result)
        return result

    def _deliver(self) -> None:
        if self._last:
            (call, answer), result = self._last
            answer.set_result(result or self._refusal(call))
            self._last = None

    def _refusal(self, call: Call) -> Result:
        return Result(role=0, call=call, parts=(str(self._over),), error=True)

    def conclude(self, end: str) -> None:
        # A fault's cause may name hidden things, such as the game's source, so it goes to the log alone.
        self._over = "The game has stopped with a fault, and nothing more can be played. Tell the user."
        if end in FINAL_ENDS:
            self._over = f"The game is over ({end}). There is nothing more to play."
        self._deliver()
        while not self._calls.empty():
            if asked := self._calls.get_nowait():
                asked[1].set_result(self._refusal(asked[0]))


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
        raise UserError(f"Another process is serving {', '.join(served[:8])} of {folder}, so this one has no episode.")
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
