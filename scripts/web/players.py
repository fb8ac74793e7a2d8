"""Who may take a seat. Requests choose from this list, so they never name a file or module."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from icegames.agents.ice_dice.solver.plan import solve_size
from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.stored import pretrained_folder, read_card, run_setup
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.registry import BUILT_IN, make_agent
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.validation import one_of, require
from icegames.scripts.web import limits

PERSON = "person"


def solver_refusal(setup: Setup) -> str | None:
    size = solve_size(setup)
    if size.refusal or size.positions <= limits.SOLVED_POSITIONS:
        return size.refusal
    return (
        f"This race has {size.positions:,} positions, and the page solves at most "
        f"{limits.SOLVED_POSITIONS:,}. Play against search instead."
    )


class Players:
    def __init__(self, runs: Sequence[Path]) -> None:
        self._folders = {f"run {folder}": folder.resolve() for folder in runs}
        self.runs = {name: run_setup(folder) for name, folder in self._folders.items()}
        self.names = (PERSON, *BUILT_IN, *self.runs)

    def check(self, name: str, setup: Setup) -> None:
        """Raise unless `name` can play `setup`. This is quick: nothing is solved or loaded."""
        one_of("player", name, self.names)
        if name == "optimal" and (refusal := solver_refusal(setup)):
            raise IceGamesError(refusal)
        if name == "pretrained":
            pretrained_folder(setup)
        if name in self.runs:
            differences = self.runs[name].differences(setup)
            require(not differences, f"The {name} was trained with {differences}.")

    def make(self, name: str, setup: Setup, seconds: float) -> BatchAgent:
        settings: dict[str, Any] = {"seconds": seconds} if name in ("search", "expert") else {}
        return make_agent(self._folders.get(name, name), setup, **settings)

    def policy(self, setup: Setup) -> tuple[str, BatchAgent] | None:
        """A trained agent for the coach to ask: the user's own, if one fits."""
        for name in (*self.runs, "pretrained"):
            try:
                self.check(name, setup)
            except IceGamesError:
                continue
            folder = self._folders.get(name)
            if folder is None or not isinstance(read_card(folder)[1], ValueSpec):  # has a policy
                return name, make_agent(folder or name, setup, sample=True)
        return None
