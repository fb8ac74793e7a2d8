"""What the trainer asks of a learning algorithm."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from icegames.agents.networks.stored import Architecture
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.training.curves import Row
from icegames.envs.common.arrays import Array


class StopTraining(Exception):
    """Raised by `update` when the user's callback asks to stop. The trainer then saves."""


class Learner(Protocol):
    """A learning algorithm. The trainer keeps the clock, evaluates, and writes every file."""

    @property
    def steps(self) -> int:
        """The moves learned from so far."""

    @property
    def architecture(self) -> Architecture:
        """What `agent.json` says of the network."""

    def update(self, done: float) -> Row:
        """Play and learn once. Keep it short, since the trainer can only save or stop in between.

        Args:
            done: The share of the run that is over, from 0 to 1, for the schedules.

        Returns:
            Finite measures for the curves, such as the losses.
        """

    def agent(self) -> BatchAgent:
        """The agent as it is now. Playing it must not change what is learned afterwards."""

    def weights(self) -> dict[str, Array]:
        """The contents of `agent.safetensors`."""

    def start_from(self, run: Path) -> None:
        """Take another run's weights, or refuse them if they do not fit."""

    def state(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """Everything that an exact resume needs: arrays, and JSON-ready notes.

        The trainer adds the notes "format", "version", "algorithm", "steps", "rows", "opponent"
        and "due".
        """

    def restore(self, tensors: Mapping[str, Array], notes: Mapping[str, Any]) -> bool:
        """Go back to a `state()`. Returns False if that does not fit this learner's config."""
