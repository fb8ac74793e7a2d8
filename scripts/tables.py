"""Tables as Markdown or LaTeX, in which users' names stay text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from icegames.envs.render.scene import printable

SUFFIXES = (".md", ".tex")
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "…": r"\dots{}"},
    # After the `\\` that ends a row, LaTeX would take these for its arguments.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}


class TextTable(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def tables_as(suffix: str, tables: Sequence[TextTable]) -> str:
    """A file's text. `suffix` is one of `SUFFIXES`."""
    return "\n".join(map(_markdown if suffix == ".md" else _latex, tables))


def _markdown(table: TextTable) -> str:
    def text(cell: str) -> str:
        # An underscore within a word and brackets round an interval mean nothing to Markdown.
        special = r"[\\`*|<>&~$#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])"
        return re.sub(special, r"\\\g<0>", printable(cell))

    rows = [[*map(text, table.headings)], ["---"] * len(table.headings)]
    rows += [[*map(text, row)] for row in table.rows]
    return f"{text(table.title)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _latex(table: TextTable) -> str:
    def line(cells: Sequence[str]) -> str:
        return (
            " & ".join(printable(cell).translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"
        )

    lines = [f"% {printable(table.title)}", rf"\begin{{tabular}}{{{'l' * len(table.headings)}}}"]
    lines += [r"\hline", line(table.headings), r"\hline", *map(line, table.rows), r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
