"""Turning the bytes of a user's file into clean text."""

import re

from icegames.envs.common.errors import IceGamesError

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f]")


def error_at(source: str, line: int, column: int, cause: str) -> IceGamesError:
    """The error for one place in a file. Lines and columns count from 1, as editors do."""
    return IceGamesError(f"{source}, line {line}, column {column}: {cause}")


def clean_newlines(text: str) -> str:
    """Drop a byte order mark and end every line with LF."""
    # CR CR LF is what Python's csv module writes on Windows unless told otherwise.
    return re.sub(r"\r\r\n|\r\n?", "\n", text.lstrip("\ufeff"))


def decode_text(data: bytes, source: str) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 as text with LF line ends; anything else raises."""
    from charset_normalizer import from_bytes  # not needed until a file is read

    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise IceGamesError(
            f"Cannot read {source}: it is a workbook, a document or an archive. "
            "Save it as plain text or CSV."
        )
    # The library ranks encodings by how much the result looks like prose, which boards do not.
    # So UTF-16 with no mark needs its zero bytes, and Windows-1252 never wins over UTF-8.
    unmarked = ["utf_16_le", "utf_16_be"] if 4 * data.count(0) > len(data) else ["utf_8", "cp1252"]
    fits = from_bytes(data, cp_isolation=["utf_16", "utf_32", *unmarked], threshold=100)
    if not fits:
        raise IceGamesError(f"Cannot read {source}: it is not text. Save the file as UTF-8.")
    text = clean_newlines(str(min(fits, key=lambda fit: fit.encoding == "cp1252")))
    text = text.removesuffix("\x1a")  # the end-of-file mark of old Windows tools
    if control := _CONTROL.search(text):
        at, cause = control.start(), f"{control[0]!r} is not text. Save the file as plain UTF-8."
        raise error_at(source, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at), cause)
    return text
