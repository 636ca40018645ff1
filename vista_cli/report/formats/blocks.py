"""What a report is made of, before it is given a format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len

from vista_cli.results.totals import Basis
from vista_cli.terminal import one_line

EQUIVALENT = "* What the calls would cost at API prices. A subscription paid for them."
LOOKED_AT = {"present": "the present frame", "animation": "the turn's animation", "earlier": "earlier turns"}
WIDTH = 80
GAP = 2
NUMBER = re.compile(r"[-+$>]?=? ?\$?\d[\d.,/]*[%KMB*]?|-|unknown")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    group: str = ""  # a heading above this one, which neighbours may share
    spare: int = 0  # in a table that is too wide, the highest goes first; 0 always stays

    @property
    def numeric(self) -> bool:
        return all(NUMBER.fullmatch(cell) for cell in self.cells)

    @property
    def width(self) -> int:
        return max(cell_len(one_line(text)) for text in (self.heading, *self.cells))


@dataclass(frozen=True)
class Table:
    """The first column names the rows."""

    columns: Sequence[Column]

    @classmethod
    def of(cls, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> "Table":
        return cls([Column(heading, [row[index] for row in rows]) for index, heading in enumerate(headings)])

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def groups(self) -> list[tuple[str, list[Column]]]:
        """Neighbours that share a heading. A column with none stands alone."""
        groups: list[tuple[str, list[Column]]] = []
        for column in self.columns:
            if column.group and groups and groups[-1][0] == column.group:
                groups[-1][1].append(column)
            else:
                groups.append((column.group, [column]))
        return groups

    @property
    def width(self) -> int:
        return sum(group_width(name, columns) + GAP for name, columns in self.groups) - GAP

    def fitted(self) -> list["Table"]:
        """Within the width of a terminal or a page: without spare columns if need be, and then in several parts."""
        table = self
        while table.width > WIDTH and (most := max(column.spare for column in table.columns)):
            table = replace(table, columns=[column for column in table.columns if column.spare != most])
        names = table.columns[0]
        parts = [Table([names])]
        for _, columns in table.groups[1:]:
            wider = Table([*parts[-1].columns, *columns])
            if wider.width > WIDTH and len(parts[-1].columns) > 1:
                parts.append(Table([names, *columns]))
            else:
                parts[-1] = wider
        return parts


type Block = Heading | Table | str


def group_width(name: str, columns: Sequence[Column]) -> int:
    return max(cell_len(one_line(name)), sum(column.width + GAP for column in columns) - GAP)


def number(value: object, style: str = ",.2f") -> str:
    """A benchmark's own figures may be of any type."""
    if value is None:
        return "-"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return format(value, ",d" if isinstance(value, int) and style == ",.2f" else style)


def allowance_text(at: dict[str, float] | None) -> str:
    """As `--at` takes it, or nothing."""
    return "".join(f"{measure}={amount}" for measure, amount in (at or {}).items())


def with_allowance(heading: str, at: dict[str, float] | None) -> Heading:
    return Heading(f"{heading}, at {allowance_text(at)}" if at else heading)


def span(interval: tuple[float, float] | None, style: str = ",.2f") -> str:
    return "-" if interval is None else f"{interval[0]:{style}} to {interval[1]:{style}}"


def dollars(usd: float | None, basis: Basis, style: str = ",.2f") -> str:
    """Without the sign."""
    if basis == "unknown":
        return "unknown"
    return "-" if usd is None else format(usd, style) + ("*" if basis == "api_equivalent" else "")
