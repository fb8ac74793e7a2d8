"""The compiled loop of the search: down the tree, through a playout, and back up."""

import functools
from collections.abc import Callable

from icegames.agents.players.knowledge import Playouts
from icegames.agents.players.search.tree import (
    MAX_BRANCHES,
    MAX_OUTCOMES,
    NO_NODE,
    add_actions,
    add_outcomes,
    back_up,
    next_action,
    next_outcome,
    to_priors,
)
from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import below, scramble
from icegames.envs.core.game import NOT_OVER, Game
from icegames.envs.jit.compile import entry
from icegames.envs.jit.memory import SCRATCH_LENGTH, blank_like, copy_into, scratch

_MAX_STEPS = 4000  # a longer simulation is scored as it stands
_ROOM = max(MAX_BRANCHES, MAX_OUTCOMES)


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
        rule, state, tree, path = rules[0], states[1], trees[0], scratch()
        payoffs, firsts = results[0], results[1]
        rolls, choices = blank_like(dice[0]), blank_like(dice[0])
        while True:
            if tree.waiting != NO_NODE:
                count = game.legal_actions(rule, state, legal)
                playouts.rate_for_search(rule, state, legal, count, ratings, workspace)
                to_priors(legal, count, ratings, advice)
                add_actions(tree, nodes, state.player, legal, count, ratings)
            if tree.simulations >= until:
                return
            copy_into(state, states[0])
            at = arms[tree.simulations % len(arms)]
            # Every arm meets the same luck on its nth try, so that luck cancels between them.
            rolls.counter = scramble(tree.key + 2 * nodes[at].visits)
            choices.counter = scramble(tree.key + 2 * nodes[at].visits + 1)
            move, depth, history, appraised = nodes[at].action, 0, tree.key, False
            for _ in range(_MAX_STEPS):
                if state.chances:
                    game.roll(rule, state, move)
                else:
                    game.play(rule, state, move)
                if at != NO_NODE:
                    path[depth] = at
                    depth += 1
                if state.ending != NOT_OVER:
                    break
                if state.chances:
                    move = below(rolls, state.chances)
                if at != NO_NODE:
                    node = nodes[at]
                    if (
                        not node.children
                        and depth < SCRATCH_LENGTH
                        and tree.size + _ROOM <= len(nodes)
                    ):
                        if 0 < state.chances <= min(MAX_OUTCOMES, node.visits * 6):
                            add_outcomes(tree, nodes, node, state.chances)
                        elif not state.chances and node.visits >= tree.patience:
                            tree.waiting = at
                            break
                    if node.children:
                        if state.chances:
                            at = next_outcome(node, history)
                            history = scramble(history + nodes[at].action)
                        else:
                            at = next_action(tree, nodes, node)
                        move = nodes[at].action
                        continue
                    at = NO_NODE
                appraised = playouts.appraise(rule, state, payoffs, firsts, workspace)
                if appraised:
                    break
                if not state.chances:
                    count = game.legal_actions(rule, state, legal)
                    move = playouts.pick(rule, state, legal, count, ratings, workspace, choices)
            if tree.waiting != NO_NODE:  # expand it, then start this simulation again
                if tree.guided:
                    return
                continue
            if not appraised:
                for seat in range(rule.players):
                    payoffs[seat] = game.payoff(rule, state, seat)
                    firsts[seat] = game.standing(rule, state, seat) == 1
            back_up(tree, nodes, path, depth, payoffs, firsts)

    return simulate
