"""How games against a perfect player end within the time limit, worked out as a Markov chain."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from icegames.agents.ice_dice.solver.policy_values import PolicyValues
from icegames.agents.ice_dice.solver.queries import Matchup
from icegames.envs.common.arrays import Array

_NEGLIGIBLE = 1e-4  # the share of games still being played at which we stop following them


class Outcomes(NamedTuple):
    chance: float  # to win; a game that reaches the time limit counts as a half
    truncated: float  # the share of games that reach it, overstated by at most `_NEGLIGIBLE`


def outcomes(values: PolicyValues, matchup: Matchup, self_play: bool = False) -> Outcomes:
    """The agent's games from the roll-off. With `self_play`, a perfect player takes its place."""
    goal, count = values.goal, values.solution.moves.count
    # [the agent's progress, its rival's, who rolls (0 is the agent), their square, the other's]
    shape = (goal + 1, goal + 1, 2, count, count)
    step = _transitions(values, matchup, self_play, np.arange(np.prod(shape)).reshape(shape))
    home, rival_home = values.plan.squares.grays[list(matchup[1:])]
    games = np.zeros(shape)
    games[0, 0, 0, home, rival_home] = games[0, 0, 1, rival_home, home] = 0.5
    won, playing = 0.0, 1.0
    for _ in range(values.plan.setup.rules["turn_limit"][0]):
        games = (step @ games.ravel()).reshape(shape)
        won, playing = won + games[goal].sum(), games[:goal, :goal].sum()
        if playing < _NEGLIGIBLE:
            break
    return Outcomes(float(won + playing / 2), float(playing))


def _transitions(
    values: PolicyValues, matchup: Matchup, self_play: bool, states: Array
) -> sparse.coo_array:
    """`[next state, state]`: the probabilities of one turn. Finished games lead nowhere."""
    entries = []
    for own, rival in values.layers():
        routes = values.routes(matchup, (own, rival))
        if self_play:
            agent = values.perfect_play(*routes)
        else:
            links = values.solution.moves.links(*values.plan.stop[list(routes)])
            agent = links, values.queries.moves(matchup, (own, rival))
        here, reached = states[own, rival], (states[own + 1, rival], states[own, rival + 1])
        for who, (links, policy) in enumerate((agent, values.perfect_play(*routes[::-1]))):
            # A link says whether nobody, the mover or the other has reached a stop.
            after = np.stack([layer[1 - who].T for layer in (here, reached[who], reached[1 - who])])
            pairs, slots = np.nonzero(policy)
            targets = after.ravel()[links[pairs, slots]]
            entries.append((policy[pairs, slots] / 6, targets, here[who].ravel()[pairs]))
    probabilities, targets, sources = map(np.concatenate, zip(*entries, strict=True))
    return sparse.coo_array((probabilities, (targets, sources)), shape=(states.size, states.size))
