"""Who may take a seat. Requests choose from this list, so they never name a file or module."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from icegames.agents.evaluation.failures import told_as
from icegames.agents.evaluation.lineup import trained_for
from icegames.agents.ice_dice.solver.plan import solve_size
from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.stored import CARD, pretrained_folder, read_card
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.registry import BUILT_IN, built_in, make_agent
from icegames.envs import IceGamesError, Setup, make_setup
from icegames.envs.common.errors import require_torch
from icegames.envs.common.validation import one_of, require
from icegames.scripts.web import limits
from icegames.scripts.web.preparing import solving
from icegames.scripts.web.wording import in_players_words, with_titles

PERSON = "person"
_ABOUT = {
    PERSON: "somebody at this screen",
    "random": "the weakest; makes any legal move",
    "walker": "easy; takes a shortest way and ignores the others",
    "greedy": "a fair match; looks one move ahead and hinders others",
    "search": "strong; plays out many games in its thinking time",
    "pretrained": "strong; a network that learned by self-play",
    "expert": "very strong; looks ahead with a learned judgement",
    "optimal": "the strongest; perfect, so only the dice can beat it",
}


def solver_refusal(setup: Setup) -> str | None:
    size = solve_size(setup)
    if size.refusal or size.positions <= limits.SOLVED_POSITIONS:
        return size.refusal and in_players_words(size.refusal, setup)
    return (
        f"This race has {size.positions:,} positions, and the page solves at most "
        f"{limits.SOLVED_POSITIONS:,}. Play against search instead."
    )


class Players:
    """The built-in agents, and the user's own.

    Args:
        own: From the command line: anything that `make_agent` takes by name.

    Attributes:
        runs: For each of the user's agents that says so, the set-up that it was trained for.
    """

    def __init__(self, own: Sequence[str]) -> None:
        self._own: dict[str, str | Path] = {}
        self.runs: dict[str, Setup] = {}
        for spec in own:
            is_folder = Path(spec, CARD).is_file()
            name = f"run {Path(spec) if is_folder else spec}"
            self._own[name] = Path(spec).resolve() if is_folder else spec
            if setups := trained_for(self._own[name]):
                self.runs[name] = next(iter(setups.values()))
        self.names = (PERSON, *BUILT_IN, *self._own)

    def check_own(self, setups: Sequence[Setup]) -> None:
        """Raise if one of the user's agents can play neither its own set-up nor any of these."""
        for name in self._own:
            tried = [self.runs[name]] if name in self.runs else setups
            if all(self.refusal(name, setup) for setup in tried):
                self.check(name, tried[0])

    def about(self, name: str) -> str:
        if name in self.runs:
            return f"your own, trained for {with_titles(self.runs[name].in_words())}"
        return _ABOUT.get(name, "your own")

    def check(self, name: str, setup: Setup) -> None:
        """Raise unless `name` can play `setup`. Nothing is solved."""
        spec = self._own.get(one_of("player", name, self.names), name)
        if isinstance(spec, Path):
            if differences := self.runs[name].differences(setup):
                told = with_titles(in_players_words(f"it was trained with {differences}", setup))
                raise IceGamesError(f"The {name} {told.removeprefix('It ')}.")
        elif spec == "optimal":
            require(not (refusal := solver_refusal(setup)), str(refusal))
        elif spec == "pretrained":
            try:
                pretrained_folder(setup)
            except IceGamesError:
                raise IceGamesError("There is no pretrained agent for these options.") from None
            require_torch("pretrained")
        elif name in self._own:
            require(not (refusal := _refusal_of(spec, setup.id, _as_json(setup))), str(refusal))

    def refusal(self, name: str, setup: Setup) -> str | None:
        try:
            self.check(name, setup)
        except IceGamesError as error:
            return str(error)
        return None

    def player_for(self, recorded: str, setup: Setup) -> str:
        """Who plays on for a name in a record: that agent if it is offered, or else a person."""
        names = recorded, f"run {recorded}", recorded.partition(":")[0]
        fitting = (name for name in names if name in self.names and not self.refusal(name, setup))
        return next(fitting, PERSON)

    def make(self, name: str, setup: Setup, seconds: float) -> BatchAgent:
        require(
            name in self.names,
            f"This server does not offer {name}. Start it with --run, or change the players.",
        )
        self.check(name, setup)
        settings: dict[str, Any] = {"seconds": seconds} if name in ("search", "expert") else {}
        with solving(name == "optimal"):
            return make_agent(self._own.get(name) or built_in(name), setup, **settings)

    def policy(self, setup: Setup) -> tuple[str, BatchAgent] | None:
        """A trained agent for the coach to ask: the user's own run, if one fits."""
        for name, folder in self._own.items():
            fits = isinstance(folder, Path) and not self.refusal(name, setup)
            if fits and not isinstance(read_card(Path(folder))[1], ValueSpec):  # it has a policy
                return name, make_agent(folder, setup, sample=True)
        if self.refusal("pretrained", setup):
            return None
        return "pretrained", make_agent("pretrained", setup, sample=True)


def _as_json(setup: Setup) -> str:
    return json.dumps(setup.option_values())


@functools.lru_cache(maxsize=256)
def _refusal_of(spec: str, game: str, options_json: str) -> str | None:
    """Making it is the only way to learn whether a model or a factory fits."""
    try:
        with told_as(f"Cannot make {spec}"):
            make_agent(spec, make_setup(game, **json.loads(options_json)))
    except IceGamesError as error:
        return str(error)
    return None
