"""What every built-in agent promises, and how the baselines play."""

import copy
import random
import sys
import types

import numpy as np
import pytest

from icegames.agents import BatchAgent, evaluate, make_agent
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0, make_setup
from support.games import each_setup, is_over, mask_of, snapshot, started, turns

PRETRAINED = [
    ("ice_dice", {}),
    ("ice_dice", {"objective": "there_and_back"}),
    ("ice_dice", {"objective": "around_the_world"}),
    ("ice_dice", {"objective": "king_of_the_hill"}),
    ("glacier_collapse", {}),
    ("glacier_collapse", {"players": 4}),
]


@pytest.mark.slow
@each_setup
@pytest.mark.parametrize(
    "name", ["random", "walker", "greedy", "search:simulations=16", "expert:simulations=4"]
)
def test_an_agent_plays_legally_and_leaves_the_env_as_it_was(name, game, options):
    env = started(game, options)
    twin, agent = copy.deepcopy(env), make_agent(name, env)
    for _ in zip(turns(env, random.Random(0)), turns(twin, random.Random(0)), strict=True):
        if not is_over(env):
            assert mask_of(env)[agent.act(env)]
        assert snapshot(env) == snapshot(twin)
    with pytest.raises(IceGamesError, match="over"):
        agent.act(env)


@pytest.mark.slow
@each_setup
@pytest.mark.parametrize("name", ["random", "walker", "greedy"])
def test_on_a_batch_it_picks_what_its_probabilities_allow(name, game, options):
    batch = game.batch(32, seed=0, **options)
    agent, out = make_agent(name, batch), batch.reset()
    for _ in range(30):
        chances, actions = agent.action_probabilities(batch), agent.act(batch)
        assert np.allclose((chances * out.action_mask).sum(1), 1)
        assert chances[np.arange(32), actions].all()
        out = batch.step(actions)


def test_the_ice_dice_walker_takes_the_fewest_side_steps_to_its_stop():
    table = ice_dice_v0.table(board=["N...", ".##.", "....", "S..."], starts=[[0, 0], [3, 0]])
    table.roll(0)
    table.roll(1)
    assert len(table.legal_actions()) == 2
    assert table.describe(make_agent("walker", table).act(table)) == "slide south"


@pytest.mark.slow
def test_the_glacier_walker_goes_round_a_lake_that_it_could_cross():
    env = started(glacier_collapse_v0, {"players": 1, "size": 9})
    ring = [[r, c, r, c + 1] for r in (1, 8) for c in range(1, 8)]
    ring += [[r, c, r + 1, c] for c in (1, 8) for r in range(1, 8)]
    env.reset(options={"position": env.position() | {"cracks": ring}})
    assert mask_of(env)[80]  # straight to the goal
    chosen = make_agent("walker", env).action_probabilities(env).nonzero()[0]
    assert [divmod(action, 9) for action in chosen] == [(0, 2), (2, 0)]


@pytest.mark.parametrize("game", ["ice_dice", "glacier_collapse"])
@pytest.mark.parametrize("pair", [("greedy", "walker"), ("walker", "random")])
def test_the_baselines_are_in_order(game, pair):
    assert evaluate(make_setup(game), pair, games=400).agents[0].first.low > 0.53


@pytest.mark.slow
@pytest.mark.parametrize(("game", "options"), PRETRAINED, ids=str)
def test_each_pretrained_agent_beats_walker(game, options):
    setup = make_setup(game, **options)
    result = evaluate(setup, ["pretrained", "walker"], games=600)
    assert result.agents[0].first.low > 1.1 / setup.players


def test_other_options_are_told_which_pretrained_agents_exist():
    with pytest.raises(IceGamesError, match=r"glacier_collapse with players=4.*king_of_the_hill"):
        make_agent("pretrained", ice_dice_v0.env(players=3))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("wakler", "Did you mean 'walker'"),
        ("runs/nothing", "no run folder"),
        ("nowhere:Agent", "Cannot load"),
        ("search:simulation=5", "Did you mean 'simulations'"),
        ("search:simulations=0", "from 1 to"),
        ("search:simulations=5,seconds=1", "not both"),
        (object(), "act"),
    ],
)
def test_a_bad_agent_is_named(spec, message):
    with pytest.raises(IceGamesError, match=message):
        make_agent(spec, ice_dice_v0.env())


def test_an_agent_refuses_an_env_with_other_options():
    agent = make_agent("walker", ice_dice_v0.env())
    with pytest.raises(IceGamesError, match="players=2, not 3"):
        agent.act(started(ice_dice_v0, {"players": 3}))


class Dreamer(BatchAgent):
    def seed(self, seed):
        self.draws = np.random.default_rng(seed)

    def choose(self, positions):
        mask = positions.action_mask()
        return (mask * (1 + self.draws.random(mask.shape))).argmax(1)


def test_a_users_batch_agent_is_built_from_an_env_and_seeded(monkeypatch):
    monkeypatch.setitem(sys.modules, "dreams", types.SimpleNamespace(Dreamer=Dreamer))
    env = started(ice_dice_v0, {})
    for spec in ("dreams:Dreamer", Dreamer(env)):
        actions = [make_agent(spec, env, seed=seed % 10).act(env) for seed in range(20)]
        assert (actions[:10], len(set(actions)) > 2) == (actions[10:], True)
