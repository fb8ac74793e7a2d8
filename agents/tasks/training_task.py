"""A task's environments, on its training boards."""

from icegames.agents.tasks.definitions import Definition
from icegames.envs import Batch, GameEnv, Setup


class TrainingTask:
    """Whatever takes an env for its game and options takes this too.

    Attributes:
        name: The task's name.
        kind: "solved", "match" or, in suite v1, "reward". Each has a scale of its own.
        setup: The game, the options for training, and the view and shaping.
    """

    def __init__(self, definition: Definition, setup: Setup) -> None:
        self.name, self.kind, self.setup = definition.name, definition.kind, setup

    def env(self, *, render_mode: str | None = None, on_illegal: str = "forfeit") -> GameEnv:
        """A PettingZoo AEC environment. The arguments are those of a game's `env`."""
        return GameEnv(self.setup, render_mode, on_illegal)

    def batch(
        self, games: int, seed: int | None = None, *, copy: bool = True, threads: int | None = None
    ) -> Batch:
        """Many games stepped by one call. The arguments are those of a game's `batch`."""
        return Batch(self.setup, games, seed, copy, threads)

    def __repr__(self) -> str:
        return f"Task({self.name!r}, {self.setup.aids})"
