"""An amount of actions, calls or dollars for each episode, as `--at` gives it."""

import math
import re
from dataclasses import dataclass
from typing import Literal, cast

from vista_cli.errors import UserError
from vista_cli.stops import FinalEnd
from vista_cli.terminal import count

type Measure = Literal["actions", "calls", "usd"]

ENDS: dict[Measure, FinalEnd] = {"actions": "action_limit", "calls": "stopped", "usd": "cost_limit"}
WRITTEN = re.compile(r"\s*(actions|calls|usd)\s*=\s*\$?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d.]+(?:e\d+)?)\s*")


@dataclass(frozen=True, slots=True)
class Allowance:
    measure: Measure
    amount: float

    @property
    def end(self) -> FinalEnd:
        return ENDS[self.measure]

    def __str__(self) -> str:
        if self.measure == "usd":
            return f"${self.amount:,.2f}" if round(self.amount, 2) == self.amount else f"${self.amount:g}"
        return count(int(self.amount), self.measure.removesuffix("s"))

    def as_json(self) -> dict[str, float]:
        return {self.measure: self.amount}


def read_allowance(text: str) -> Allowance:
    advice = UserError(f"--at: write actions=500, calls=100 or usd=2.50, with an amount above 0, and not {text[:40]}.")
    if not (found := WRITTEN.fullmatch(text.lower())):
        raise advice
    try:
        measure, amount = cast(Measure, found[1]), float(found[2].replace(",", ""))
    except ValueError:
        raise advice from None
    if not 0 < amount < math.inf or not (measure == "usd" or amount.is_integer()):
        raise advice
    return Allowance(measure, amount if measure == "usd" else int(amount))
