"""The positions in which an agent gives the most away."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from icegames.agents.ice_dice.solver.kernels import FIRST_SLOT, RIVAL
from icegames.agents.ice_dice.solver.layers import ERROR
from icegames.agents.ice_dice.solver.moves import SLOTS_OF_ROLL, Squares
from icegames.agents.ice_dice.solver.policy_values import Visits
from icegames.agents.ice_dice.solver.queries import Matchup, PolicyQueries
from icegames.agents.ice_dice.solver.solution import Solution
from icegames.envs import Setup, Table
from icegames.envs.common.arrays import Array
from icegames.envs.core.game import Position
from icegames.envs.jit.bits import to_square
from icegames.envs.render.scene import Arrow, Highlight, Overlay, Scene, Tone


@dataclass(frozen=True)
class Mistake:
    """A move that gives away some of the agent's chance to win.

    Attributes:
        position: Where it is made. `Table.load` takes it.
        action: What the agent plays.
        move: That action in words.
        value: The agent's win probability after it, with perfect play from then on.
        better_action: A best action. `better_move` and `better_value` go with it.
        times: How often the agent makes it in a game against a perfect player.
        cost: The win probability that it loses a game: `times` by the difference in value.
    """

    position: Position
    action: int
    move: str
    value: float
    better_action: int
    better_move: str
    better_value: float
    times: float
    cost: float

    def scenes(self, setup: Setup) -> tuple[Scene, Scene]:
        """The position twice: with the move played, and with the better one."""
        table = Table(setup)
        table.load(self.position)
        played = f"Played: {self.move}, wins {self.value:.1%}"
        better = f"Better: {self.better_move}, wins {self.better_value:.1%}"
        return (
            table.scene().annotated(_overlay(table, self.action, "bad"), caption=played),
            table.scene().annotated(_overlay(table, self.better_action, "good"), caption=better),
        )


def mistake_at(solution: Solution, table: Table, action: int, times: float) -> Mistake:
    position = table.position()
    values = solution.action_values(position)
    better = max(values, key=values.__getitem__)
    return Mistake(
        position,
        *(action, table.describe(action), values[action]),
        *(better, table.describe(better), values[better]),
        times=times,
        cost=times * (values[better] - values[action]),
    )


def in_layer(
    solution: Solution,
    queries: PolicyQueries,
    matchup: Matchup,
    visits: Visits,
    share: float,
    count: int,
) -> Iterator[Mistake]:
    """The `count` costliest in one layer of a matchup that has `share` of the games."""
    times = share * visits.times[:, None] / 6 * visits.policy
    costs = (times * visits.losses * (visits.losses > ERROR)).ravel()
    count = min(count, len(costs))
    for index in np.argpartition(-costs, count - 1)[:count]:
        if costs[index] > 0:
            pair, slot = divmod(int(index), times.shape[1])
            outcome = np.searchsorted(FIRST_SLOT, [slot], side="right") - 1
            table = queries.show(matchup, visits.progress, np.array([pair]), outcome).table(0)
            action = int(queries.actions[pair, slot])
            yield mistake_at(solution, table, action, float(times[pair, slot]))


def costliest(mistakes: Iterable[Mistake], count: int) -> tuple[Mistake, ...]:
    """The `count` costliest. Mirror images have the same values, and are listed only once."""
    kept: dict[tuple[float, float], Mistake] = {}
    for mistake in sorted(mistakes, key=lambda mistake: -mistake.cost):
        if mistake.cost > 0 and mistake.better_value - mistake.value > ERROR:
            kept.setdefault((round(mistake.value, 5), round(mistake.better_value, 5)), mistake)
    return tuple(kept.values())[:count]


def _overlay(table: Table, action: int, tone: Tone) -> Overlay:
    position, squares = table.position(), Squares(table.setup)
    if position["phase"] == "choose":
        return Highlight(squares.board.gray_squares[action - table.setup.action_count], tone)
    tokens = position["tokens"][:: -1 if position["player"] else 1]
    codes: list[Array] = [np.array([to_square(token)]) for token in tokens]
    slots = SLOTS_OF_ROLL[position["roll"] - 1]
    actions, landers, landed = (column[0, slots] for column in squares.moves(*codes))
    slot = actions.tolist().index(action)
    row, column = tokens[int(landers[slot] == RIVAL)]
    return Arrow((row, column), squares.places[landed[slot]], tone)
