"""What a client's event stream can tell, in terms that do not depend on the client."""

from dataclasses import dataclass

from vista_cli.models.base import CallError
from vista_cli.results.events import Call, Reply

type Block = str | bytes  # a text, or an image's file


@dataclass(frozen=True)
class Relayed:
    """What the client has given its model as the answer to a call."""

    call: str
    blocks: list[Block]


@dataclass(frozen=True)
class Broke:
    """A reply broke off, and the client is about to ask again by itself."""

    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Idle:
    """The client has stopped, and waits for a message."""

    fault: CallError | None = None
    limited: bool = False  # the fault is a usage limit
    had_output: bool = False  # of a reply that did not end


@dataclass(frozen=True)
class Allowance:
    """The plan's allowance is used up, so further calls are refused or cost extra."""

    resets: float | None  # seconds since the epoch
    paid: bool = False  # the latest call has cost extra already


@dataclass(frozen=True)
class Breach:
    """The client has more than our prompt and tools, or would bill the wrong account."""

    what: str


@dataclass(frozen=True)
class Gone:
    """The client's context is no longer the one in the log."""

    cause: str


type Report = Reply | Relayed | Broke | Idle | Allowance | Breach | Gone


class Setback(Exception):
    """No reply came, and asking again at once would not bring one."""


class ClientLost(Setback):
    """Only a fresh client can carry on."""

    def __init__(self, cause: str, usd: float = 0, expected: bool = False) -> None:
        super().__init__(cause)
        self.usd = usd
        self.expected = expected  # it is no fault of the client's


class UsageLimit(Setback):
    """The subscription has nothing left until it resets."""

    def __init__(self, resets: float) -> None:
        super().__init__("the plan's usage limit is reached")
        self.resets = resets
