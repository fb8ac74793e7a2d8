"""Two-player Ice Dice solved by listing every position of the plain-Python reference."""

import copy
from itertools import product

import numpy as np

from support.reference_ice_dice import IceDice


class BruteForce:
    """Values are player_0's. After `turns` more turns, an unfinished game is worth a half."""

    def __init__(self, turns=3000, **options):
        blank = IceDice(**options)
        self.games, goal = [], blank.progress_to_win(0)
        for tokens, progress, player, die in product(
            product(blank.marks, repeat=2), product(range(goal), repeat=2), (0, 1), range(1, 7)
        ):
            if tokens[0] != tokens[1]:
                game = copy.copy(blank)
                game.tokens, game.progress = list(tokens), list(progress)
                game.player, game.die, game.phase = player, die, "move"
                self.games.append(game)
        self.turns = turns
        self.index = {self.key(game): i // 6 for i, game in enumerate(self.games)}
        self.actions = np.array([np.resize(game.legal_actions(), 8) for game in self.games])
        self.next = np.array(
            [
                [self.after(g, a) for a in row]
                for g, row in zip(self.games, self.actions, strict=True)
            ]
        )
        self.movers = np.array([game.player for game in self.games])
        self.blank = blank

    def key(self, game):
        return tuple(game.tokens), tuple(game.progress), game.player

    def after(self, game, action):
        game = copy.copy(game)
        game.tokens, game.progress = list(game.tokens), list(game.progress)
        game.play(action)
        return -1 - game.outcome["player"] if game.outcome else self.index[self.key(game)]

    def action_values(self, seat=None, chances=None):
        """`[game, 8]`, with best play by both or with `seat` following `chances[game, 8]`."""
        values = np.append(np.full(len(self.index), 0.5), [0, 1])
        for _ in range(self.turns):
            worth = values[self.next]
            taken = np.where(self.movers == 0, worth.max(1), worth.min(1))
            if seat is not None:
                taken = np.where(self.movers == seat, (worth * chances).sum(1), taken)
            before, values[:-2] = values.copy(), taken.reshape(-1, 6).mean(1)
            if abs(values - before).max() < 1e-13:
                break
        starts = [self.index[tuple(self.blank.homes), (0, 0), first] for first in (0, 1)]
        self.start_value = values[starts].mean()
        return values[self.next]
