"""Finding a board's grid in text that was typed in an editor or saved from a spreadsheet."""

import re
from collections import Counter

from icegames.envs.common.cells import Cell
from icegames.envs.common.errors import brief

SYMBOLS = frozenset("#.NESW123456789")

_TYPED = SYMBOLS | frozenset("nesw")
_ELLIPSIS = "\u2026"  # what autocorrect makes of three plain squares
_SEPARATORS = ",;\t"
_PADDING = re.compile(r'[\s,;"]')
_WORD = re.compile(r"[^\W\d_]{2,}")
# The ways in which prose uses # and a dot: "# Note #", "Board #2", "v1.2", "maze.txt", "The end."
_PUNCTUATION = re.compile(
    r"^#+\s|^#(?!#)|\s#+$|(?<=\w )#(?=\d)|(?<=\d)\.(?=\d)"
    r"|(?<=\w\w)\.(?=[a-z]{3})|(?<=\w[^\WNESW])\.+(?=\s|$)"
)
_TITLE_HINT = " If this line is a title or a comment, start it with //."

Grid = list[list[Cell]]


def read_grid(lines: list[Cell], source: str) -> Grid:
    """The squares of a file, one clean symbol a cell, without the text above and below them."""
    lines = [line for line in lines if not re.match(r'[\s,;"]*//|"?sep=.\W*$', line.text)]
    drawn = [line for line in lines if _marks(line.text) and set(_marks(line.text)) <= _TYPED]
    separator = _separator(drawn or lines)
    widths = Counter(len(_cells(line, separator)) for line in reversed(drawn))
    width = widths.most_common(1)[0][0] if widths else 0
    titles = {index for index, line in enumerate(lines) if _is_title(line, separator, width)}
    comments = {index for index in titles if lines[index].text.lstrip().startswith("#")}
    rows = [
        index
        for index, line in enumerate(lines)
        if _marks(line.text) and index not in titles
        # A lone # is a black square, unless it pads a comment.
        if not (line.text.strip() == "#" and width > 2 and comments & {index - 1, index + 1})
    ]
    if not rows:
        return []
    first, last = rows[0], rows[-1]
    # A row of empty cells beside the grid may belong to it; `_without_margins` decides.
    while first > 0 and _is_empty_row(lines[first - 1], separator, width):
        first -= 1
    while last + 1 < len(lines) and _is_empty_row(lines[last + 1], separator, width):
        last += 1
    rest = lines[first + 1 : last + 1]
    if rest and _reads_as_word(lines[first], rest):
        word = lines[first].unquoted()
        cause = f"{brief(word.text)} could be a title or a row. If it is a row, use capitals."
        raise word.error(source, cause + _TITLE_HINT)
    return split_rows(lines[first : last + 1], source, _TITLE_HINT)


def split_rows(lines: list[Cell], source: str, hint: str = "") -> Grid:
    """The squares of lines that are all rows. `hint` ends an error on the first of them."""
    if not lines:
        return []
    separator = _separator(lines)
    grid = [_cells(line, separator) for line in lines]
    if separator in _SEPARATORS:
        grid = _without_margins(grid, source)
    if separator == " ":
        _check_gaps(lines, source)
    if any(len(cell.text) > 1 for row in grid for cell in row) and all(len(r) == 1 for r in grid):
        grid = [_characters(row[0]) for row in grid]  # a whole row in each cell of one column
    for row in grid:
        if len(row) == 1 and not row[0].text:
            cause = "a blank line inside the grid. Delete it, or type . for each plain square."
            above = " If a title stands above it, start that with //." if hint else ""
            raise row[0].error(source, cause + above)
        for cell in row:
            if cell.text and cell.text not in _TYPED:
                cause = (
                    f"{brief(cell.text)} is not a square. Use . for plain, # for black, "
                    "N E S W for gray and 1-9 for checkpoints, one to a cell."
                )
                raise cell.error(source, cause + (hint if row is grid[0] else ""))
    check_rectangle(grid, source, hint)
    return [[cell._replace(text=cell.text.upper() or ".") for cell in row] for row in grid]


def check_rectangle(grid: Grid, source: str, hint: str = "") -> None:
    """Blame the first row that is not as long as most are."""
    if not grid:
        return
    width = Counter(map(len, grid)).most_common(1)[0][0]
    model = next(row for row in grid if len(row) == width)
    for row in grid:
        if len(row) != width:
            place = row[width] if len(row) > width else row[-1].part(len(row[-1].text))
            cause = (
                f"the board is ragged: this row has {len(row)} squares, "
                f"and line {model[0].line} has {width}."
            )
            raise place.error(source, cause + (hint if row is grid[0] else ""))


def _marks(text: str) -> str:
    return _PADDING.sub("", text).replace(_ELLIPSIS, "...")


def _separator(lines: list[Cell]) -> str:
    """What stands between the cells of most lines; a newline if they are not separated."""
    texts = [line.text for line in lines if line.text.strip()]
    for separator in ",;":
        if 2 * sum(separator in text for text in texts) > len(texts):
            return separator
    # Tabs also indent, so they separate only between marks, or where each row has one mark.
    tabbed = [text for text in texts if "\t" in text]
    if 2 * len(tabbed) > len(texts) and (
        any("\t" in text.strip() for text in tabbed) or all(len(_marks(t)) == 1 for t in tabbed)
    ):
        return "\t"
    if 2 * sum(len(text.strip().strip('"').split()) > 1 for text in texts) > len(texts):
        return " "
    return "\n"


def _characters(row: Cell) -> list[Cell]:
    cells = []
    for cell in row.find_all(r"(?s)."):
        cells += [cell._replace(text=".")] * 3 if cell.text == _ELLIPSIS else [cell]
    return cells or [row]


def _cells(line: Cell, separator: str) -> list[Cell]:
    if separator in _SEPARATORS:
        return line.split(separator)
    if separator == " ":
        return [cell.unquoted() for cell in line.unquoted().find_all(r"\S+")] or [line.part(0, 0)]
    return _characters(line.unquoted())


def _is_empty_row(line: Cell, separator: str, width: int) -> bool:
    if _marks(line.text) or not line.text.strip(" "):
        return False
    if separator not in _SEPARATORS:
        return line.text.count(",") == width  # commas typed for dots
    return line.text.count(separator) + 1 >= max(width, 2)


def _without_margins(grid: Grid, source: str) -> Grid:
    """Drop empty rows and columns around a grid, unless they could be plain squares."""
    filled = [(r, c) for r, row in enumerate(grid) for c, cell in enumerate(row) if cell.text]
    if not filled:
        return []
    top, bottom = filled[0][0], filled[-1][0] + 1
    left, right = min(c for _, c in filled), max(c for _, c in filled) + 1
    inner = [row[left:right] or [row[-1].part(0, 0)] for row in grid[top:bottom]]
    texts = [cell.text for row in inner for cell in row]
    if all(texts) and any("." in text or len(text) > 1 for text in texts):
        return inner  # plain squares are typed here, so an empty cell outside is not one
    if len(set(map(len, grid))) > 1 or not set(texts) <= _TYPED | {""}:
        return grid  # a ragged row or a bad square is the plainer fault to report
    for is_empty, cell, edge in (
        (top > 0, grid[0][0], "row"),
        (bottom < len(grid), grid[-1][0], "row"),
        (left > 0, grid[0][0], "column"),
        (right < len(grid[0]), grid[0][-1], "column"),
    ):
        if is_empty:
            raise cell.error(
                source,
                f"this empty {edge} could be plain squares or a margin. "
                f"Type . in one of its cells, or delete the {edge}.",
            )
    return grid


def _check_gaps(lines: list[Cell], source: str) -> None:
    """In a grid with no dots, a wide gap may stand for plain squares."""
    if any("." in line.text for line in lines):
        return
    for line in lines:
        for gap in line.stripped().find_all(r"\s{2,}"):
            raise gap.error(source, "these spaces could be plain squares. Type . for each one.")


def _reads_as_word(first: Cell, rest: list[Cell]) -> bool:
    """Whether a first row such as "News" is spelled unlike the rows below it."""
    word = first.unquoted().text.lstrip("#")
    if not re.fullmatch(r"[NESWnesw]{3,}[1-9]*", word) or word.isupper():
        return False
    return not word.islower() or any(re.search("[NESW]", line.text) for line in rest)


def _is_title(line: Cell, separator: str, width: int) -> bool:
    """Whether a line is plainly prose. Whatever might be a mistyped row is kept as a row."""
    text = line.text.replace(_ELLIPSIS, "...").strip().strip(' \t,;"')
    pieces = re.findall(r'[^\s,;"]+', text)
    if not pieces or _starts_like_row(pieces, width) or _fills_cells(line, separator, width):
        return False
    marks = "".join(pieces)
    words = _WORD.findall(text)
    foreign = [letter for word in words for letter in word if letter not in _TYPED]
    wordy = [piece for piece in pieces if not set("".join(_WORD.findall(piece))) <= _TYPED]
    if len(wordy) > 1 and len(set(foreign)) > 2:
        return True
    if set(_PUNCTUATION.sub("", text)) & set(".#"):
        return False
    if re.search(r"\d{4}-\d\d-\d\d|\d/\d\d?/\d\d", text):
        return True  # a date
    is_capitalised = any(word.istitle() for word in words)
    if abs(len(marks) - width) <= max(1, width // 4):
        return len(set(foreign)) > 2 or (is_capitalised and len(foreign) > 1)
    is_comment = re.match(r"#+\s", text) is not None
    is_underline = not any(mark.isalnum() or mark == "#" for mark in marks)
    is_text = len(set(marks)) > 1 and not set(marks) <= _TYPED
    return is_comment or is_capitalised or is_underline or is_text


def _starts_like_row(pieces: list[str], width: int) -> bool:
    """Whether a line opens with squares, though a remark may follow them."""
    if all(len(piece) == 1 for piece in pieces) or set(pieces[:3]) <= _TYPED:
        return True
    first = pieces[0]
    if set(first) == {"#"}:
        return len(first) >= max(width - 1, 2)
    drawn = sum(mark in ".#" for mark in _PUNCTUATION.sub("", first))
    return 4 * drawn >= len(first) or (len(first) == width > 1 and set(first) <= SYMBOLS)


def _fills_cells(line: Cell, separator: str, width: int) -> bool:
    """Whether a line has a row's cells. A sheet's title is text that stands alone at the left."""
    if separator not in _SEPARATORS:
        return False
    texts = [cell.text for cell in line.split(separator)]
    has_square = any(text in _TYPED and not text.isdigit() for text in texts)
    return len(texts) >= width - 1 and (has_square or all(len(text) < 2 for text in texts[:2]))
