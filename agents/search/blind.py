"""`Playouts` for a game with no playbook: every move looks alike, and games are played out."""

from icegames.envs.core.compile import helper
from icegames.envs.core.dice import below
from icegames.envs.core.memory import Array, Struct


@helper
def rate_for_search(
    rules: Struct, state: Struct, legal: Array, count: int, ratings: Array, notes: Array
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
    notes: Array,
    dice: Struct,
) -> int:
    action: int = legal[below(dice, count)]
    return action


@helper
def appraise(rules: Struct, state: Struct, payoffs: Array, firsts: Array, notes: Array) -> bool:
    return False
