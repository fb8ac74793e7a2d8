"""Checking what users type (options, positions, configs) and saying briefly what is wrong."""

import operator
import os
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from icegames.envs.common.errors import IceGamesError, brief, unknown

_MAX_DEPTH = 8


class Checked(BaseModel):
    """A model that converts nothing silently and takes no unknown keys."""

    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )


Pair = Annotated[list[Annotated[int, Field(ge=-999, le=999)]], Field(min_length=2, max_length=2)]


class PositionModel(Checked):
    """What the positions of all games share. They may carry keys that we do not read."""

    model_config = ConfigDict(extra="ignore")

    player: int = Field(ge=0)

    def check_seats(self, players: int, *lists: str) -> None:
        for name in lists:
            count = len(getattr(self, name))
            require_possible(
                count == players, f"{name!r} has {count} entries for {players} players"
            )
        require_possible(self.player < players, f"its player is not one of the {players} seats")


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: object, what: str) -> Model:
    """Build `model` from `data`; `what` names one of its keys in errors ("option")."""
    if not isinstance(data, Mapping):
        raise IceGamesError(f"Expected a dict that holds each {what}; got {brief(data)}.")
    try:
        return model.model_validate(_plain(data, _MAX_DEPTH))
    except ValidationError as error:
        raise _first_problem(model, error, what) from None


def require(condition: object, message: str) -> None:
    """For checks that run once. On each step use `if` and `raise`, which build no message."""
    if not condition:
        raise IceGamesError(message)


def require_possible(condition: object, problem: str) -> None:
    if not condition:
        raise IceGamesError(f"This position is impossible: {problem}.")


def one_of(kind: str, value: object, names: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in names:
        raise unknown(kind, value, names)
    return value


def whole_number(value: Any) -> int | None:
    """An int, a NumPy integer or a 0-d integer array as an int; None for anything else."""
    try:
        return None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        return None


def positive(name: str, value: Any, most: int) -> int:
    number = whole_number(value)
    if number is None or not 1 <= number <= most:
        raise IceGamesError(f"{name} must be a whole number from 1 to {most}; got {brief(value)}.")
    return number


def is_pair(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(type(n) is int for n in value)


def _plain(value: Any, depth: int) -> Any:
    """NumPy values, tuples and paths as the JSON types that they stand for."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if depth and isinstance(value, Mapping):
        return {key: _plain(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple):
        return [_plain(item, depth - 1) for item in value]
    return value


def _first_problem(model: type[BaseModel], error: ValidationError, what: str) -> IceGamesError:
    # A misspelt key also causes a "missing" error, and is the more useful of the two.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, IceGamesError):
        return cause
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        for key in problem["loc"][:-1]:
            inner = model.model_fields[key].annotation if key in model.model_fields else None
            model = inner if isinstance(inner, type) and issubclass(inner, BaseModel) else model
        return unknown(what, problem["loc"][-1], model.model_fields)
    if problem["type"] == "missing":
        return IceGamesError(f"The {what} {place!r} is missing.")
    reason = problem["msg"].replace("Input should", "it should", 1)
    return IceGamesError(f"Bad {what} {brief(place)} = {brief(problem['input'])}: {reason}.")
