"""The modules that a game may supply to agents, beyond its rules. All of them are optional."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from icegames.agents.players.value import plain
from icegames.agents.players.value.inputs import ValueInputs
from icegames.envs import Positions, Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice
from icegames.envs.jit.structs import Floats, Ints

# For unfinished games, which may be waiting for a roll: each seat's chance of first place and its
# expected reward for the whole game, both `[games, players]`.
ValueFunction = Callable[[Positions], tuple[Array, Array]]

TIE = 1e-6  # ratings this close are equal


class Heuristics(Hashable, Protocol):
    """A module. Its `rate_` kernels give each of `legal[:count]` a rating; the highest is best."""

    def rate_as_walker(
        self,
        rules: Any,
        state: Any,
        legal: Ints,
        count: int,
        ratings: Floats,
        workspace: Array,
    ) -> None: ...

    def rate_as_greedy(
        self,
        rules: Any,
        state: Any,
        legal: Ints,
        count: int,
        ratings: Floats,
        workspace: Array,
    ) -> None: ...


class Playouts(Hashable, Protocol):
    """A module of kernels with what search knows of a game.

    If they work out something slow and keep it, the module also has the Python function
    `prepare(setup, states, piece)`. It does the next missing piece of that for `states[0]`,
    counting from `piece`, and returns where to go on from, or 0 if none was missing.
    """

    __name__: str

    def rate_for_search(
        self,
        rules: Any,
        state: Any,
        legal: Ints,
        count: int,
        ratings: Floats,
        workspace: Array,
    ) -> None:
        """The log-odds that each action is the best; minus infinity prunes it. One must stay."""

    def pick(
        self,
        rules: Any,
        state: Any,
        legal: Ints,
        count: int,
        ratings: Floats,
        workspace: Array,
        dice: Dice,
    ) -> int:
        """A cheap, sensible action for a playout. `ratings` is scratch space."""

    def appraise(
        self, rules: Any, state: Any, payoffs: Array, firsts: Array, workspace: Array
    ) -> bool:
        """Whether a playout may stop here. If so, gives each seat's payoff and chance of first."""


class Sketch(NamedTuple):
    """Where a move goes on the board: to a `square`, on a grid `point`, or nowhere."""

    square: list[int] | None = None
    pushed_from: list[int] | None = None  # if it moves another player's token
    survival: float | None = None  # the chance to live through it, if that is in doubt
    point: list[int] | None = None
    turns: int = 0
    units: Sequence[list[int]] = ()
    sinks: Sequence[list[int]] = ()


class Commentary(Protocol):
    """A module that tells a game to people. The game itself must have a `Wording`.

    `after` is the table just after the step, and may await a roll.
    """

    CREDIT: str  # for the designer
    COUNTS_TIME_LIMIT: bool  # whether `expert`'s values do

    @property
    def OPTION_WORDS(self) -> Mapping[str, tuple[str, str]]:
        """Each option's label and explanation, for a player."""

    @property
    def CHOICE_WORDS(self) -> Mapping[str, str]:
        """The options' named values, for a player. Others are shown with a capital letter."""

    @property
    def OPTION_NEEDS(self) -> Mapping[str, tuple[str, str]]:
        """For each option that applies only if another has some value: that option and value."""

    def tell_ending(self, table: Table) -> str: ...

    def stakes(self, table: Table, place_chances: Sequence[float]) -> dict[str, float]:
        """What the player to act can still gain, each with its chance."""

    def sketch(self, before: Table, action: int, after: Table) -> Sketch: ...

    def hint(self, table: Table) -> str:
        """What a person who is to act may not know of their choices; often empty."""

    def contest_dice(self, before: Table, outcome: int) -> list[int]:
        """The faces to show, if this roll decides a player's fate; otherwise none."""

    def tell_move(self, before: Table, action: int, after: Table) -> list[str]: ...

    def tell_roll(self, before: Table, outcome: int, after: Table) -> list[str]: ...


class Solver(Protocol):
    """A module that solves a game. It raises for the set-ups that it cannot solve."""

    def solve(self, env: Any, *, progress: bool = True) -> Any: ...

    def solve_size(self, env: Any) -> Any: ...

    def exploit(self, *setup_and_agent: Any, **settings: Any) -> Any: ...

    def optimal_agent(self, setup: Setup, seed: int | None) -> Any: ...

    def value_function(self, setup: Setup) -> ValueFunction: ...


class GameModules(NamedTuple):
    heuristics: Heuristics | None = None  # gives `walker` and `greedy`
    playouts: Playouts | None = None  # without it, `search` plays out at random
    commentary: Commentary | None = None  # puts the game on the page
    solver: Solver | None = None  # gives `optimal` and the exact `exploit`
    value_inputs: ValueInputs = plain  # what the TD learner's network sees
    have_boards_in_common: Callable[[Setup, Setup], bool] | None = (
        None  # for tasks with test boards
    )
