"""The shape of a network, as configs and stored agents give it."""

from pydantic import Field

from icegames.envs.common.validation import Checked


class NetworkSpec(Checked):
    view: str = "moves"
    width: int = Field(64, ge=1, le=2048)
    depth: int = Field(2, ge=1, le=8)
