"""Tables and lines as terminal text, Markdown or CSV. Whatever a cell holds, it stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from vista_cli.terminal import one_line

NUMBER = re.compile(r"[-+$>]?=? ?\$?\d[\d.,/]*[%KMB]?|-")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


type Block = Heading | Table | str


def as_text(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Table):
            lines += ["", *aligned(block), ""]
        elif isinstance(block, Heading):
            lines += ["", title := one_line(block.text), "=" * cell_len(title)]
        else:
            lines.append(one_line(block))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n") + "\n"


def aligned(table: Table) -> list[str]:
    """Laid out by hand, since Rich takes seconds over thousands of rows and cuts cells to fit the terminal."""
    rows = [[one_line(cell) for cell in row] for row in (table.headings, *table.rows)]
    columns = []
    for cells in zip(*rows, strict=True):
        width, numeric = max(map(cell_len, cells)), all(NUMBER.fullmatch(cell) for cell in cells[1:])
        padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        column = [space + cell if numeric else cell + space for cell, space in padded]
        columns.append([column[0], "-" * width, *column[1:]])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def escaped(text: str) -> str:
    """GitHub also links a bare address or @name, and sets what lies between dollar signs as mathematics."""
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)


def as_markdown(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Table):
            rows = [map(escaped, block.headings), ["---"] * len(block.headings), *(map(escaped, r) for r in block.rows)]
            lines += ["", *(f"| {' | '.join(row)} |" for row in rows), ""]
        else:
            lines += ["", f"### {escaped(block.text)}", ""] if isinstance(block, Heading) else [f"- {escaped(block)}"]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n") + "\n"


def as_csv(rows: Sequence[dict[str, object]]) -> str:
    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = one_line(value)
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text  # a spreadsheet would run it

    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in row.items()} for row in rows)
    return buffer.getvalue()


def number(value: object, style: str = ",.2f") -> str:
    """A benchmark's own figures may be of any type."""
    if value is None:
        return "-"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return format(value, ",d" if isinstance(value, int) and style == ",.2f" else style)


def span(interval: tuple[float, float] | None, style: str = ",.2f") -> str:
    return "-" if interval is None else f"{interval[0]:{style}} to {interval[1]:{style}}"
