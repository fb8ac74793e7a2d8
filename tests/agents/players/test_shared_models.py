"""Threads that share a user's agent or model get the answers that one thread gets."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

from icegames.agents import evaluate, make_agent
from icegames.agents.sb3 import OneSeatVecEnv
from icegames.envs import make_setup

POND = make_setup("ice_dice", board="pond", max_cycles=6, view="compact")


def let_others_run(*_):
    time.sleep(0.0005)


class Slow:
    def act(self, env):
        let_others_run()
        return env.table().legal_actions()[-1]


class Remembering(Slow):
    def new_game(self):
        return Remembering()


def module_with_dropout():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(POND.observer.size, POND.observer.action_count), nn.Dropout())
    module[0].register_forward_hook(let_others_run)
    return module


def sb3_model():
    """Its policy keeps the last distribution that it made."""
    model = MaskablePPO("MlpPolicy", OneSeatVecEnv(POND, 1, "random"), seed=0)
    make = model.policy.get_distribution
    model.policy.get_distribution = lambda seen: (make(seen), let_others_run())[0]
    return model


@pytest.mark.parametrize("make", [Slow, Remembering, module_with_dropout, sb3_model])
def test_threads_get_the_moves_of_one_thread(make):
    records = evaluate(POND, ["random"], games=4, records=True).records
    tables = [table for game in records for table, action in game.frames() if action is not None]
    agent = make_agent(make(), POND)

    def move(table):
        return (agent.new_game() if make is Remembering else agent).act(table)

    with ThreadPoolExecutor(4) as threads:
        shared = list(threads.map(move, tables))
    assert np.array_equal(shared, list(map(move, tables)))
