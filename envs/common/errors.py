"""Errors that users can mend, and the wording they share."""

import difflib
import importlib
import importlib.util
from collections.abc import Iterable
from types import ModuleType


class IceGamesError(ValueError):
    """Bad input. The message names the cause and the fix; commands show it without a traceback."""


class IllegalActionError(IceGamesError):
    """An action that is outside the action space or against the rules."""

    def __init__(self, message: str, game: int | None = None) -> None:
        super().__init__(message)
        self.game = game  # its index, where many games were moved at once


class MissingExtraError(IceGamesError, ImportError):
    """An optional dependency is not installed."""


def brief(value: object, limit: int = 60) -> str:
    """Quote a user's value without letting it flood the message."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # too many digits, or nested too deeply
        text = f"a huge {type(value).__name__}"
    return text if len(text) <= limit else text[: limit - 3] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> IceGamesError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(known)
    nearest = difflib.get_close_matches(brief(name, 100).strip("'").lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return IceGamesError(f"Unknown {kind} {brief(name)}.{hint} Choose from: {', '.join(choices)}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(needs_extra(module, extra)) from error


def needs_extra(module: str, extra: str, who: str = "This") -> str:
    """Says how to install an extra, in a way that adds no torch to the light install."""
    folder = "." if is_installed("torch") else "./without-torch"
    return (
        f"{who} needs {module}, which comes with the {extra!r} extra. "
        f'In a clone of icegames, run: pip install "{folder}[{extra}]"'
    )


def is_installed(*modules: str) -> bool:
    return all(map(importlib.util.find_spec, modules))


def require_torch(who: str) -> None:
    """Call this before importing what the light install leaves out. `who` is what needs it."""
    if not is_installed("torch", "stable_baselines3", "sb3_contrib"):
        raise MissingExtraError(
            f"{who} needs torch and Stable-Baselines3. "
            'Run: pip install torch "stable-baselines3~=2.9.2" "sb3-contrib~=2.9.2"'
        )
