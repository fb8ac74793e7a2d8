"""What a game must supply. A game is a module that has every name of the `Game` protocol."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np

from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import Checked
from icegames.envs.core.views import View
from icegames.envs.jit.structs import Ints, Struct

Position: TypeAlias = dict[str, Any]


class Rules(Struct):
    """A game's options, packed for its kernels. Each game adds its own fields."""

    players: int


class State(Struct):
    """All that changes in one game, but for its dice. Each game adds its own fields."""

    player: int  # who acts next; once the game is over, the winner or offender, if any
    chances: int  # equally likely outcomes of the pending chance step; 0 if there is none
    ending: int
    board_number: int  # which of the set-up's boards is in play, if it has several; or NO_BOARD


# Endings. Environments and referees forfeit a game; the rules never do.
NOT_OVER, TERMINATED, TRUNCATED, FORFEITED = range(4)
FORFEIT_REWARD = -1.0

NO_BOARD = -1  # it is yet to be drawn, or is known only by its squares

# A standing is a place (1, 2, ...) or one of these. Lower is better.
PLAYING, OUT = 100, 101

KEY_WORDS = 256
MAX_CYCLES = 1_000_000  # keeps the share of time used exact enough in a float32


class GameOptions(Checked):
    """A game's options. Files are read into them, so a dump of them stands alone."""

    # Options that vary what an agent meets without making it a different task.
    incidental: ClassVar[tuple[str, ...]] = ()
    # Options whose text is a file's path, unless it is among their `choices`.
    file_options: ClassVar[tuple[str, ...]] = ()
    # Options that are lists of such values.
    file_list_options: ClassVar[tuple[str, ...]] = ()
    # Options that each take another's place. The one that is not in use is None.
    replaces: ClassVar[Mapping[str, str]] = {}
    # Options that a version gained after its release. Files hold them only if they are in use.
    added: ClassVar[tuple[str, ...]] = ()

    players: int

    @property
    def rivals(self) -> int:
        return self.players - 1

    @property
    def squares(self) -> "np.dtype[Any] | None":
        """The dtype of the sets of squares in the game's records, if they hold any."""
        return None

    def stored(self) -> dict[str, Any]:
        fields = type(self).model_fields
        unused = {name for name in self.added if getattr(self, name) == fields[name].default}
        return self.model_dump(
            exclude=unused | {n for n in self.replaces if getattr(self, n) is None}
        )

    @classmethod
    def changed(cls, options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """`options` with `changes`, and without the options that those replace."""
        replaced = [cls.replaces.get(name) for name, value in changes.items() if value is not None]
        return {name: value for name, value in options.items() if name not in replaced} | {
            **changes
        }

    @classmethod
    def choices(cls) -> dict[str, tuple[str, ...]]:
        """The names that some options take. They may take other kinds of value too."""
        return {}

    @property
    def reward_range(self) -> tuple[float, float]:
        """The least and the most that a player can earn in a game, forfeits aside."""
        return -1.0, 1.0

    @property
    def most_moves(self) -> float:
        """No game has more moves, by all players together."""
        return float("inf")

    @property
    def most_rolls(self) -> float:
        """No game has more chance steps."""
        return float("inf")

    @property
    def most_chances(self) -> float:
        """No chance step has more outcomes, unless it is the very first step of a game."""
        return float("inf")

    @property
    def is_zero_sum(self) -> bool:
        return False


class Game(Hashable, Protocol):
    """`rules` and `state` are of the game's own types; the kernels are `helper`s.

    A game may also have:
        potential(rules, state, seat, workspace): a kernel for `shaping=`; about 0 at the start
            and 1 at the goal.
        workspace_shape(options, games): the rows and columns of the float32 scratch array that
            its views, potential and heuristics share, for that many games at once.
        Workspace: a `Struct` to be that scratch space instead, as an array of one.
        write_key(rules, state, out): a kernel that makes `Table.key` quick. It fills up to
            `KEY_WORDS` of `out` and returns how many.
        All the names of `Wording`, for language models and the page.
    """

    __name__: str
    NAME: str
    VERSION: int
    FATE_NAMES: tuple[str, ...]  # words for taking a place and for being OUT, if worth reporting
    VIEWS: Mapping[str, View]  # by name; "plain" is the default
    Options: type[GameOptions]
    State: type[State]

    def build_rules(self, options: Any) -> Array:
        """Everything that the kernels need from the options, as a length-1 structured array."""

    def action_count(self, options: Any) -> int: ...

    def start(self, rules: Any, state: Any) -> None:
        """Kernel: set up a new game in a state of zeros."""

    def roll(self, rules: Any, state: Any, outcome: int) -> None:
        """Kernel: resolve the pending chance step."""

    def play(self, rules: Any, state: Any, action: int) -> None:
        """Kernel: make a legal move."""

    def resume(self, rules: Any, state: Any) -> None:
        """Kernel: work out what a state derives from its other fields, after they were set."""

    def is_legal(self, rules: Any, state: Any, action: int) -> bool:
        """Kernel: whether the player to act may take this action from the action space."""

    def legal_actions(self, rules: Any, state: Any, out: Ints) -> int:
        """Kernel: list the legal actions in `out`, in order, and return how many there are."""

    def idle_action(self, rules: Any, state: Any, seat: int) -> int:
        """Kernel: the one action in the mask of a player who is not to act."""

    def payoff(self, rules: Any, state: Any, seat: int) -> float:
        """Kernel: all the reward that `seat` has earned in this game so far."""

    def standing(self, rules: Any, state: Any, seat: int) -> int:
        """Kernel: the place that `seat` has taken, or PLAYING, or OUT."""

    def to_position(self, options: Any, state: Any) -> Position:
        """The position, without its `game` key."""

    def from_position(self, options: Any, position: Mapping[str, Any], state: Any) -> None:
        """Check a position and write it into a state of zeros."""

    def describe(self, options: Any, position: Position, action: int) -> str:
        """An action in words: "slide north"."""

    def objection(self, options: Any, position: Position, action: int) -> str:
        """The rule that an illegal action breaks."""

    def scene(self, options: Any, position: Position) -> Any:
        """The `Scene` to draw."""


@runtime_checkable
class Wording(Protocol):
    """What a game needs for prompts. Each `_in_words` function gives lines or paragraphs."""

    TITLE: str
    # Finds a move in text that is in lower case, with single spaces and no brackets or hyphens.
    MOVE_PATTERN: str

    def action_named(self, options: Any, position: Position, move: re.Match[str]) -> int | None:
        """The action that a match of `MOVE_PATTERN` names, legal or not. None if there is none."""

    def rules_in_words(self, options: Any) -> list[str]:
        """All the rules of this set-up, and no others."""

    def position_in_words(self, options: Any, position: Position) -> list[str]:
        """All that matters in a position where a player is to act, told to that player."""

    def moves_in_words(
        self, options: Any, position: Position, state: Any, actions: Sequence[int]
    ) -> list[str]:
        """These legal actions, in the words of `describe`."""


def outcome_of(state: State, reason: str, names_player: bool) -> dict[str, Any] | None:
    """A position's `outcome`; `reason` is the game's word for ending by its rules."""
    ending, player = int(state.ending), int(state.player)
    if ending == NOT_OVER:
        return None
    if ending == TERMINATED:
        return {"reason": reason, "player": player if names_player else None}
    if ending == TRUNCATED:
        return {"reason": "truncated", "player": None}
    return {"reason": "forfeit", "player": player}
