"""A client's tool calls: each is held until the loop has its answer, and that answer's delivery is then checked."""

import asyncio
import io
import re
from collections import defaultdict
from collections.abc import Sequence

from mcp import types
from PIL import Image

from vista_cli.clients.base import Content
from vista_cli.clients.mcp_server import Answer
from vista_cli.models.faults import CallError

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


class Delivery:
    """Compares each answer with the client's own account of it. A client may add words, and may not take any away."""

    def __init__(self) -> None:
        self._given: dict[str, Answer] = {}
        self._relayed: dict[str, Sequence[Content]] = {}
        self._recoded = 0

    def given(self, call: str, answer: Answer) -> None:
        if not answer.error or images(answer.blocks):  # a client refuses a malformed call in its own words
            self._given[call] = answer
            self._compare(call)

    def relayed(self, call: str, blocks: Sequence[Content]) -> None:
        self._relayed[call] = blocks
        self._compare(call)

    def settle(self, coming: Sequence[str]) -> int:
        """At a reply, whose calls are `coming`. Gives how many images were compressed again since the last."""
        if self._given:
            raise CallError("client_lost", "the client asked its model again without the answer to a call")
        self._relayed = {call: blocks for call, blocks in self._relayed.items() if call in coming}
        recoded, self._recoded = self._recoded, 0
        return recoded

    def _compare(self, call: str) -> None:
        if call not in self._given or call not in self._relayed:
            return
        ours, theirs = self._given.pop(call).blocks, self._relayed.pop(call)
        said = " ".join(block for block in theirs if isinstance(block, str))
        whole = all(letters(block) in letters(said) for block in ours if isinstance(block, str))
        if not whole or len(images(ours)) != len(images(theirs)):
            raise CallError("client_lost", f"the client did not pass on a tool's whole answer. It gave: {said[:200]}")
        for sent, shown in zip(images(ours), images(theirs), strict=True):
            if sent == shown:
                continue
            if size(sent) != size(shown):  # so the model's coordinates would be wrong
                raise CallError("client_lost", f"the client scaled an image from {size(sent)} to {size(shown)}")
            self._recoded += 1


def images(blocks: Sequence[Content]) -> list[bytes]:
    return [block for block in blocks if isinstance(block, bytes)]


def letters(text: str) -> str:
    """What is left however a client trims or escapes a text."""
    return re.sub(r"[^A-Za-z0-9]", "", text)


def size(image: bytes) -> str:
    return "{}x{}".format(*Image.open(io.BytesIO(image)).size)
