"""The shape of a network, as configs and stored agents give it."""

from typing import Literal

from pydantic import Field

from icegames.envs.common.validation import Checked


class NetworkSpec(Checked):
    view: str = "moves"
    width: int = Field(64, ge=1, le=2048)
    depth: int = Field(2, ge=1, le=8)


class ValueSpec(Checked):
    kind: Literal["value"]
    width: int = Field(ge=32, le=1024, multiple_of=32)
    depth: int = Field(ge=1, le=8)
    general: bool  # it has no inputs for the squares of one board
    inputs_version: int = Field(1, ge=1)  # of the game's `ValueInputs`
