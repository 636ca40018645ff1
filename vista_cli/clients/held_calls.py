"""A client's tool calls, each held until the loop has its answer. While one is held, the client calls no model."""

import asyncio
from collections import defaultdict

from mcp import types

from vista_cli.clients.mcp_server import Answer

CALL_IDS = ("claudecode/toolUseId", "callId")  # where each client says which of its model's calls this is
NOT_RUN = Answer(["This call was not run. Nothing was played."], error=True)


class HeldCalls:
    """Either may come first: the call over MCP, or the answer to it, which follows from the event stream."""

    def __init__(self) -> None:
        self._answers: dict[str, asyncio.Future[Answer]] = defaultdict(asyncio.Future)

    async def take(self, request: types.CallToolRequestParams) -> Answer:
        meta = dict(request.meta or {})
        for key in CALL_IDS:
            if key in meta:
                return await asyncio.shield(self._answers[str(meta[key])])
        return NOT_RUN

    def answer(self, call: str, answer: Answer) -> None:
        if not self._answers[call].done():
            self._answers[call].set_result(answer)

    def forget(self, call: str) -> None:
        self.answer(call, NOT_RUN)
        del self._answers[call]

    @property
    def waiting(self) -> bool:
        return not all(answer.done() for answer in self._answers.values())

    def release(self) -> None:
        for call in self._answers:
            self.answer(call, NOT_RUN)
