"""The words and pictures in which a result tells what a call's actions did."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from vista_cli.data import Json
from vista_cli.environments.frame import Frame
from vista_cli.results.events import Step


@dataclass(frozen=True, slots=True)
class Account:
    lines: list[str] = field(default_factory=list)
    sheet: tuple[str, Frame] | None = None  # frames from before the present one, with a caption
    status: Json = field(default_factory=dict)  # added to the status line


class Teller(Protocol):
    def account(self, steps: Sequence[Step]) -> Account:
        """Of the latest call. Asking twice gives the same answer."""
