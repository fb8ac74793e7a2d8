"""Games seen from one seat each, with opponents in the others. Single-agent interfaces use this."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from icegames.agents.players.memory import PerGame, per_game
from icegames.agents.players.mixture import are_weights
from icegames.agents.players.protocol import game_actions
from icegames.agents.registry import AgentSpec, make_agent
from icegames.envs import IceGamesError, Positions, Setup, Table
from icegames.envs.adapters.batch import MAX_BYTES, bytes_a_game
from icegames.envs.adapters.games import Games, forfeit_for
from icegames.envs.adapters.positions import Observed
from icegames.envs.adapters.shaping import Shaped, Shaper
from icegames.envs.common.arrays import Array, OwnsArrays
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import positive, require, whole_number
from icegames.envs.core.dice import Seeding, new_dice
from icegames.envs.core.game import NOT_OVER, PLAYING, TRUNCATED

# One agent, or several to draw from for each seat of each game: evenly, or by weight.
Opponents = AgentSpec | Sequence[AgentSpec | tuple[AgentSpec, float]] | Mapping[Any, float]

_MAX_RESTARTS = 200


class SeatStep(NamedTuple):
    """Each has an entry for every game that was stepped."""

    rewards: Array  # the learner's, from this move up to their next turn
    true_rewards: Array  # without shaping
    terminated: Array  # the learner has finished or is out, or the game has ended by its rules
    truncated: Array
    standings: Array
    ranks: Array  # 0 until known


class Seats(Shaped, OwnsArrays):
    """Many games, each with one learner. The opponents move at once, within each call.

    So between calls it is the learner's turn, or their episode has ended and awaits `restart`.

    Opponents are shown the view of `setup`. So is the learner, unless `aids` change that.
    """

    def __init__(
        self,
        setup: Setup,
        games: int,
        opponents: Opponents,
        seat: int | str = "random",
        **aids: Any,
    ) -> None:
        opponents_setup, setup = setup, setup.with_options(**aids)
        count = positive("The number of games", games, MAX_BYTES // bytes_a_game(setup))
        self.setup, self._fixed_seat = setup, whole_number(seat)
        require(
            self._fixed_seat in range(setup.players)
            or (isinstance(seat, str) and seat == "random"),
            f"seat is 'random' or a number from 0 to {setup.players - 1}; got {brief(seat)}.",
        )
        shares = opponent_shares(opponents) if setup.players > 1 else []
        self.opponents = [per_game(make_agent(spec, opponents_setup)) for spec, _ in shares]
        self._cutoffs = np.cumsum([share for _, share in shares])[:-1]
        self.games = Games(setup, new_dice(0, count))
        self.seats = np.zeros(count, np.int64)  # the learner's, in each game
        self._lineups = np.zeros((count, setup.players), np.int64)  # indices of opponents
        self._paid, self._shaper = np.zeros(count), Shaper(count, setup.players)
        self._seeding, self._draws = Seeding(), np.random.default_rng(0)
        self._started = False
        # Whether a position was loaded since the last step. It may end before the learner's turn.
        self._loaded = False

    def __len__(self) -> int:
        return len(self.seats)

    def reset(self, seed: int | None = None, start: Table | None = None) -> None:
        """Restart every game. A seed fixes the dice, the seats and the opponents' choices."""
        self.check_starts([start])
        self.seed(seed)
        self._started = True
        if start is None:
            self.restart(np.arange(len(self)))
        else:
            for row in range(len(self)):
                self._load(row, start)

    def reset_each(
        self, rows: Array, seeds: Sequence[int | None], starts: Sequence[Table | None]
    ) -> None:
        """Restart some games. A game with a seed starts as a one-game env would with that seed."""
        require(self._started or len(rows) == len(self), "Reset all the games first.")
        self.check_starts(starts)
        if not self._started:
            self.seed(None)
        self._started = True
        own = np.array([given != (None, None) for given in zip(seeds, starts, strict=True)], bool)
        self.restart(rows[~own])
        for index in np.flatnonzero(own).tolist():
            row, seed, start = int(rows[index]), seeds[index], starts[index]
            if seed is not None:
                self._seeding.reseed(self.games.dice[row : row + 1], seed)
                self.seed_opponents(slice(row, row + 1))
            if start is None:
                self.restart(np.array([row]))
            else:
                self._load(row, start)

    def check_starts(self, starts: Sequence[Table | None]) -> None:
        """Refuse positions that the learner is out of, before anything has changed."""
        for start in starts:
            if start is not None:
                self._seat_at(start)

    def seed(self, seed: int | None) -> None:
        """Fix all that is random from here on. The games stay as they are."""
        self._seeding.reseed(self.games.dice, seed)
        self.seed_opponents()

    def seed_opponents(self, games: slice = slice(2)) -> None:
        """Seed the seats and the opponents from a hash of the dice, which reveals no rolls."""
        self._draws = np.random.default_rng(self.games.dice["counter"][games])
        for opponent in self.opponents:
            opponent.seed(int(self._draws.integers(2**32)))

    def positions(self, rows: Array | None = None) -> Positions:
        require(self._started, "Call reset() first.")
        return self.games.positions(rows)

    def observe(self) -> Observed:
        """What each learner sees. The next `step` takes its actions."""
        self._seen = self.positions().observed(self.seats)
        return self._seen

    def forfeit(self, action: int, on_illegal: str) -> SeatStep:
        """In an env of one game, forfeit it or raise, for an action that is masked."""
        games = self.positions()
        self._note_decisions(games)
        forfeit_for(games, action, on_illegal)
        return self.collect(games)

    def step(self, actions: Any, rows: Array | None = None) -> SeatStep:
        """Play the learner's move in all games or in `rows`, then the opponents' replies."""
        asked = games = self.positions(rows)
        if self._loaded:
            playing = self.in_play(asked)
            games, actions = asked.subset(playing), asked.whole_numbers(actions)[playing]
        require(
            ((games.player == self.seats[games.rows]) | (games.ending != NOT_OVER)).all(),
            "An opponent failed or was interrupted in the last step. Call reset().",
        )
        moves = games.game_actions(actions, self._seen.actions[games.rows])
        self._note_decisions(games)
        self.games.play(games, moves)
        self._loaded = False
        self._play_opponents(games)
        return self.collect(asked)

    def _note_decisions(self, games: Positions) -> None:
        if self.shaping:
            self._shaper.note_decisions(games)

    def collect(self, games: Positions) -> SeatStep:
        """What has happened to the learners since the last call."""
        own, ending = self._learners(games), games.ending
        payoffs, standings, ranks = (part.take(own) for part in games.scores())
        rewards, self._paid[games.rows] = payoffs - self._paid[games.rows], payoffs
        truncated = (ending == TRUNCATED) & (standings == PLAYING)
        terminated = ((ending != NOT_OVER) | (standings != PLAYING)) & ~truncated
        shaped = rewards
        if self.shaping:
            shaped = rewards + self._shaper.terms(games, self.setup).take(own)
        return SeatStep(shaped, rewards, terminated, truncated, standings, ranks)

    def restart(self, rows: Array) -> None:
        """Start new games, passing over any that end before the learner has had a turn."""
        games = self.positions(rows)
        for _ in range(_MAX_RESTARTS):
            if not len(games):
                return
            self.games.restart(games)
            self._draw_seats(games.rows)
            self._play_opponents(games)
            games = games.subset(~self.in_play(games))
        raise IceGamesError("These games end before the learner gets a turn. Try other options.")

    def _seat_at(self, table: Table) -> int:
        """Unless the seat is fixed, the learner takes over from the player to act."""
        seat = table.player if self._fixed_seat is None else self._fixed_seat
        require(table.standings()[seat] == PLAYING, f"player_{seat} is out of that game.")
        return seat

    def _load(self, row: int, table: Table) -> None:
        seat, rows = self._seat_at(table), np.array([row])
        self._draw_seats(rows)
        self.seats[row], self._paid[row] = seat, table.payoffs()[seat]
        self.games.load(row, table)
        self._loaded = True
        self._play_opponents(self.positions(rows))

    def snapshot(self) -> dict[str, Any]:
        """All that `restore` needs, JSON-ready. Call `seed_opponents` too, as `restore` does."""
        games = self.positions()
        return {
            "positions": [games.table(i).position() for i in range(len(self))],
            "dice": [f"{counter:x}" for counter in self.games.dice["counter"].tolist()],
            "lineups": self._lineups.tolist(),
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self._started, table = True, Table(self.setup)
        for row, position in zip(range(len(self)), snapshot["positions"], strict=True):
            table.load(position)
            self._load(row, table)
        self.games.dice["counter"] = [int(counter, 16) for counter in snapshot["dice"]]
        self._lineups[:] = np.clip(snapshot["lineups"], 0, max(len(self.opponents) - 1, 0))
        self.seed_opponents()

    def _draw_seats(self, rows: Array) -> None:
        players, fixed = self.setup.players, self._fixed_seat
        self.seats[rows] = self._draws.integers(players, size=len(rows)) if fixed is None else fixed
        self._lineups[rows] = self._cutoffs.searchsorted(self._draws.random((len(rows), players)))
        self._paid[rows] = 0
        self._shaper.forget(rows)
        for opponent in self.opponents:
            if isinstance(opponent, PerGame):
                opponent.forget(rows)

    def _learners(self, games: Positions) -> Array:
        """Their flat indices in a `[games, players]` array, for `take`, which is quick."""
        players = self.setup.players
        indices: Array = np.arange(0, len(games.rows) * players, players) + self.seats[games.rows]
        return indices

    def in_play(self, games: Positions) -> Array:
        standings = games.scores().standings.take(self._learners(games))
        in_play: Array = (games.ending == NOT_OVER) & (standings == PLAYING)
        return in_play

    def _play_opponents(self, games: Positions) -> None:
        while True:
            games = games.subset(games.player != self.seats[games.rows])
            if len(games):
                games = games.subset(self.in_play(games))
            if not len(games):
                return
            if len(self.opponents) == 1:
                actions = game_actions(self.opponents[0], games)
            else:
                actions, due = (
                    np.empty(len(games), np.int64),
                    self._lineups[games.rows, games.player],
                )
                for index in np.unique(due):
                    actions[due == index] = game_actions(
                        self.opponents[index], games.subset(due == index)
                    )
            self.games.play(games, actions)


def opponent_shares(opponents: Opponents) -> list[tuple[AgentSpec, float]]:
    pairs: list[tuple[Any, ...]]
    if isinstance(opponents, Mapping):
        pairs = list(opponents.items())
    elif isinstance(opponents, Sequence) and not isinstance(opponents, str):
        # JSON, in which an `EnvSpec` is stored, turns each pair into a list.
        pairs = [tuple(item) if isinstance(item, tuple | list) else (item, 1) for item in opponents]
    else:
        pairs = [(opponents, 1.0)]
    weights: list[Any] = [pair[1] if len(pair) == 2 else None for pair in pairs]
    require(
        are_weights(weights),
        f"Give at least one opponent, with weights from 0 up; got {brief(opponents)}.",
    )
    return [(spec, weight / sum(weights)) for spec, weight in pairs if weight]


class OneSeat(Shaped, OwnsArrays):
    """What the envs with one seat share. Their set-up is that of their games."""

    _seats: Seats

    @property
    def setup(self) -> Setup:
        return self._seats.setup

    @setup.setter
    def setup(self, setup: Setup) -> None:
        self._seats.setup = setup

    def positions(self) -> Positions:
        """The games as agents take them."""
        return self._seats.positions()
