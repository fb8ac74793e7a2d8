"""Reading and writing the files that users type or store."""

import codecs
import contextlib
import json
import math
import os
import re
import secrets
import stat
import tomllib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from icegames.envs.common.errors import IceGamesError, brief, unknown

StrPath = str | os.PathLike[str]

SIZE_LIMIT = 1024 * 1024
MAX_DEPTH = 64
MAX_DIGITS = 100

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # starts with UTF-16's mark, so it goes first
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f]")
_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+"?)(?P<colon>\s*:)?|[][{}]|[-+.\w]+')
_JSON_NUMBER = re.compile(r"-?(?:NaN|Infinity|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
# tomllib's time and memory grow with the square of a dotted key's length.
_TOML_KEY = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_TOML_KEY = re.compile(rf"(?m)(?:^|(?<=[\[{{,]))(?:{_TOML_KEY}\.){{{MAX_DEPTH}}}")


def error_at(source: str, line: int, column: int, cause: str) -> IceGamesError:
    """The error for one place in a file. Lines and columns count from 1, as editors do."""
    return IceGamesError(f"{source}, line {line}, column {column}: {cause}")


def describe(what: str, path: StrPath) -> str:
    """How messages name a file. A long path keeps its end, where the name is."""
    name = os.fspath(path)
    return f"{what} {name if len(name) <= 120 else '...' + name[-117:]!r}"


def clean_newlines(text: str) -> str:
    """Drop a byte order mark and end every line with LF."""
    # CR CR LF is what Python's csv module writes on Windows unless told otherwise.
    return re.sub(r"\r\r\n|\r\n?", "\n", text.lstrip("\ufeff"))


def read_text(path: StrPath, what: str, limit: int = SIZE_LIMIT) -> str:
    """A file's text with LF line ends, whichever common encoding it was saved in.

    `what` names the kind of file in messages, and `limit` is the most bytes that it may hold.
    """
    source = describe(what, path)
    try:
        file = Path(path)
        # Checked before opening, since opening a pipe waits for a writer.
        status = file.stat()
        data = b""
        if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
            with file.open("rb") as stream:
                data = stream.read(status.st_size)  # `read` allocates all that it is asked for
    except (OSError, ValueError) as error:
        raise IceGamesError(f"Cannot read {source}: {_reason(error)}.") from error
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise IceGamesError(f"Cannot read {source}: it is {kind}. Name an ordinary file.")
    if status.st_size > limit:
        raise IceGamesError(f"Cannot read {source}: it is larger than the limit, {limit:,} bytes.")
    return decode_text(data, source)


def read_json(path: StrPath, what: str, limit: int = SIZE_LIMIT) -> Any:
    """The value in a JSON file, checked as `parse_json` does."""
    return parse_json(read_text(path, what, limit), describe(what, path))


def parse_json(text: str, what: str) -> Any:
    """Parse JSON, refusing repeated keys, numbers that are not finite, and absurd sizes."""
    text = clean_newlines(text)
    try:
        _check_json_tokens(text)
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        if not text.strip():
            cause = "it is empty"
        raise error_at(what, error.lineno, error.colno, f"bad JSON: {cause}.") from error


def read_toml(path: StrPath, what: str) -> dict[str, Any]:
    """The table in a TOML file, with the same limits as JSON."""
    text, source = read_text(path, what), describe(what, path)
    if deep := _DEEP_TOML_KEY.search(text):
        cause = f"this key is nested more than {MAX_DEPTH} deep."
        raise error_at(source, *_place(text, deep.start()), cause)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        numbers = [int(number) for number in re.findall(r"\d+", place)]
        line, column = numbers or _place(text, len(text.rstrip("\n")))
        if cause == "Cannot overwrite a value":
            cause = "this key is set twice"
        raise error_at(source, line, column, f"bad TOML: {cause[:120]}.") from error
    except RecursionError:
        raise IceGamesError(f"{source}: nested more than {MAX_DEPTH} deep.") from None
    except ValueError as error:  # Python's own limit on the digits of an integer
        raise IceGamesError(f"{source}: a number has over {MAX_DIGITS} digits.") from error
    _check_toml_value(table, (), source)
    return table


def write_atomically(path: StrPath, data: bytes | str) -> None:
    """Replace a file in one step, making its folder if need be. A failure leaves the old file."""
    try:
        content = data.encode() if isinstance(data, str) else data
        # Resolved, so that a link keeps pointing at the file instead of being replaced.
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise OSError("it is not an ordinary file")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as stream:
                with contextlib.suppress(OSError):
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise IceGamesError(f"Cannot write {describe('file', path)}: {_reason(error)}.") from error


def shipped_names(folder: str) -> list[str]:
    """The names, without suffixes, of what ships in a folder of `icegames.configs`."""
    return sorted(_shipped(folder))


def shipped_path(folder: str, name: str) -> Path:
    """Where a shipped file or folder is. `name` has no suffix."""
    entries = _shipped(folder)
    if name not in entries:
        raise unknown(f"name among the shipped {folder}", name, sorted(entries))
    return entries[name]


def locate(spec: StrPath, folder: str, what: str, also_known: Iterable[str] = ()) -> Path:
    """The file meant by a shipped name or a path. A name wins, so it means the same anywhere."""
    if not isinstance(spec, str):
        return Path(spec)
    entries = _shipped(folder)
    if spec in entries:
        return entries[spec]
    if "\n" in spec:
        raise IceGamesError(
            f"The {what} {brief(spec)} has several lines. Give a name, a path or a list of lines."
        )
    if not re.search(r"[./\\]", spec) and not os.path.lexists(spec):
        raise unknown(what, spec, sorted([*entries, *also_known]))
    return Path(os.path.expanduser(spec) if spec.startswith("~/") else spec)  # noqa: PTH111


def check_format(data: object, name: str, version: int, source: StrPath) -> None:
    """Refuse stored data unless it is the format `name`, at `version` or an earlier one."""
    if not isinstance(data, dict) or "format" not in data:
        raise IceGamesError(f'{source} is not in the {name!r} format: it has no "format" key.')
    if data["format"] != name:
        raise IceGamesError(f"{source} is in the {brief(data['format'])} format, not {name!r}.")
    found = data.get("version")
    if type(found) is not int or found < 1:
        raise IceGamesError(
            f'{source} is damaged: "version" must be a whole number from 1, not {brief(found)}.'
        )
    if found > version:
        raise IceGamesError(
            f"{source} has version {brief(found)} of the {name!r} format, and this icegames reads "
            f"up to version {version}. Upgrade icegames to use it."
        )


def _shipped(folder: str) -> dict[str, Path]:
    root = Path(str(resources.files("icegames.configs"))) / folder
    return {
        entry.stem: entry
        for entry in sorted(root.glob("*"))
        if not entry.name.startswith((".", "_")) and entry.suffix not in (".md", ".typed")
    }


def _reason(error: Exception) -> str:
    reason = getattr(error, "strerror", None) or str(error)
    return reason[:1].lower() + reason[1:]


def _place(text: str, index: int) -> tuple[int, int]:
    return text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)


def _encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # Our files are mostly ASCII, which UTF-16 pads with a zero byte on one side.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if abs(even - odd) * 4 > len(data):
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "windows-1252"
    return "utf-8"


def decode_text(data: bytes, source: str) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise IceGamesError(
            f"Cannot read {source}: it is a workbook, a document or an archive. "
            "Save it as plain text or CSV."
        )
    encoding = _encoding(data)
    try:
        text = clean_newlines(data.decode(encoding))
    except UnicodeDecodeError as error:
        read = clean_newlines(data[: error.start].decode(encoding))
        cause = f"this is not {encoding} text. Save the file as UTF-8."
        raise error_at(source, *_place(read, len(read)), cause) from error
    text = text.removesuffix("\x1a")  # the end-of-file mark of old Windows tools
    if control := _CONTROL.search(text):
        cause = f"{control[0]!r} is not text. Save the file as plain UTF-8 text."
        raise error_at(source, *_place(text, control.start()), cause)
    return text


def _check_json_tokens(text: str) -> None:
    """Find what `json` would let through, or would report without a place."""
    open_keys: list[set[str]] = []
    for match in _JSON_TOKEN.finditer(text):
        token, fault = match[0], None
        if token in ("{", "["):
            open_keys.append(set())
            if len(open_keys) > MAX_DEPTH:
                fault = f"nested more than {MAX_DEPTH} deep"
        elif token in ("}", "]"):
            del open_keys[-1:]
        elif match["string"]:
            try:
                string = json.loads(match["string"])
            except json.JSONDecodeError:
                return  # the full parse stops here or sooner, and says why
            if re.search(r"[\ud800-\udfff]", string):
                fault = "this string holds half of a Unicode character"
            elif match["colon"] and open_keys:
                if string in open_keys[-1]:
                    fault = f"the key {brief(string)} is set twice"
                open_keys[-1].add(string)
        elif number := _JSON_NUMBER.match(token):
            if len(number[0]) > MAX_DIGITS:
                fault = f"a number has over {MAX_DIGITS} digits"
            elif not math.isfinite(float(number[0])):
                fault = f"{number[0]} is not a finite number"
        if fault:
            raise json.JSONDecodeError(fault, text, match.start())


def _check_toml_value(value: object, keys: tuple[str, ...], source: str) -> None:
    fault = None
    if len(keys) > MAX_DEPTH:
        fault = f"is nested more than {MAX_DEPTH} deep"
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_toml_value(item, (*keys, str(key)), source)
    elif isinstance(value, float) and not math.isfinite(value):
        fault = "is not a finite number"
    elif isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        fault = f"has over {MAX_DIGITS} digits"
    if fault:
        raise IceGamesError(f"{source}: {brief('.'.join(keys))} {fault}.")
