"""Tables and lines as terminal text, Markdown or CSV. Whatever a cell holds, it stays text."""

import csv
import io
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from vista_cli.report.formats.blocks import GAP, WIDTH, Block, Column, Heading, Table, group_width
from vista_cli.terminal import one_line


def as_text(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Table):
            for part in block.fitted():
                lines += ["", *aligned(part), ""]
        elif isinstance(block, Heading):
            title = one_line(block.text)
            lines += ["", *wrapped(title), "=" * min(cell_len(title), WIDTH)]
        else:
            lines += wrapped(one_line(block))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n") + "\n"


def wrapped(text: str) -> list[str]:
    """Only on a terminal: in a file or a pipe, a sentence stays on one line, where grep finds it."""
    if not sys.stdout.isatty():
        return [text]
    width = max(shutil.get_terminal_size().columns, 20)
    return textwrap.wrap(text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def aligned(table: Table) -> list[str]:
    """Laid out by hand, since Rich takes seconds over thousands of rows and cuts cells to fit the terminal."""
    gap = " " * GAP
    strips = []
    for name, columns in table.groups:
        lines = [gap.join(cells) for cells in zip(*map(column_lines, columns), strict=True)]
        width = group_width(name, columns)
        strips.append([padded(one_line(name), width), *(padded(line, width, right=True) for line in lines)])
    lines = [gap.join(row).rstrip() for row in zip(*strips, strict=True)]
    return lines if lines[0] else lines[1:]


def column_lines(column: Column) -> list[str]:
    width, numeric = column.width, column.numeric
    return [padded(one_line(text), width, numeric) for text in (column.heading, "-" * width, *column.cells)]


def padded(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def escaped(text: str) -> str:
    """GitHub also links a bare address or @name, and sets what lies between dollar signs as mathematics."""
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)


def as_markdown(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Table):
            headings = [escaped(f"{column.group} {column.heading}") for column in block.columns]
            rows = [headings, ["---"] * len(headings), *(map(escaped, row) for row in block.rows)]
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
