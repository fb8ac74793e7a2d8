"""The games and options that the shared tests run on, and ways to play them."""

import pickle

import numpy as np
import pytest

from icegames.envs import glacier_collapse_v0, ice_dice_v0

SMALL_BOARD = ["..NN.", "W.#.E", "W...E", ".SS.."]
LOOPS = ["NNEESSWW", "NNEE", "NNWW", "NESW|NN", "NNEESS", "NNWWSSEE|E"]

# Small boards and short limits, so that random play meets every kind of ending.
SETUPS = {
    "sprint": (ice_dice_v0, {"max_cycles": 20}),
    "circuit": (
        ice_dice_v0,
        {"board": SMALL_BOARD, "players": 3, "objective": "around_the_world", "max_cycles": 25},
    ),
    "hill": (
        ice_dice_v0,
        {
            "board": SMALL_BOARD,
            "players": 4,
            "objective": "king_of_the_hill",
            "starts": "random",
            "full_roll": False,
            "max_cycles": 10,
        },
    ),
    "generated": (ice_dice_v0, {"board": "generated", "max_cycles": 15}),
    "listed": (
        ice_dice_v0,
        {"boards": [SMALL_BOARD, "pond", ["N..", ".#.", "...", "..S"]], "max_cycles": 10},
    ),
    "varied": (
        ice_dice_v0,
        {
            "board": "generated",
            "board_size": [9, 12],
            "wall_density": [0.1, 0.3],
            "objective": "king_of_the_hill",
            "starts": "random",
            "max_cycles": 10,
        },
    ),
    "glacier": (glacier_collapse_v0, {"max_cycles": 12}),
    "solo": (glacier_collapse_v0, {"players": 1, "size": 7, "cracks": LOOPS, "max_cycles": 15}),
    "thin_ice": (
        glacier_collapse_v0,
        {"players": 4, "size": [7, 9], "cracks": LOOPS, "water_ties": "creature", "max_cycles": 12},
    ),
    "free_ends": (glacier_collapse_v0, {"players": 3, "endpoints": "free", "max_cycles": 10}),
}
each_setup = pytest.mark.parametrize(("game", "options"), SETUPS.values(), ids=SETUPS)


def started(game, options, seed=0):
    env = game.env(**options)
    env.reset(seed=seed)
    return env


def is_over(env):
    return env.unwrapped.position()["outcome"] is not None


def mask_of(env):
    return env.observe(env.agent_selection)["action_mask"]


def pick(mask, rng):
    """A legal action: at random, or half of the time the last, which heads for Glacier's goal."""
    legal = np.flatnonzero(mask)
    return int(legal[-1] if rng.random() < 0.5 else legal[int(rng.random() * len(legal))])


def turns(env, rng):
    """Play to the end, pausing before each move and once more when the game is over."""
    while not is_over(env):
        yield
        env.step(pick(mask_of(env), rng))
    yield


def views(env):
    """What every seat sees, in a form that compares with `==`."""
    return [
        {key: array.tobytes() for key, array in env.observe(agent).items()}
        for agent in env.possible_agents
    ]


def snapshot(env):
    """Everything that a user can read from the env now."""
    books = (env.rewards, env.terminations, env.truncations, env.infos, env.last(observe=False))
    return env.unwrapped.position(), views(env), env.agent_selection, pickle.dumps(books)
