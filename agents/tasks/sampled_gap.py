"""An agent's chance against a perfect player, from its games and the solver's values.

Each move gives away the difference between the best move's chance to win and its own. Over both
seats a perfect player has a half, so the agent's chance is a half less the mean total that it gives
away in a game. That total depends far less on the dice than the result of the game does.
"""

from typing import NamedTuple

import numpy as np

from icegames.agents.evaluation.failures import ask
from icegames.agents.evaluation.intervals import Estimate, mean_of
from icegames.agents.players.memory import per_game
from icegames.agents.players.models.transcript import Asking, Transcript
from icegames.agents.players.protocol import BatchAgent, RatingAgent
from icegames.agents.registry import solver_of
from icegames.envs import Positions, Setup
from icegames.envs.adapters.games import Games, forfeit
from icegames.envs.common.arrays import Array
from icegames.envs.common.progress import progress_bar
from icegames.envs.core.dice import new_dice

MAX_MOVES = 2000  # there is no time limit, and on some boards tokens can block each other for ever
_GAMES_AT_ONCE = 1000


class Sampled(NamedTuple):
    losses: Array  # float64 `[games]`: the chance to win that the agent gave away in each
    asked: int  # its moves
    problems: list[str]  # why it forfeited, for each game that it did


def sample_losses(
    setup: Setup,
    agent: BatchAgent,
    games: int,
    seed: int,
    forfeits: bool,
    progress: bool,
    transcript: Transcript,
    first_game: int = 0,
) -> Sampled:
    """Play against `optimal`, in each seat by turns.

    Args:
        setup: A game that can be solved.
        agent: It is shown the games in its own set-up, whose states must suit `setup`.
        games: An even number.
        seed: For the dice and for both players.
        forfeits: Whether a failure of the agent loses that game, or else is raised.
        progress: Whether to show a bar.
        transcript: Gets the replies, if the agent is a language model.
        first_game: How many games that has had before.
    """
    optimal = solver_of(setup).optimal_agent(setup, seed)
    agent.seed(int(np.random.default_rng(seed).integers(2**32)))
    dice, losses, asked = new_dice(seed, games), np.zeros(games), 0
    problems: list[str] = []
    with progress_bar(shown=progress, desc="Games", total=games, delay=1, leave=False) as bar:
        for first in range(0, games, _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            playing, player = Games(setup, dice[part]), per_game(agent)
            failed: dict[int, str] = {}
            for move in range(1, MAX_MOVES + 1):
                waiting = playing.unfinished()
                bar.update(first + len(playing.dice) - len(waiting) - bar.n)
                if not len(waiting):
                    break
                with Asking(transcript, "", first_game + first, move):
                    asked += _move(playing, player, optimal, losses[part], failed, forfeits)
            problems += failed.values()
    return Sampled(losses, asked, problems)


def chance_from(losses: Array, boards: Array | None = None) -> Estimate:
    """The chance against a perfect player. `boards` numbers each game's, if there are several."""
    chance = mean_of(0.5 - losses, np.arange(len(losses)), most=0.5, tables=boards)
    return Estimate(max(chance.mean, 0.0), chance.low, chance.high)


def _move(
    games: Games,
    agent: BatchAgent,
    optimal: RatingAgent,
    losses: Array,
    problems: dict[int, str],
    forfeits: bool,
) -> int:
    """Move once in each unfinished game and add to `losses`. Returns how many were the agent's."""
    waiting = games.unfinished()
    games.states["turn"] = 0  # as in the exact method
    is_own = waiting.player == waiting.rows % 2
    own, others = waiting.subset(is_own), waiting.subset(~is_own)
    if len(own):
        actions = ask(agent, Positions(agent.setup.plain, own.states, own.rows), problems, forfeits)
        values, failed = optimal.rate(own), np.isin(own.rows, list(problems))
        kept = np.where(failed, 0, values[np.arange(len(own)), actions])
        losses[own.rows] += np.nanmax(values, axis=1) - kept
        forfeit(own.subset(failed))
        games.play(own.subset(~failed), actions[~failed])
    if len(others):
        games.play(others, optimal.choose(others))
    return len(own)
