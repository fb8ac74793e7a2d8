"""What the trainer asks of a learning algorithm, and the algorithms by name."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from icegames.agents.networks.stored import Architecture
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require
from icegames.envs.jit.threads import core_count


class StopTraining(Exception):
    """Raised by `update` when the user's callback asks to stop. The trainer then saves."""


class Learner(Protocol):
    """It only learns. The trainer keeps the clock, evaluates, and writes every file."""

    @property
    def steps(self) -> int:
        """The moves learned from so far."""

    @property
    def architecture(self) -> Architecture:
        """What `agent.json` says of the network."""

    def update(self, done: float) -> Row:
        """Play and learn for a moment: reports, Ctrl-C and the clock wait for it.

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
        """All that going on exactly takes: arrays, and JSON-ready notes.

        The trainer adds the notes "format", "version", "algorithm", "steps", "rows", "opponent"
        and "due".
        """

    def restore(self, tensors: Mapping[str, Array], notes: Mapping[str, Any]) -> bool:
        """Go back to a `state()`. Returns False if that does not fit this learner's config."""


@contextlib.contextmanager
def make_learner(config: Config, policy: type | None, sb3_callback: Any) -> Iterator[Learner]:
    """The learner that `config.algorithm` names. It refuses settings that it cannot honour."""
    require(
        config.algorithm == "ppo" or (policy is None and sb3_callback is None),
        f"{config.algorithm} takes no policy class, and only a function as its callback.",
    )
    match config.algorithm:  # imported here, so that a run loads only its own libraries
        case "ppo":
            from icegames.agents.training.ppo import PPOLearner, torch_threads

            with torch_threads(config.threads or core_count()):
                learner = PPOLearner(config, policy, sb3_callback)
                yield learner
                learner.callback.end()
        case "td":
            from icegames.agents.training.td import TDLearner

            yield TDLearner(config)
