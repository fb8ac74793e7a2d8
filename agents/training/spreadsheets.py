"""Reading a run's reports from a CSV file that a spreadsheet may have saved again."""

import csv
import io
import math
import re
from collections.abc import Collection

from icegames.envs.common.errors import IceGamesError, brief
from icegames.envs.common.validation import require

_REQUIRED = ("steps", "seconds", "first")  # the columns that every report has
_SEPARATORS = ",;\t|"
_THOUSANDS = {".": r"[,'\u2019\s]", ",": r"[.'\u2019\s]"}  # what groups digits, by decimal mark

_Cells = dict[str, str]  # a line's cells, by the name of their column
_Numbers = dict[str, float]


def parse_reports(text: str, numeric: Collection[str]) -> list[_Numbers]:
    """The reports, in the order of their steps. Titles, notes and totals are left out.

    Args:
        text: The file's contents.
        numeric: The optional columns in which text is an error. Others with text hold notes.
    """
    names, lines = _table(text, numeric)
    require(lines, "it has no reports")
    strict = [name for name in names if name in _REQUIRED or name in numeric]
    cells = [line[name] for line in lines.values() for name in strict]
    has_commas = any(_number(c, ".") is None and _number(c, ",") is not None for c in cells)
    mark = "," if has_commas else "."

    def is_measure(name: str) -> bool:
        return all(_number(line[name], mark) is not None for line in lines.values() if line[name])

    measures = [name for name in names if name in strict or is_measure(name)]
    require(len(set(measures)) == len(measures), "two columns have the same name")
    rows = {at: _numbers(line, measures, mark, at) for at, line in lines.items()}
    if at := _line_of_totals(rows):
        del rows[at]
    for at, row in rows.items():
        require(row["steps"] % 1 == 0, f"line {at} has steps that are not a whole number")
        require(0 <= row["first"] <= 1, f"line {at} has a share of first places outside 0 to 1")
    return sorted(rows.values(), key=lambda row: (row["steps"], row["seconds"]))


def _table(text: str, known: Collection[str]) -> tuple[list[str], dict[int, _Cells]]:
    """The columns' names, and the lines under them that give a number of steps, by line number."""
    above, separator = _find_header(text)
    below = io.StringIO(text.split("\n", above)[-1])
    table = csv.reader(below, delimiter=separator, skipinitialspace=True, strict=True)
    typed = (name.strip().lower() for name in next(table))
    names, lines = [own if (own := n.replace(" ", "_")) in known else n for n in typed], {}
    for cells in table:
        line, at = dict(zip(names, map(str.strip, cells), strict=False)), above + table.line_num
        if re.match(r"\W*\d", line.get("steps", "")):  # not a blank, "Total" or a remark
            require(len(cells) == len(names), f"line {at} has {len(cells)} cells, not {len(names)}")
            lines[at] = line
    return [name for name in names if name], lines


def _find_header(text: str) -> tuple[int, str]:
    """How many lines are above it, such as a title or `sep=;`, and its separator."""
    for above, line in enumerate(text.lower().split("\n")):
        for separator in _SEPARATORS:
            if {name.strip().strip('"').strip() for name in line.split(separator)} >= {*_REQUIRED}:
                return above, separator
    raise IceGamesError("no line names the columns 'steps', 'seconds' and 'first'")


def _numbers(line: _Cells, columns: list[str], mark: str, at: int) -> _Numbers:
    numbers = {}
    for name in columns:
        if (number := _number(line[name], mark)) is not None:
            numbers[name] = number
        elif line[name] or name in _REQUIRED:
            kind = "a number with a decimal comma, as others are" if mark == "," else "a number"
            raise IceGamesError(f"line {at} has {brief(line[name])} for {brief(name)}, not {kind}")
    return numbers


def _number(cell: str, mark: str) -> float | None:
    """Such as `1,024.5`, `1e-3` or `25%`, where `mark` is the decimal mark."""
    cell = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", cell)  # the accountants' negative numbers
    gap = _THOUSANDS[mark]
    whole = rf"[1-9]\d?\d?(?:{gap}\d\d\d)+|\d+|(?=[{mark}]\d)"
    pattern = rf"([-+]?(?:{whole})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?)\s?(%?)"
    if not (found := re.fullmatch(pattern, cell.replace("\N{MINUS SIGN}", "-"))):
        return None
    number = float(re.sub(gap, "", found[1]).replace(",", ".")) / (100 if found[2] else 1)
    return number if math.isfinite(number) else None


def _line_of_totals(rows: dict[int, _Numbers]) -> int | None:
    """The line, if any, that holds the sums or the means of all the others and has no label."""
    if len(rows) < 3:
        return None
    largest, last = max(rows, key=lambda at: rows[at]["steps"]), max(rows)
    # A report in the middle of a straight line is a mean too, but it would not be the last line.
    for at, divisor in (largest, 1), (last, len(rows) - 1):
        others = [row for other, row in rows.items() if other != at]
        # No true report has the sum of the earlier clocks. The margin allows for rounded cells.
        if all(
            math.isclose(
                rows[at][name],
                sum(row.get(name, 0) for row in others) / divisor,
                rel_tol=0.01,
                abs_tol=0.005 * len(rows),
            )
            for name in rows[at].keys() & {*_REQUIRED, "length", "clock"}
        ):
            return at
    return None
