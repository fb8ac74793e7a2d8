"""Every game keeps the AEC env's promises and passes PettingZoo's own tests."""

import subprocess
import sys

import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

from icegames.envs import glacier_collapse_v0, ice_dice_v0
from support.contract import PROMISES
from support.games import each_setup, started


@pytest.mark.slow
@each_setup
@pytest.mark.parametrize("promise", PROMISES, ids=lambda check: check.__name__)
def test_promise(promise, game, options):
    promise(game, options)


# PettingZoo gives this advice for every masked env that is not on its own list.
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy array")
@pytest.mark.filterwarnings("ignore:Observation space for each agent probably should be")
@pytest.mark.filterwarnings("ignore:.*unknown option 'options'")  # which it passes on purpose
@each_setup
def test_pettingzoo_api_test(game, options):
    api_test(game.env(**options), num_cycles=100)


@each_setup
def test_pettingzoo_seed_test(game, options):
    seed_test(lambda: game.env(**options), num_cycles=100)


@pytest.mark.parametrize("name", ["ice_dice-v0", "glacier_collapse-v0"])
def test_pettingzoo_makes_the_games_by_name(name):
    env = pettingzoo.make("aec", f"icegames/{name}", players=3)
    env.reset(seed=0)
    assert (env.unwrapped.position()["game"], env.num_agents) == (name, 3)


def test_the_waiting_players_one_action_is_to_do_nothing():
    assert started(ice_dice_v0, {}).observe("player_1")["action_mask"].argmax() == 8
    env = started(glacier_collapse_v0, {})
    env.step(2 * 16 + 1)
    assert env.observe("player_0")["action_mask"].argmax() == 2 * 16 + 1


@pytest.mark.slow
def test_importing_the_games_loads_neither_torch_nor_pygame():
    program = (
        "import sys; from icegames.envs import ice_dice_v0, glacier_collapse_v0;"
        "print(sorted({'torch', 'pygame'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
