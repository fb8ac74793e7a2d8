"""The ways in which editors and spreadsheets save a table of cells."""

import codecs


def joined(table, separator="", start="", end="\n"):
    return "".join(start + separator.join(row) + end for row in table)


def with_empty_cells(table):
    return [["" if cell == "." else cell for cell in row] for row in table]


def quoted(table):
    return [[f'"{cell}"' for cell in row] for row in table]


def with_margins(table):
    blank = [""] * (len(table[0]) + 2)
    return [blank, *(["", *row, ""] for row in table), blank]


def full_width(text):
    return "".join({" ": "\u3000", "\n": "\n"}.get(c) or chr(ord(c) + 0xFEE0) for c in text)


def titled(table, title="My second try"):
    width = len(table[0])
    return [[title] + [""] * (width - 1), [""] * width, *table]


# Each takes the rows of cells and what stands between cells in a clean file.
LAYOUTS = {
    "clean": joined,
    "no last newline": lambda table, gap: joined(table, gap).rstrip("\n"),
    "crlf": lambda table, gap: joined(table, gap, end="\r\n"),
    "cr": lambda table, gap: joined(table, gap, end="\r"),
    "doubled cr": lambda table, gap: joined(table, ",", end="\r\r\n"),
    "lower case": lambda table, gap: joined(table, gap).lower(),
    "indented": lambda table, gap: joined(table, gap, start="    "),
    "indented by a tab": lambda table, gap: joined(table, gap, start="\t"),
    "trailing spaces": lambda table, gap: joined(table, gap, end="  \n"),
    "trailing tab": lambda table, gap: joined(table, gap, end="\t\n"),
    "blank lines around": lambda table, gap: "\n  \n" + joined(table, gap) + "\n\n \n",
    "title": lambda table, gap: "Café board \u2013 draft 2\n\n" + joined(table, gap),
    "hash comment": lambda table, gap: "# my first try\n" + joined(table, gap),
    "slash comment": lambda table, gap: "// N..S\n" + joined(table, gap),
    "note below": lambda table, gap: joined(table, gap) + "\nDrawn by Kim, in March.\n",
    "markdown fence": lambda table, gap: f"```text\n{joined(table, gap)}```\n",
    "markdown fence round a sheet": lambda table, gap: f"```csv\n{joined(table, ',')}```",
    "full-width characters": lambda table, gap: full_width(joined(table, gap)),
    "spaces": lambda table, gap: joined(table, " "),
    "no-break spaces": lambda table, gap: joined(table, "\xa0"),
    "tabs": lambda table, gap: joined(table, "\t"),
    "commas": lambda table, gap: joined(table, ","),
    "commas and spaces": lambda table, gap: joined(table, ", "),
    "semicolons": lambda table, gap: joined(table, ";"),
    "quoted cells": lambda table, gap: joined(quoted(table), ","),
    "separator line": lambda table, gap: "sep=;\n" + joined(table, ";"),
    "sheet with a title": lambda table, gap: joined(titled(table), ","),
    "sheet with margins": lambda table, gap: joined(with_margins(table), ";"),
}

ENCODINGS = {
    "utf-8": lambda text: text.encode(),
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16-le with a mark": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16-be with a mark": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("windows-1252"),
}
