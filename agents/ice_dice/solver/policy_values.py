"""An agent's exact win probability from one matchup, against a perfect player or the best reply."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from icegames.agents.ice_dice.solver.cache import key_of
from icegames.agents.ice_dice.solver.kernels import FIRST_SLOT, MOVER, RIVAL, spread
from icegames.agents.ice_dice.solver.layers import BEST_MOVES, MAX_ROUNDS, Side, solve_layer
from icegames.agents.ice_dice.solver.moves import ROLL_OF_SLOT
from icegames.agents.ice_dice.solver.queries import Matchup, PolicyQueries
from icegames.agents.ice_dice.solver.solution import TIE, Solution
from icegames.envs.common.arrays import Array

Progress = tuple[int, int]  # the agent's, then its rival's
_REMEMBERED_POSITIONS = 8_000_000
_NEGLIGIBLE = 1e-9


class Solved(NamedTuple):
    key: str  # a hash of everything that the value arrays depend on
    arrays: tuple[Array, Array]  # the agent's and its rival's


class Visits(NamedTuple):
    """A layer of the games against a perfect player."""

    progress: Progress
    times: Array  # `[pair]`: how often in a game the agent is about to roll there
    policy: Array  # `[pair, slot]`: what it does
    losses: Array  # `[pair, slot]`: how much chance to win that gives away


class PolicyValues:
    def __init__(self, solution: Solution, queries: PolicyQueries) -> None:
        self.solution, self.queries, self.plan = solution, queries, solution.plan
        self.goal, count = self.plan.options.goal, solution.moves.count
        never, always = np.zeros((count, count)), np.ones((count, count))
        self._won, self._lost = Solved("won", (always, never)), Solved("lost", (never, always))
        # An agent often has the same policy in several matchups, so solved layers are reused.
        self._known: dict[str, Solved] = {}
        self._room = _REMEMBERED_POSITIONS // count**2

    def layers(self) -> list[Progress]:
        """Every layer, in an order that puts each after the later layers that it depends on."""
        return [(own, rival) for own, rival in product(range(self.goal), repeat=2)][::-1]

    def play(
        self, matchup: Matchup, perfect: bool, kept: dict[Progress, Array] | None
    ) -> tuple[float, float]:
        """The chance against a perfect player (NaN unless asked for) and against the best reply.

        The agent's answers go into `kept`, if that is given.
        """
        solved = self.solve(matchup, perfect, kept)
        home, rival_home = self.plan.squares.grays[list(matchup[1:])]
        values = {True: np.nan}
        for flag, done in solved.items():
            ours, theirs = done[0, 0].arrays
            values[flag] = float(ours[home, rival_home] + 1 - theirs[rival_home, home]) / 2
        return values[True], values[False]

    def solve(
        self, matchup: Matchup, perfect: bool, kept: dict[Progress, Array] | None
    ) -> dict[bool, dict[Progress, Solved]]:
        """The solved layers: under True against a perfect player, under False the best reply."""
        solved: dict[bool, dict[Progress, Solved]] = {flag: {} for flag in {False, perfect}}
        for progress in self.layers():
            policy = self.queries.moves(matchup, progress)
            if kept is not None:
                kept[progress] = policy.astype(np.float32)
            routes, (own, rival) = self.routes(matchup, progress), progress
            key = key_of(policy, np.array(routes))
            for flag, done in solved.items():
                later = (
                    done.get((own + 1, rival), self._won),
                    done.get((own, rival + 1), self._lost),
                )
                done[progress] = self._solve(f"{key} {flag}", routes, policy, flag, later)
        return solved

    def visits(self, matchup: Matchup, kept: dict[Progress, Array]) -> Iterator[Visits]:
        """Follow the games against a perfect player forwards, from the roll-off."""
        count = self.solution.moves.count
        home, rival_home = self.plan.squares.grays[list(matchup[1:])]
        # The games that enter each layer: [who rolls (0 is the agent), their square, the other's].
        arrivals = {(0, 0): np.zeros((2, count, count))}
        arrivals[0, 0][0, home, rival_home] = arrivals[0, 0][1, rival_home, home] = 0.5
        for progress in reversed(self.layers()):
            routes, (own, rival) = self.routes(matchup, progress), progress
            links, losses = self._losses(*routes)
            policy = kept[progress].astype(np.float64)
            turns = [(links, policy), self.perfect_play(*routes[::-1])]
            waiting = arrivals.pop(progress)
            times, after = np.zeros((count, count)), np.zeros((2, 3, count, count))
            for _ in range(MAX_ROUNDS):  # a bound, since some games never end
                times += waiting[0]
                for who, turn in enumerate(turns):
                    spread(*turn, waiting[who].ravel(), after[who].ravel())
                    waiting[who] = 0
                    waiting[1 - who] += after[who, 0].T
                    after[who, 0] = 0
                if waiting.sum() < _NEGLIGIBLE:
                    break
            for later, ours, theirs in (
                ((own + 1, rival), MOVER, RIVAL),
                ((own, rival + 1), RIVAL, MOVER),
            ):
                arriving = np.stack([after[1, theirs].T, after[0, ours].T])
                arrivals[later] = np.ascontiguousarray(arriving + arrivals.get(later, 0))
            yield Visits(progress, times.ravel(), policy, losses)

    def routes(self, matchup: Matchup, progress: Progress) -> tuple[int, int]:
        own, rival = self.plan.route[self.plan.squares.grays[list(matchup[1:])], list(progress)]
        return int(own), int(rival)

    def _solve(
        self,
        key: str,
        routes: tuple[int, int],
        policy: Array,
        perfect: bool,
        later: tuple[Solved, Solved],
    ) -> Solved:
        ahead, behind = later
        key = key_of(np.array([key, ahead.key, behind.key]).view(np.uint8))
        if key not in self._known:
            moves, (stop, rival_stop) = self.solution.moves, self.plan.stop[list(routes)]
            links, replies = (
                self.perfect_play(*routes[::-1])
                if perfect
                else (moves.links(rival_stop, stop), BEST_MOVES)
            )
            ours = Side(moves.links(stop, rival_stop), ahead.arrays[0], behind.arrays[0], policy)
            theirs = Side(links, behind.arrays[1], ahead.arrays[1], replies)
            if len(self._known) >= self._room:
                del self._known[next(iter(self._known))]
            self._known[key] = Solved(key, solve_layer((ours, theirs), self.goal).arrays)
        return self._known[key]

    def _losses(self, own: int, rival: int) -> tuple[Array, Array]:
        """The links of a layer, and how far each move falls short of the best for its roll."""
        side = self.solution.side(own, rival)
        after = np.stack(
            [self.solution.value_array(own, rival), side.own_reached, side.rival_reached]
        )
        values = after.ravel()[side.links]
        best = np.maximum.reduceat(values, FIRST_SLOT[:-1], axis=1)
        return side.links, best[:, ROLL_OF_SLOT] - values

    def perfect_play(self, own: int, rival: int) -> tuple[Array, Array]:
        """The links of a layer, and the policy of the `optimal` agent."""
        links, losses = self._losses(own, rival)
        best = (losses <= TIE) & (self.solution.moves.actions >= 0)
        counts = np.add.reduceat(best, FIRST_SLOT[:-1], axis=1, dtype=np.int8)
        return links, np.ascontiguousarray(best / np.maximum(counts, 1)[:, ROLL_OF_SLOT])
