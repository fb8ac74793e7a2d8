"""Ray unpickles arrays as views of its read-only store. Pickle's protocol 5 does the same here."""

import pickle

import gymnasium
import numpy as np
import pytest

from icegames.agents import make_agent
from icegames.agents.sb3 import OneSeatVecEnv
from icegames.envs import TransitionCollector, glacier_collapse_v0, ice_dice_v0

ICE = "icegames/IceDice-v0"
SHAPED = {"board": "pond", "max_cycles": 4, "shaping": 0.5, "view": "moves"}


def assert_plays_on_alike(thing, play):
    buffers = []
    content = pickle.dumps(thing, protocol=5, buffer_callback=buffers.append)
    store = [bytearray(buffer.raw()) for buffer in buffers]
    before = [bytes(buffer) for buffer in store]
    assert store
    twin = pickle.loads(content, buffers=[memoryview(buffer).toreadonly() for buffer in store])
    np.testing.assert_equal([play(twin) for _ in range(12)], [play(thing) for _ in range(12)])
    assert store == before  # kernels write where NumPy would refuse to


def first_moves(env):
    return env.positions().action_mask().argmax(axis=1)


@pytest.mark.parametrize(
    ("game", "options"), [(ice_dice_v0, SHAPED), (glacier_collapse_v0, {"max_cycles": 3})]
)
def test_the_aec_and_parallel_envs(game, options):
    def play_aec(env):
        if env.positions().is_over[0]:
            env.reset()
        env.step(first_moves(env)[0])
        return env.last()

    def play_parallel(env):
        if not env.agents:
            env.reset()
        return env.step(dict.fromkeys(env.agents, first_moves(env)[0]))

    for make, play in ((game.env, play_aec), (game.parallel_env, play_parallel)):
        env = make(**options)
        env.reset(seed=0)
        play(env)
        assert_plays_on_alike(env, play)


@pytest.mark.parametrize("copy", [True, False])
def test_the_batch_and_its_collector(copy):
    def play(collector):
        step, transitions = collector.step(first_moves(collector.batch))
        return [np.array(part) for part in step], tuple(transitions)

    collector = TransitionCollector(ice_dice_v0.batch(3, seed=0, copy=copy, **SHAPED))
    collector.reset()
    play(collector)
    assert_plays_on_alike(collector, play)


def test_a_table_and_positions():
    def play(table):
        table.roll(0) if table.chances else table.play(table.legal_actions()[0])
        return table.position()

    assert_plays_on_alike(ice_dice_v0.table(), play)
    batch = ice_dice_v0.batch(3, seed=0)
    batch.reset()
    assert_plays_on_alike(batch.positions(), lambda p: (p.observation(), p.states.flags.writeable))


def test_the_one_seat_envs():
    def play_one(env):
        step = env.step(first_moves(env.unwrapped)[0])
        return step, env.reset() if any(step[2:4]) else None

    settings = {"opponent": ["random", "greedy"], **SHAPED}
    one, many = gymnasium.make(ICE, **settings), gymnasium.make_vec(ICE, 3, **settings)
    sb3 = OneSeatVecEnv(one, 3, "random", seed=0)
    one.reset(seed=0), many.reset(seed=0), sb3.reset()
    assert_plays_on_alike(one, play_one)
    for env in (many, sb3):
        assert_plays_on_alike(env, lambda env: env.step(first_moves(env)))


@pytest.mark.parametrize("name", ["random", "walker", "optimal", "pretrained"])
def test_the_agents(name):
    batch = ice_dice_v0.batch(8, seed=0, **({"board": "pond"} if name == "optimal" else {}))
    batch.reset()
    assert_plays_on_alike(make_agent(name, batch), lambda agent: agent.act(batch))
