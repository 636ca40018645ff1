"""Proof that a client gave its model the answers that the log records."""

import io
import re
from collections.abc import Sequence

from PIL import Image

from vista_cli.clients.mcp_server import Answer
from vista_cli.clients.reports import Block, ClientLost


class Delivery:
    """Compares each answer with the client's own account of it. A client may add words, and may not take any away."""

    def __init__(self) -> None:
        self._given: dict[str, Answer] = {}
        self._relayed: dict[str, Sequence[Block]] = {}
        self._recoded = 0

    def given(self, call: str, answer: Answer) -> None:
        if not answer.error or images(answer.blocks):  # a client refuses a malformed call in its own words
            self._given[call] = answer
            self._compare(call)

    def relayed(self, call: str, blocks: Sequence[Block]) -> None:
        self._relayed[call] = blocks
        self._compare(call)

    def settle(self, coming: Sequence[str]) -> int:
        """At a reply, whose calls are `coming`. Gives how many images were compressed again since the last."""
        if self._given:
            raise ClientLost("the client asked its model again without the answer to a call")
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
            raise ClientLost(f"the client did not pass on a tool's whole answer. It gave: {said[:200]}")
        for sent, shown in zip(images(ours), images(theirs), strict=True):
            if sent == shown:
                continue
            if size(sent) != size(shown):  # so the model's coordinates would be wrong
                raise ClientLost(f"the client scaled an image from {size(sent)} to {size(shown)}")
            self._recoded += 1


def images(blocks: Sequence[Block]) -> list[bytes]:
    return [block for block in blocks if isinstance(block, bytes)]


def letters(text: str) -> str:
    """What is left however a client trims or escapes a text."""
    return re.sub(r"[^A-Za-z0-9]", "", text)


def size(image: bytes) -> str:
    return "{}x{}".format(*Image.open(io.BytesIO(image)).size)
