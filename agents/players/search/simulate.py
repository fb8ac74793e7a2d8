"""The compiled loop of the search: down the tree, through a playout, and back up."""

import functools
from collections.abc import Callable

from icegames.agents.players.game_modules import Playouts
from icegames.agents.players.search.tree import (
    MAX_BRANCHES,
    MAX_OUTCOMES,
    NO_NODE,
    Node,
    Tree,
    add_actions,
    add_outcomes,
    back_up,
    next_action,
    next_outcome,
    to_priors,
)
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import Dice, below, scramble
from icegames.envs.core.game import NOT_OVER, Game, Rules, State
from icegames.envs.jit.compile import entry, helper
from icegames.envs.jit.memory import SCRATCH_LENGTH, blank_like, copy_into, scratch
from icegames.envs.jit.structs import Ints

_MAX_STEPS = 4000  # a longer simulation is scored as it stands
_ROOM = max(MAX_BRANCHES, MAX_OUTCOMES)


@helper
def _next_child(tree: Tree, nodes: Array, at: int, depth: int, state: State, key: int) -> int:
    """The child of `at` to go to, or NO_NODE to leave the tree. It may set `tree.waiting`."""
    node: Node = nodes[at]
    if not node.children and depth < SCRATCH_LENGTH and tree.nodes_used + _ROOM <= len(nodes):
        if 0 < state.chances <= min(MAX_OUTCOMES, node.visits * 6):
            add_outcomes(tree, nodes, node, state.chances)
        elif not state.chances and node.visits >= tree.expand_after:
            tree.waiting = at
    if not node.children:
        return NO_NODE
    return next_outcome(node, key) if state.chances else next_action(tree, nodes, node)


@helper
def _apply(game: Game, rules: Rules, state: State, move: int, rolls: Dice) -> int:
    """Make a move or a roll. Returns an outcome for the next chance step, if that comes next."""
    if state.chances:
        game.roll(rules, state, move)
    else:
        game.play(rules, state, move)
    return below(rolls, state.chances) if state.chances else 0


@helper
def _descend(
    game: Game, rules: Rules, state: State, tree: Tree, nodes: Array, path: Ints, rolls: Dice
) -> tuple[int, int]:
    """Follow the tree from `path[0]`. Returns the path's length, and `_apply`'s last result."""
    depth, history = 1, tree.key
    while True:
        outcome = _apply(game, rules, state, nodes[path[depth - 1]].action, rolls)
        if state.ending != NOT_OVER:
            return depth, outcome
        at = _next_child(tree, nodes, path[depth - 1], depth, state, history)
        if at == NO_NODE:
            return depth, outcome
        if state.chances:
            history = scramble(history + nodes[at].action)
        path[depth] = at
        depth += 1


@functools.cache
def simulator_for(game: Game, playouts: Playouts) -> Callable[..., None]:
    @entry
    def simulate(
        rules: Array,
        states: Array,
        trees: Array,
        nodes: Array,
        dice: Array,
        legal: Array,
        ratings: Array,
        results: Array,
        workspace: Array,
        advice: Array,
        arms: Array,
        until: int,
    ) -> None:
        """Try the root's children `arms` in turn, until the tree has had `until` simulations.

        `states` holds the root's state and a working one. In a guided search this returns early
        when a node is waiting, with its state in the working one: call again with `advice` for it.
        """
        state, tree, path, lists = states[1], trees[0], scratch(), (legal, ratings, workspace)
        rolls, choices = blank_like(dice[0]), blank_like(dice[0])
        while True:
            if tree.waiting != NO_NODE:
                count = game.legal_actions(rules[0], state, legal)
                playouts.rate_for_search(rules[0], state, legal, count, ratings, workspace)
                to_priors(legal, count, ratings, advice)
                add_actions(tree, nodes, state.player, legal, count, ratings)
            if tree.simulations >= until:
                return
            copy_into(state, states[0])
            path[0] = arms[tree.simulations % len(arms)]
            # Common random numbers: every arm gets the same rolls on its nth try.
            rolls.counter = scramble(tree.key + 2 * nodes[path[0]].visits)
            choices.counter = scramble(tree.key + 2 * nodes[path[0]].visits + 1)
            depth, outcome = _descend(game, rules[0], state, tree, nodes, path, rolls)
            if tree.waiting == NO_NODE:
                luck = (outcome, rolls, choices)
                _play_out(game, playouts, rules[0], state, _MAX_STEPS - depth, luck, lists, results)
                back_up(tree, nodes, path, depth, results[0], results[1])
            elif tree.guided:  # otherwise the loop expands it, and starts this simulation again
                return

    return simulate


@helper
def _play_out(
    game: Game,
    playouts: Playouts,
    rules: Rules,
    state: State,
    steps_left: int,
    luck: tuple[int, Dice, Dice],
    lists: tuple[Array, Array, Array],
    results: Array,
) -> None:
    """Play on until the game can be judged. `results` gets the payoffs and shares of first."""
    (move, rolls, choices), (legal, ratings, workspace) = luck, lists
    while state.ending == NOT_OVER:
        if playouts.appraise(rules, state, results[0], results[1], workspace):
            return
        if not steps_left:
            break
        if not state.chances:
            count = game.legal_actions(rules, state, legal)
            move = playouts.pick(rules, state, legal, count, ratings, workspace, choices)
        move, steps_left = _apply(game, rules, state, move, rolls), steps_left - 1
    for seat in range(rules.players):
        results[0, seat] = game.payoff(rules, state, seat)
        results[1, seat] = game.standing(rules, state, seat) == 1
