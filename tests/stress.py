"""Random games over the whole range of options, with invariants checked: `make stress`."""

import argparse
import random
import resource
from collections import Counter

import numpy as np
from tqdm import tqdm

from icegames.agents import make_agent
from icegames.envs import Batch, IceGamesError, Table, make_setup

BOXED_IN = ["N#.#E", "#.#.#", ".#1#.", "#.#.#", "W#.#S"]
LOOPS = ["NESW", "NNEESSWW", "NNNWWWSSSEEE|ESWN", "N" * 32 + "E" * 32 + "S" * 32 + "W" * 32]


def random_board(rng, players):
    height, width = (rng.choice([1, 2, 3, 5, 8, 13, 31, 63, 64]) for _ in range(2))
    cells = rng.choices(".#1", [8, rng.choice([0, 2, 5]), 1], k=height * width)
    for count, cell in enumerate(rng.sample(range(len(cells)), min(len(cells), players + 3))):
        cells[cell] = "NESW"[count % 4]
    return ["".join(cells[row * width :][:width]) for row in range(height)]


def ice_dice_options(rng):
    players = rng.choice([2, 2, 3, 4, 8, 16])
    stops = rng.choices(["left", "opposite", "right", "home", "1"], k=rng.choice([1, 3, 32]))
    names = ["sprint", "there_and_back", "around_the_world", "king_of_the_hill"]
    return {
        "players": players,
        "board": rng.choice(
            [BOXED_IN, "crossword", "generated", *[random_board(rng, players)] * 9]
        ),
        "board_size": rng.choice([9, 10, 13, 64]),
        "wall_density": rng.choice([0.1, 0.4]),
        "objective": rng.choice([*names, stops]),
        "starts": rng.choice(["choose", "random"]),
        "full_roll": rng.random() < 0.5,
        "hill_turns": rng.choice([1, 6]),
        "hill_points": rng.choice([1, 3]),
        "max_cycles": rng.choice([1, 5, 20, 60]),
    }


def glacier_options(rng):
    def shape():
        return "|".join(
            "".join(rng.choices("NESW", k=rng.randint(1, 16))) for _ in range(rng.randint(1, 8))
        )

    return {
        "players": rng.randint(1, 4),
        "size": rng.choice([7, 7, 9, 16, 60, [7, 60], [60, 7]]),
        "cracks": rng.choice(["standard", rng.choices(LOOPS, k=6), [shape() for _ in range(6)]]),
        "endpoints": rng.choice(["any", "free"]),
        "water_ties": rng.choice(["reroll", "player", "creature"]),
        "max_cycles": rng.choice([1, 8, 25, 60]),
    }


def random_setup(rng):
    game, draw = rng.choice([("ice_dice", ice_dice_options), ("glacier_collapse", glacier_options)])
    while True:
        try:
            return make_setup(game, **draw(rng))
        except IceGamesError:
            continue


def check_position(games, row, out):
    """Loading refuses any inconsistent position, and the loaded game must look the same."""
    position, loaded = games.table(row).position(), Table(games.setup)
    loaded.load(position)
    assert loaded.position() == position
    assert loaded.legal_actions() == out.action_mask[row].nonzero()[0].tolist()
    assert np.array_equal(games.subset([row]).observation()[0], out.observation[row])


def play(setup, rng):
    """Play one set-up for a while, and count how its games ended."""
    size = min(max(400_000 // setup.observer.size, 8), 256)
    batch = Batch(
        setup, size, rng.getrandbits(32), copy=rng.random() < 0.5, threads=rng.randint(1, 2)
    )
    # Random play alone would seldom reach a goal.
    agents = [make_agent(name, batch, rng.getrandbits(32)) for name in ("random", "walker")]
    out, hurry, endings = batch.reset(), rng.choice([0, 0.5, 0.9]), Counter()
    for step in range(rng.choice([60, 300, (setup.players + 2) * setup.options.max_cycles + 20])):
        out = batch.step(agents[rng.random() < hurry].act(batch))
        ended = out.terminated | out.truncated
        assert out.action_mask.any(axis=1).all()
        assert 0 <= out.observation.min() <= out.observation.max() <= 1
        assert 0 <= out.player.min() <= out.player.max() < setup.players
        assert not (out.terminated & out.truncated).any()
        assert np.isfinite(out.rewards).all()
        assert (out.ranks.min(axis=1) == ended).all()
        if step % 16 == 0:
            check_position(batch.positions(), rng.randrange(size), out)
            final = batch.final_observation(rng.randrange(setup.players))
            assert 0 <= final.min() <= final.max() <= 1
        endings.update(terminated=int(out.terminated.sum()), truncated=int(out.truncated.sum()))
        if endings.total() > 500:  # or set-ups with short games would crowd out the rest
            break
    return endings


def stress(games, seed):
    """Returns the endings, and the peak memory in MiB after each set-up."""
    rng, endings, peaks = random.Random(seed), Counter(), []
    with tqdm(total=games, unit="game", disable=None) as bar:
        while endings.total() < games:
            setup = random_setup(rng)
            try:
                endings += play(setup, rng)
            except Exception as error:
                error.add_note(f"with {setup}")
                raise
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
            bar.update(endings.total() - bar.n)
    return endings, peaks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    endings, peaks = stress(**vars(parser.parse_args()))
    half, end = peaks[len(peaks) // 2], peaks[-1]
    print(f"{endings.total():,} games in {len(peaks):,} set-ups: {dict(endings)}")
    print(f"Peak memory: {half:.0f} MiB at half time, and {end:.0f} MiB at the end.")
    assert end < 1.15 * half, "Memory grew."
