"""The default `Playouts`: every move looks alike, and games are played out."""

from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import below
from icegames.envs.jit.compile import helper
from icegames.envs.jit.memory import Struct


@helper
def rate_for_search(
    rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, workspace: Array
) -> None:
    for i in range(count):
        ratings[i] = 0


@helper
def pick(
    rules: Struct,
    state: Struct,
    legal: Array,
    count: int,
    ratings: Array,
    workspace: Array,
    dice: Struct,
) -> int:
    action: int = legal[below(dice, count)]
    return action


@helper
def appraise(rules: Struct, state: Struct, payoffs: Array, firsts: Array, workspace: Array) -> bool:
    return False
