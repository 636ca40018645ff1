"""Tables and lines as LaTeX, to `\\input` into a paper. It needs no package, and whatever a cell holds stays text."""

import re
from collections.abc import Iterator, Sequence

from vista_cli.report.formats.blocks import Block, Heading, Table
from vista_cli.terminal import one_line

ROWS_ON_A_PAGE = 36
RULES = [rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")]  # booktabs' if loaded
SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\, these would be its arguments
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": "'",
    "\N{REPLACEMENT CHARACTER}": "?",
}


def escaped(text: str) -> str:
    text = "".join(SPECIAL.get(character, character) for character in one_line(text))
    text = re.sub(r"^\\textgreater\{\}= (?=\d)", r"$\\geq$~", text)
    text = re.sub(r"(?<!\S)-(?=\d)", "$-$", text)
    return re.sub("-(?=-)", "-{}", text)  # or an option's two hyphens become a dash


def as_latex(blocks: Sequence[Block]) -> str:
    pieces = ["\n".join(RULES)]
    for block in blocks:
        if isinstance(block, Table):
            for part in block.fitted():
                pieces += tabulars(part)
        elif isinstance(block, Heading):
            pieces.append(rf"\medskip\noindent\textbf{{{escaped(block.text)}}}")
        else:
            pieces.append(rf"\noindent{{\footnotesize {escaped(block)}\par}}")
    return "\n\n".join(pieces) + "\n"


def tabulars(table: Table) -> Iterator[str]:
    """A tabular cannot break across pages, so a long table becomes several."""
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    head = [line([column.heading for column in table.columns])]
    if any(column.group for column in table.columns):
        spans = [rf"\multicolumn{{{len(columns)}}}{{c}}{{{escaped(name)}}}" for name, columns in table.groups]
        head.insert(0, " & ".join(spans) + r" \\")
    rows = table.rows
    for first in range(0, len(rows), ROWS_ON_A_PAGE):
        body = [line(row) for row in rows[first : first + ROWS_ON_A_PAGE]]
        opening = [
            r"\begin{center}\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
        ]
        yield "\n".join([*opening, *head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{center}"])


def line(cells: Sequence[str]) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"
