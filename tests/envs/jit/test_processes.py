"""Compiled code and threads must surprise nobody."""

import multiprocessing
import random

import numpy as np
import pytest
import torch

from icegames.agents import make_agent
from icegames.envs import glacier_collapse_v0, ice_dice_v0
from support.workers import play_and_send, played


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("seed", [None, 1])
def test_workers_can_use_a_batch_that_the_parent_has_used(method, seed):
    batch, context = (
        ice_dice_v0.batch(600, seed=seed, threads=2),
        multiprocessing.get_context(method),
    )
    played(batch)
    results = context.Queue()
    workers = [context.Process(target=play_and_send, args=(batch, results)) for _ in range(2)]
    for worker in workers:
        worker.start()
    games = {results.get(timeout=300), results.get(timeout=300), played(batch)}
    for worker in workers:
        worker.join()
    assert len(games) == (3 if seed is None else 1)


def test_unseeded_batches_roll_different_dice():
    assert played(ice_dice_v0.batch(50)) != played(ice_dice_v0.batch(50))


@pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])
def test_stepping_leaves_torchs_threads_and_the_global_generators_alone(game):
    def globals_now():
        generators = random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]
        return torch.get_num_threads(), torch.get_rng_state().tolist(), generators

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        before, batch, env = globals_now(), game.batch(2048, threads=2), game.env()
        played(batch)
        env.reset()
        env.step(make_agent("greedy", env, seed=None).act(env))
        assert globals_now() == before
    finally:
        torch.set_num_threads(threads)


@pytest.mark.slow
@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])
def test_many_threads_that_take_each_others_games_change_no_result(game, copy):
    one, many = (game.batch(1500, 0, copy=copy, threads=n, max_cycles=8) for n in (1, 7))
    agent = make_agent("random", one)
    one.reset(), many.reset()
    for _ in range(60):
        actions = agent.act(one)
        assert all(map(np.array_equal, one.step(actions), many.step(actions)))
