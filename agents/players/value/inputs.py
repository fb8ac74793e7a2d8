"""What a game tells its value network, and the players that use one."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol

from icegames.agents.networks.spec import ValueSpec
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.core.views import ViewKernels


class Encoding(NamedTuple):
    """One set-up's inputs and outputs."""

    dense: int  # inputs of each kind
    sparse: int
    most_sparse: int  # that are 1 at once
    rewards: Array  # float32 `[OUTPUTS]`: a seat's expected reward is this times the outputs
    zero_sum: bool  # two play and one of them wins, so one seat's value gives the other's
    codes: Array  # int32 `[n, m]`: sparse inputs for the squares of this one board, or empty
    version: int = 1  # of the inputs
    guess: int | None = None  # a dense input with half the log-odds of FIRST, for a new network


class ValueInputs(Hashable, Protocol):
    """A module. Stored networks depend on every number that `encode` gives, and on `shortlist`.

    So a change to either is a new version, and the old ones stay. A network's card names its own.

    It may also have `prepare(setup, states, piece, workspace)`, like that of `Playouts`.
    """

    __name__: str

    @property
    def NEWEST_VERSION(self) -> int: ...

    def encoding(self, setup: Setup, general: bool, version: int) -> Encoding:
        """`general` asks for inputs that mean the same in other set-ups."""

    def task(self, setup: Setup) -> str:
        """The name of the shipped network for this set-up. Networks transfer within a task."""

    def new_workspace(self, setup: Setup) -> Any:
        """Memory in which the kernels keep what they have worked out. It only saves work."""

    def is_afterstate(self, rules: Any, state: Any) -> bool:
        """Kernel: whether the network values this state itself.

        A move must lead to such a state or to the end, with nothing but chance steps between.
        """

    def possible_fates(self, rules: Any, state: Any, seat: int) -> int:
        """Kernel: a bit for each fate that `seat` may still meet. One alone needs no network."""

    def encode(
        self,
        view: ViewKernels,
        rules: Any,
        state: Any,
        seat: int,
        dense: Array,
        sparse: Array,
        codes: Array,
        workspace: Any,
    ) -> tuple[int, int]:
        """Kernel: write an afterstate's inputs as `seat` sees them, and return how many of each.

        `view` is the game's plain one. `codes` is the `Encoding`'s.
        """

    def shortlist(
        self, rules: Any, state: Any, legal: Array, count: int, workspace: Any, version: int
    ) -> int:
        """Kernel: move the actions worth trying to the front, and return how many they are.

        Of two with the same value the earlier is played.
        """

    def merged_outcomes(self, rules: Any, state: Any) -> int:
        """Kernel: how many results the pending run of chance steps has; 0 to take them singly."""

    def roll_merged(self, rules: Any, state: Any, result: int) -> float:
        """Kernel: roll the dice that give one of those results, and return its chance."""


def encoding_for(inputs: ValueInputs, setup: Setup, spec: ValueSpec) -> Encoding:
    if spec.inputs_version > inputs.NEWEST_VERSION:
        raise IceGamesError(
            f"The newest inputs_version of {setup.id} is {inputs.NEWEST_VERSION}, not "
            f"{spec.inputs_version}. For a network from a later release, upgrade icegames."
        )
    return inputs.encoding(setup, spec.general, spec.inputs_version)
