"""An agent's chance against a perfect player, from its games and the solver's values.

Each move gives away the difference between the best move's chance to win and its own. Over both
seats a perfect player has a half, so the agent's chance is a half less the mean total that it gives
away in a game. That total depends far less on the dice than the result of the game does.
"""

import numpy as np

from icegames.agents.evaluation.intervals import mean_of
from icegames.agents.players.memory import per_game
from icegames.agents.players.protocol import BatchAgent, RatingAgent, game_actions
from icegames.agents.players.report import Report
from icegames.agents.registry import solver_of
from icegames.envs import Positions, Setup
from icegames.envs.adapters.games import Games
from icegames.envs.common.arrays import Array
from icegames.envs.common.progress import progress_bar
from icegames.envs.core.dice import new_dice

MAX_MOVES = 2000  # there is no time limit, and on some boards tokens can block each other for ever
_GAMES_AT_ONCE = 1000


def sampled_gap(
    setup: Setup, played: Setup, agent: BatchAgent, games: int, seed: int, progress: bool
) -> Report:
    """The sampled method of `exploit`. `played` is the agent's `setup` with any given starts."""
    optimal = solver_of(played).optimal_agent(played, seed)
    agent.seed(int(np.random.default_rng(seed).integers(2**32)))
    dice, losses, asked = new_dice(seed, games), np.zeros(games), 0
    with progress_bar(shown=progress, desc="Games", total=games, delay=1, leave=False) as bar:
        for first in range(0, games, _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            playing, player = Games(played, dice[part]), per_game(agent)
            for _ in range(MAX_MOVES):
                waiting = playing.unfinished()
                bar.update(first + len(playing.dice) - len(waiting) - bar.n)
                if not len(waiting):
                    break
                asked += _move(playing, waiting, setup, player, optimal, losses[part])
    chance = mean_of(0.5 - losses, np.arange(games), most=0.5)
    assert chance.low is not None and chance.high is not None
    return Report(
        against_perfect=max(chance.mean, 0.0),
        against_best_reply=None,
        positions_asked=asked,
        reads_clock=False,
        turn=0,
        mistakes=(),
        best_reply=None,
        method="sampled",
        interval=(chance.low, chance.high),
        budget={"games": games},
    )


def _move(
    games: Games,
    waiting: Positions,
    setup: Setup,
    agent: BatchAgent,
    optimal: RatingAgent,
    losses: Array,
) -> int:
    """Make a move in each waiting game and add to `losses`. Returns how many were the agent's."""
    games.states["turn"] = 0  # as in the exact method
    is_own = waiting.player == waiting.rows % 2  # the agent takes each seat in turn
    own, others = waiting.subset(is_own), waiting.subset(~is_own)
    if len(own):
        shown = Positions(setup, own.states, own.rows)
        actions, values = shown.checked(game_actions(agent, shown)), optimal.rate(own)
        losses[own.rows] += np.nanmax(values, axis=1) - values[np.arange(len(own)), actions]
        games.play(own, actions)
    if len(others):
        games.play(others, optimal.choose(others))
    return len(own)
