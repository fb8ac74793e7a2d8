"""Reading and writing the files that users type or store."""

import contextlib
import json
import math
import os
import re
import secrets
import stat
import unicodedata
from collections.abc import Callable, Iterable
from importlib import resources
from pathlib import Path
from typing import Any

import tomli

from icegames.envs.common.errors import IceGamesError, brief, unknown
from icegames.envs.common.text import clean_newlines, decode_text, error_at

StrPath = str | os.PathLike[str]

SIZE_LIMIT = 1024 * 1024
MAX_DEPTH = 64
MAX_DIGITS = 100
_TOO_LARGE = 10**MAX_DIGITS


def describe(what: str, path: StrPath) -> str:
    """How messages name a file. A long path keeps its end, where the name is."""
    name = os.fspath(path)
    return f"{what} {name if len(name) <= 120 else '...' + name[-117:]!r}"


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
        return _checked(lambda: json.loads(text, object_pairs_hook=_without_repeats), what)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        cause = cause if text.strip() else "it is empty"
        raise _syntax_error(what, error, f"bad JSON: {cause}.") from error


def read_toml(path: StrPath, what: str, limit: int = SIZE_LIMIT) -> dict[str, Any]:
    """The settings in a TOML file, with the same limits as JSON."""
    text, source = read_text(path, what, limit), describe(what, path)
    try:
        # tomli is tomllib's upstream. Python's copy takes quadratic time over a long dotted key.
        return dict(_checked(lambda: tomli.loads(text), source))
    except tomli.TOMLDecodeError as error:
        cause = error.msg.replace("Cannot overwrite a value", "this key is set twice")
        raise _syntax_error(source, error, f"bad TOML: {cause[:120]}.") from error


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
    entries = [
        entry
        for entry in sorted(root.glob("*"))
        if not entry.name.startswith((".", "_")) and entry.suffix not in (".md", ".typed")
    ]
    # Beside files, a folder holds a set of them and is listed by itself: "boards/hard_test".
    return {entry.stem: entry for entry in [e for e in entries if e.suffix] or entries}


def _reason(error: Exception) -> str:
    reason = getattr(error, "strerror", None) or str(error)
    return reason[:1].lower() + reason[1:]


def _syntax_error(
    source: str, error: json.JSONDecodeError | tomli.TOMLDecodeError, cause: str
) -> IceGamesError:
    """Pasted text has spaces and quotes that look like the plain ones, so those are named."""
    found = error.doc[error.pos : error.pos + 1]
    if error.doc.startswith("```", error.pos):
        cause += " Delete Markdown's ``` lines."
    elif not found.isascii() and not found.isalpha():
        name = unicodedata.name(found, ascii(found)).lower()
        cause += f" The character here is {name!r}. Type a plain one."
    return error_at(source, error.lineno, error.colno, cause)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise IceGamesError(f"the key {brief(key)} is set twice")
        found[key] = value
    return found


def _checked(parse: Callable[[], Any], source: str) -> Any:
    """What `parse` gives, if it is within the limits. Syntax errors pass through."""
    try:
        value = parse()
        _check_value(value, ())
    except (json.JSONDecodeError, tomli.TOMLDecodeError):
        raise
    except IceGamesError as error:
        raise IceGamesError(f"{source}: {error}.") from None
    except RecursionError:
        raise IceGamesError(f"{source}: nested more than {MAX_DEPTH} deep.") from None
    except ValueError:  # Python's own limit on the digits of an integer
        raise IceGamesError(f"{source}: a number has over {MAX_DIGITS} digits.") from None
    return value


def _check_value(value: object, keys: tuple[object, ...]) -> None:
    fault = None
    if isinstance(value, dict | list):
        if len(keys) >= MAX_DEPTH:
            raise RecursionError
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_value(key, keys)
            _check_value(item, (*keys, key))
    elif isinstance(value, int) and abs(value) >= _TOO_LARGE:
        fault = f"has over {MAX_DIGITS} digits"
    elif isinstance(value, float) and not math.isfinite(value):
        fault = "is not a finite number"
    elif isinstance(value, str) and re.search(r"[\ud800-\udfff]", value):
        fault = "holds half of a Unicode character"
    if fault:
        raise IceGamesError(f"{brief('.'.join(map(str, keys))) if keys else 'it'} {fault}")
