"""`Heuristics` and `Playouts` that know nothing: all moves look alike, and games are played out."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice, below
from icegames.envs.core.game import Rules, State
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Floats, Ints


@helper
def rate_for_search(
    rules: Rules, state: State, legal: Ints, count: int, ratings: Floats, workspace: Array
) -> None:
    for i in range(count):
        ratings[i] = 0


rate_as_walker = rate_as_greedy = rate_for_search


@helper
def pick(
    rules: Rules,
    state: State,
    legal: Ints,
    count: int,
    ratings: Floats,
    workspace: Array,
    dice: Dice,
) -> int:
    return legal[below(dice, count)]


@helper
def appraise(rules: Rules, state: State, payoffs: Array, firsts: Array, workspace: Array) -> bool:
    return False
