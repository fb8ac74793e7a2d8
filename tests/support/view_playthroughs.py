"""Recorded games that pin every view and the shaping, as release 55c41f1 had them.

A recording that no longer replays means that results could change, which needs a new view.
To record the set-ups that have no file yet, run from `tests/`:
`python -m support.view_playthroughs`
"""

import hashlib
import json
import random
from pathlib import Path

import numpy as np

from icegames.agents import make_agent
from icegames.envs import glacier_collapse_v0, ice_dice_v0
from support.games import LOOPS, SETUPS, SMALL_BOARD, is_over, mask_of, pick, started

FOLDER = Path(__file__).parents[1] / "envs" / "playthroughs" / "views"
VIEWS = ("plain", "compact", "planes", "moves")
SHAPING = {"shaping": 0.5, "gamma": 0.9}

_LONG_CRACKS = ["N" * 12, "NNNNNNEEEEEESSSSSSWWWWWW", "NNNNNEEEEE|WWWWW", *LOOPS[:3]]
_ICE_DICE = {
    "there_and_back": {"board": "pond", "objective": "there_and_back"},
    "around_the_world": {"objective": "around_the_world", "players": 4, "max_cycles": 25},
    "king_of_the_hill": {"objective": "king_of_the_hill", "hill_turns": 3, "hill_points": 2},
    "checkpoints": {
        "board": ["..NN..", "W.#.2E", "W1...E", "..SS.."],
        "objective": ["1", "left", "2", "home"],
        "starts": [[0, 2], [3, 3]],
    },
    "maze": {"board": "maze", "full_roll": False, "max_cycles": 30},
    "two_boards": {"boards": [SMALL_BOARD, "rink"], "players": 3, "objective": "there_and_back"},
    "test_boards": {"board": "generated", "board_seeds": "test", "board_size": 21, "players": 3},
    "large_board": {"board": "generated", "board_size": 40, "starts": "random", "max_cycles": 15},
}
# Sheets on both sides of 16 and 32 squares, the widths of machine words.
_GLACIER = {
    "sheet_15": {"size": 15, "players": 3, "water_ties": "player", "cracks": _LONG_CRACKS},
    "sheet_16": {"players": 4, "place_rewards": [3, 2, 1, 0.5], "eaten_reward": -2},
    "sheet_17": {"size": 17, "water_ties": "creature", "short_opening": True},
    "sheet_9_by_31": {"size": [9, 31], "endpoints": "free", "cracks": _LONG_CRACKS},
    "sheet_32": {"size": 32, "players": 1},
    "sheet_33_by_10": {"size": [33, 10], "players": 3, "cracks": LOOPS},
    "sheet_12_by_33": {"size": [12, 33]},
    "sheet_60": {"size": 60, "cracks": _LONG_CRACKS, "max_cycles": 40},
}
PINNED = (
    SETUPS
    | {name: (ice_dice_v0, {"max_cycles": 40} | options) for name, options in _ICE_DICE.items()}
    | {name: (glacier_collapse_v0, options) for name, options in _GLACIER.items()}
)


def digest(*arrays, length=4):
    """It differs if any shape or value does. Zero's sign does not count."""
    described = b"".join(b"%a" % (np.shape(a),) + (np.asarray(a) + 0).tobytes() for a in arrays)
    return hashlib.sha256(described).hexdigest()[:length]


def one_game(game, options, view, choose):
    """For each move: the action, and a digest of what every seat was then shown and paid."""
    env, moves = started(game, options | SHAPING | {"view": view}, seed=1), []
    while not is_over(env):
        action = int(choose(env))
        env.step(action)
        seen = [array for agent in env.agents for array in env.observe(agent).values()]
        moves.append(f"{action}:{digest(*seen, np.float32(list(env.rewards.values())))}")
    return " ".join(moves)


def many_games(game, options, view):
    """A digest for each ten steps of a batch that plays at random and restarts its games."""
    batch = game.batch(6, seed=2, copy=False, view=view, **options | SHAPING)
    step, rng, digests = batch.reset(), random.Random(2), []
    for _ in range(80):
        step = batch.step([pick(mask, rng) for mask in step.action_mask])
        digests.append(digest(*step, batch.true_rewards, batch.final_observation(0)))
    return " ".join(
        digest(np.array([int(each, 16) for each in digests[at : at + 10]]))
        for at in range(0, 80, 10)
    )


def recording_of(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def actions_in(moves):
    return [int(move.partition(":")[0]) for move in moves.split()]


def record(game, options, view):
    """Mostly `greedy`'s moves, since random ones seldom get far."""
    agent, rng = make_agent("greedy", game.env(view=view, **options), seed=1), random.Random(1)

    def choose(env):
        return agent.act(env) if rng.random() < 0.75 else pick(mask_of(env), rng)

    return {"game": one_game(game, options, view, choose), "batch": many_games(game, options, view)}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, setup in PINNED.items():
        if not (path := FOLDER / f"{name}.json").exists():
            recording = {view: record(*setup, view) for view in VIEWS}
            path.write_text(json.dumps(recording, indent=1) + "\n")
            print(f"Recorded {path}")
