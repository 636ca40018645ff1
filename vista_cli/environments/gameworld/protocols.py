"""GameWorld's two protocols, whose scores cannot be compared, and telling which one a catalog was written for."""

from collections.abc import Iterable
from dataclasses import dataclass

from vista_cli.environments.base import Task
from vista_cli.errors import UserError


@dataclass(frozen=True, slots=True, kw_only=True)
class Protocol:
    name: str
    steps: int
    hold: float  # seconds, where a game file gives none
    typing: float
    own_holds: frozenset[float]  # that upstream's game files use under this protocol and no other


PAPER = Protocol(name="paper", steps=100, hold=0.2, typing=2, own_holds=frozenset({0.02, 0.4, 0.7, 1, 2}))
FINE_CONTROL = Protocol(name="fine-control", steps=400, hold=0.1, typing=0.5, own_holds=frozenset({0.05, 0.1}))
PROTOCOLS = {protocol.name: protocol for protocol in (PAPER, FINE_CONTROL)}
ASK = (
    "options.protocol: the catalog does not show which of GameWorld's protocols it is for. "
    "Set it to `paper` (100 steps) or `fine-control` (400 steps)."
)


def told_by(holds: Iterable[float]) -> Protocol | None:
    used = set(holds)
    fitting = [protocol for protocol in PROTOCOLS.values() if protocol.own_holds & used]
    return fitting[0] if len(fitting) == 1 else None


def rules_of(task: Task) -> Protocol:
    """A task that was stored with no protocol was played by the paper's rules, whatever its catalog."""
    name = task.info.get("protocol", PAPER.name)
    if name is None:
        raise UserError(ASK)
    return PROTOCOLS[name]
