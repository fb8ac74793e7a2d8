"""Best-first expectimax over a value network.

A simulation goes down the tree to a leaf and values all its children. Going back up, a decision
takes the value of its mover's best child and a chance step takes the mean. Nothing is random.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from icegames.agents.networks.value import REWARD
from icegames.agents.players.value.inputs import ValueInputs
from icegames.agents.players.value.lookahead import (
    Evaluator,
    add_values,
    clear_values,
    count_branches,
    list_moves,
    look_ahead,
    take_branch,
)
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import NOT_OVER, Game
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.memory import (
    SCRATCH_LENGTH,
    copy_into,
    copy_row,
    scratch,
)
from icegames.envs.jit.structs import Struct, field

ROOT, CHANCE = 0, -1
_MAX_BRANCHES = 36  # a wider chance step stays a leaf, with the network's value


class Node(Struct):
    action: int = field("i4")  # or the result of a chance step
    chance: float = field("f4")  # of that result
    visits: int = field("i4")
    seat: int = field("i4")  # who chooses among the children, or CHANCE
    first_child: int = field("i4")  # they lie side by side
    children: int = field("i4")
    shortlisted: int = field("i4")  # the first children, which alone are searched


class Tree(NamedTuple):
    nodes: Array
    values: Array  # float32 `[nodes, players, OUTPUTS]`
    size: Array  # int64 `[1]`: the nodes in use
    states: Array  # the root's, and two working ones
    actions: Array  # room for `legal_actions`
    exploration: float  # about how far off the network's rewards may be


@helper
def _next_child(tree: Tree, parent: Node) -> int:
    """The move that may be the best (UCB), or the result with the fewest visits for its chance."""
    best, highest = parent.first_child, -np.inf
    bonus = tree.exploration * math.sqrt(math.log(parent.visits + 1))
    for child in range(parent.first_child, parent.first_child + parent.shortlisted):
        visits = tree.nodes[child].visits + 1
        if parent.seat == CHANCE:
            score = tree.nodes[child].chance / visits
        else:
            score = tree.values[child, parent.seat, REWARD] + bonus / math.sqrt(visits)
        if score > highest:
            best, highest = child, score
    return best


@helper
def _back_up(tree: Tree, at: int) -> None:
    node, values = tree.nodes[at], tree.values
    node.visits += 1
    best, stop = node.first_child, node.first_child + node.shortlisted
    if node.children and node.seat == CHANCE:
        clear_values(values[at])
        for child in range(node.first_child, stop):
            add_values(values[at], values[child], tree.nodes[child].chance)
    elif node.children:
        for child in range(node.first_child, stop):
            if values[child, node.seat, REWARD] > values[best, node.seat, REWARD]:
                best = child
        copy_row(values[at], values[best])


@functools.cache
def grower_for(game: Game, inputs: ValueInputs) -> Callable[..., None]:
    @entry
    def grow(evaluator: Evaluator, tree: Tree, lists_all: bool, simulations: int) -> None:
        """Run more simulations. With `lists_all`, the root gets a child for every legal action."""
        rules, nodes, path = evaluator.rules[0], tree.nodes, scratch()
        state, after = tree.states[1], tree.states[2]
        for _ in range(simulations):
            copy_into(state, tree.states[0])
            at, depth = ROOT, 0
            while nodes[at].children:
                at, depth = _next_child(tree, nodes[at]), depth + 1
                path[depth] = at
                take_branch(evaluator, state, nodes[at].action)
            count = kept = 0
            if state.ending == NOT_OVER and state.chances:
                count = kept = count_branches(inputs, rules, state)
                count *= count <= _MAX_BRANCHES
            elif state.ending == NOT_OVER:
                count, kept = list_moves(evaluator, state, tree.actions)
                count = count if lists_all and at == ROOT else kept
            if count and depth + 1 < SCRATCH_LENGTH and tree.size[0] + count <= len(nodes):
                leaf = nodes[at]
                leaf.first_child, leaf.children, leaf.shortlisted = tree.size[0], count, kept
                leaf.seat = CHANCE if state.chances else state.player
                for i in range(count):
                    child = nodes[leaf.first_child + i]
                    child.visits = child.children = 0
                    copy_into(after, state)
                    child.action = i if state.chances else tree.actions[i]
                    child.chance = take_branch(evaluator, after, child.action)
                    look_ahead(evaluator, after, False, tree.values[leaf.first_child + i])
                tree.size[0] += count
            for level in range(depth, -1, -1):
                _back_up(tree, path[level])

    return grow
