"""An episode played by an outside client: the second driver, beside the built-in loop."""

import asyncio
import uuid
from dataclasses import replace
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from vista_cli.agent.episode import Driver, Episode, Supervisor
from vista_cli.agent.prompts import notices
from vista_cli.clients.mcp_server import Answer, as_blocks, make_server
from vista_cli.data import Json
from vista_cli.environments.base import Arguments
from vista_cli.errors import UserError
from vista_cli.harness.arguments import CHECKPOINT, PLAY, compact, describe
from vista_cli.results.events import Call, Context, Result
from vista_cli.results.totals import Charge
from vista_cli.stops import FINAL_ENDS, FinalEnd, Halt, StopReason

LONGEST_THOUGHT = 600  # seconds between two calls that count as play
OBSERVE = "observe"
OBSERVE_TOOL = describe(
    OBSERVE,
    "The instructions, your notes and the current frame. Call it first, and again whenever you lose your context.",
    Arguments,
)

type Asked = tuple[Call, asyncio.Future[Result]]


def check_one_role(episode: Episode) -> None:
    if len(episode.tools) > 1:
        raise UserError(f"{episode.spec.name} has two roles, which need a conversation each; use `vista run`.")


def tools_of(episode: Episode) -> list[Json]:
    return [OBSERVE_TOOL, *episode.tools[0]]


def greeting(instructions: str) -> str:
    return f"{instructions}\n\nCall `observe` to see the game.".strip()


class McpSession(Driver):
    """Takes the client's calls one at a time. It outlives its episode, to tell later calls that play is over."""

    episode: Episode
    _supervisor: Supervisor

    def __init__(self) -> None:
        self.playing = asyncio.Event()
        self._calls: asyncio.Queue[Asked | None] = asyncio.Queue()  # None when the client has left
        self._last: tuple[Asked, Result | None] | None = None  # answered once the episode's end is saved
        self._over: str | None = None

    def attach(self, episode: Episode, supervisor: Supervisor) -> "McpSession":
        check_one_role(episode)
        self.episode, self._supervisor = episode, supervisor
        return self

    @property
    def instructions(self) -> str:
        return self.episode.instructions[0]

    def server(self) -> Server[Any]:
        return make_server(tools_of(self.episode), self.answer, greeting(self.instructions))

    async def answer(self, request: types.CallToolRequestParams) -> Answer:
        result = await self.call(request.name, request.arguments or {})
        return Answer(as_blocks(result.parts, self.episode.harness.pictures), result.error)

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
                await self._supervisor.admit(Charge())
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
            raise Halt(StopReason.PLAYER_LEFT, "the client left")
        return asked

    async def _answer(self, call: Call) -> Result:
        """Once the game has called for a fresh context, only the checkpoint is run until `observe` begins one."""
        harness, log, tracker = self.episode.harness, self.episode.log, self.episode.phases[0]
        if call.tool == OBSERVE:
            if tracker.fresh_context_due:
                log.append(Context(role=0, reason="checkpoint" if tracker.checkpoint_saved else "forced", parts=()))
            log.append(result := Result(role=0, call=call, parts=harness.opening(0)))
            # Not every client passes a server's instructions on to its model.
            return replace(result, parts=(self.instructions, *result.parts))
        notice = notices.CLIENT_CHECKPOINT if harness.settings.notes else notices.CLIENT_HANDOFF
        if tracker.fresh_context_due and call.tool != CHECKPOINT:
            result = Result(role=0, call=call, parts=(notice,), error=True)
        else:
            result = await harness.call(0, call)
            if tracker.fresh_context_due and call.tool == PLAY and not harness.end:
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
