"""Games that have come to a point of interest."""

import numpy as np

from icegames.envs import Table
from icegames.envs.adapters.records import Record


def record_until(setup, is_there, agents=(), seed=0):
    """Play random games until `is_there(table)` after a move, and give that one so far."""
    draws = np.random.default_rng(seed)
    for _ in range(1000):
        table, actions, rolls = Table(setup), [], []
        while True:
            while table.chances:
                rolls.append(int(draws.integers(table.chances)))
                table.roll(rolls[-1])
            if actions and is_there(table):
                return Record(setup, actions, rolls, agents=agents)
            if table.is_over:
                break
            actions.append(int(draws.choice(table.legal_actions())))
            table.play(actions[-1])
    raise AssertionError("No game got there.")
