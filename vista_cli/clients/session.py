"""One running client, which holds one context."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from vista_cli.agent.prompts import notices
from vista_cli.clients.base import Allowance, Breach, BrokenReply, Client, Content, Gone, Idle, Relayed, Report, Stream
from vista_cli.clients.mcp_server import Answer, HttpServer, as_blocks, make_server
from vista_cli.clients.process import ClientProcess
from vista_cli.clients.tool_calls import NOT_RUN, Delivery, HeldCalls
from vista_cli.clock import awake
from vista_cli.loopback import listen, secret_path, url_of
from vista_cli.models.base import Request, UserTurn
from vista_cli.models.faults import CallError
from vista_cli.results.events import Call, Reply

POLL_SECONDS = 1


class ClientSession:
    """Keeps the client in step with the loop: it moves only when it is given the answers to its calls, or a message."""

    _stream: Stream

    def __init__(self, client: Client) -> None:
        self.turns = 0  # of the conversation, that it has been given
        self.allowance: Allowance | None = None  # the latest news that it is used up
        self.replies = 0  # that have arrived
        self.covered: int | None = None  # how many of those the plan paid for, once it has stopped paying
        self.ahead = False  # the client is making its next call by itself, as it does after a spoiled reply
        self.unread: list[Reply] = []
        self._client, self._held, self._delivery = client, HeldCalls(), Delivery()
        self._reports: asyncio.Queue[Report] = asyncio.Queue()
        self._stack = AsyncExitStack()
        self._heard = awake()
        self._calls: tuple[Call, ...] = ()  # of the last reply
        self._message: Sequence[Content] = ()  # for when the client is next idle
        self._idle = True
        self._stopping = False  # the last reply ends the client's turn, so its stop is no fault

    async def start(self, request: Request) -> None:
        listener, path = self._stack.enter_context(listen(0)), f"{secret_path()}/mcp"
        await self._stack.enter_async_context(HttpServer(make_server(request.tools, self._held.take), listener, path))
        self._stack.callback(self._held.release)  # only once the client has gone, or it would call its model
        process = ClientProcess()
        self._stack.push_async_callback(process.close)
        await process.start(self._client, request.system, url_of(listener, path))
        self._stream = self._client.stream(process.send, self._client.model, [tool["name"] for tool in request.tools])
        self._stack.push_async_callback(finish, asyncio.create_task(self._listen(process)))

    async def close(self) -> None:
        await self._stack.aclose()

    async def _listen(self, process: ClientProcess) -> None:
        try:
            async for event in process.events():
                self._heard = awake()
                for report in self._stream.read(event):
                    self._note(report, process)
            cause = f"the client ended. {process.last_words()}".strip()
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"the client's output was not understood ({error!r})"
        process.stop()
        self._reports.put_nowait(Gone(cause))

    def _note(self, report: Report, process: ClientProcess) -> None:
        if isinstance(report, Allowance):
            self.allowance = report
            if self.covered is None:  # a client tells of a call's billing after its reply
                self.covered = max(0, self.replies - report.paid)
            return
        if isinstance(report, Reply):
            self.replies += 1
            self.unread.append(report)
        running_away = self._client.key and len(self.unread) > 1  # with calls that the cap has not admitted
        if running_away or isinstance(report, Breach | Gone):
            process.stop()
        self._reports.put_nowait(report)

    def give(self, request: Request) -> None:
        """Whatever has come since the last reply. After a failed try, nothing has."""
        if len(request.turns) == self.turns:
            return
        self.turns, turn = len(request.turns), request.turns[-1]
        assert isinstance(turn, UserTurn)
        self._message = as_blocks(turn.parts, request.pictures)
        ours = [result for result in turn.results if result.call.tool in self._stream.tools]
        for result in turn.results:
            answer = Answer(as_blocks(result.parts, request.pictures), result.error)
            if ours and result is ours[-1]:  # a busy client takes no message, so it rides on the last answer
                answer, self._message = replace(answer, blocks=[*answer.blocks, *self._message]), ()
            self._delivery.given(result.call.id, answer)
            self._held.answer(result.call.id, answer)
        for call in self._calls:  # those of a discarded reply
            self._held.answer(call.id, NOT_RUN)

    async def next_reply(self) -> Reply | Idle:
        """The reply, or the stop that came in its place. The context is then still whole."""
        self._heard, self.ahead = awake(), False
        while True:
            if self._idle:
                self._stream.say(self._message or [notices.RESUME])
                self._idle, self._stopping, self._message = False, False, ()
            report = await self._next_report()
            match report:
                case Reply():
                    return self._accept(report)
                case Relayed():
                    self._delivery.relayed(report.call, report.blocks)
                case Idle():
                    self._idle = True
                    if not self._stopping:
                        return report
                case BrokenReply():
                    for call in report.calls:
                        self._held.answer(call.id, NOT_RUN)
                    self._stopping, self.ahead = False, True
                    return Idle(CallError("transient", "the reply broke off"), had_output=True)
                case Breach():
                    raise CallError("fatal", f"{self._client.title} may not play, since {report.what}")
                case Gone():
                    raise CallError("client_lost", report.cause)

    async def _next_report(self) -> Report:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    return await self._reports.get()
            silence = awake() - self._heard
            stuck = self._held.waiting and silence > self._stream.unfinished_seconds
            if stuck or silence > self._client.model.timeout_seconds:
                raise CallError("client_lost", f"the client gave no output for {silence:.0f} s")

    def _accept(self, reply: Reply) -> Reply:
        recoded = self._delivery.settle([call.id for call in reply.calls])
        self.unread.pop(0)
        for call in self._calls:
            self._held.forget(call.id)
        self._calls = reply.calls
        held = any(call.tool in self._stream.tools for call in reply.calls)
        self._stopping = reply.stop != "done" or not reply.calls
        self.ahead = not held and (reply.stop != "done" or bool(reply.calls))
        if recoded:
            return replace(reply, served=reply.served | {"recoded_images": recoded})
        return reply


async def finish(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
