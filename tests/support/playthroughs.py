"""Recorded games that pin each version's rules, dice, observations and masks.

A recording that no longer replays means that results could change, which needs a new `-vN`.
To record the setups that have no file yet, run from `tests/`: `python -m support.playthroughs`
"""

import hashlib
import json
import random
from pathlib import Path

from support.games import SETUPS, is_over, mask_of, pick, started, views

FOLDER = Path(__file__).parents[1] / "envs" / "playthroughs"


def digest(env, key):
    return hashlib.sha256(b"".join(view[key] for view in views(env))).hexdigest()[:8]


def transcript(game, options, seed, choose):
    """One game: a line a move, with digests of what every seat saw before it."""
    env, moves = started(game, options, seed), []
    while not is_over(env):
        agent, action = env.agent_selection, choose(env)
        seen = f"observations {digest(env, 'observation')} masks {digest(env, 'action_mask')}"
        env.step(action)
        rewards = " ".join(f"{reward + 0:.4g}" for reward in env.rewards.values())
        moves.append(f"{agent} plays {action} {seen} rewards {rewards}")
    return {
        "options": json.dumps(options),
        "seed": seed,
        "moves": moves,
        "end": json.dumps(env.position(), sort_keys=True),
        "last_observations": digest(env, "observation"),
    }


def replay(game, recording):
    actions = (int(move.split()[2]) for move in recording["moves"])
    options = json.loads(recording["options"])
    return transcript(game, options, recording["seed"], lambda _: next(actions))


def record(game, options, seed=1):
    rng = random.Random(seed)
    return transcript(game, options, seed, lambda env: pick(mask_of(env), rng))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, setup in SETUPS.items():
        if not (path := FOLDER / f"{name}.json").exists():
            path.write_text(json.dumps(record(*setup), indent=1) + "\n")
            print(f"Recorded {path}")
