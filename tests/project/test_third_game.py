"""A game that is defined in the tests alone gets everything that the shipped games have."""

import gymnasium
import numpy as np
import pyspiel
import pytest
from fastapi.testclient import TestClient
from pettingzoo.test import api_test, parallel_api_test

from icegames.agents import evaluate, make_agent, train
from icegames.envs import IceGamesError, make_setup, openspiel
from icegames.envs.adapters.makers import register
from icegames.envs.core.registry import GAMES
from icegames.scripts.web.app import build_app
from icegames.scripts.web.players import Players
from support import pig as pig_rules
from support.contract import PROMISES

pig = register(pig_rules)  # the one registration
# Other tests list the shipped games, so Pig is known only while these run.
ENTRIES = [(GAMES, "pig-v0"), (gymnasium.registry, "icegames/Pig-v0")]
ENTRIES = [(where, name, where.pop(name)) for where, name in ENTRIES]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for entry in ENTRIES:
        monkeypatch.setitem(*entry)


def test_it_has_the_parallel_and_one_seat_envs_and_a_table():
    parallel_api_test(pig.parallel_env(on_illegal="forfeit"), num_cycles=20)
    envs = gymnasium.make_vec("icegames/Pig-v0", 4, opponent="random")
    envs.reset(seed=0)
    assert any(envs.step(make_agent("random", envs, n).act(envs))[2].any() for n in range(200))
    table = pig.table()
    before = table.key()
    table.play(0)
    assert (table.chances, table.key() != before) == (6, True)


def test_it_is_an_openspiel_game():
    openspiel.register("pig-v0")
    pyspiel.random_sim_test(pyspiel.load_game("icegames_pig(players=3,target=8)"), 2, True, False)


def test_it_refuses_the_views_and_shaping_that_it_lacks():
    with pytest.raises(IceGamesError, match="Choose from: plain"):
        pig.env(view="compact")
    with pytest.raises(IceGamesError, match="no potential"):
        pig.env(shaping=1)


def test_the_page_lists_only_the_games_that_it_can_show(tmp_path):
    app = build_app(Players([]), make_setup("ice_dice"), tmp_path)
    client = TestClient(app, "http://localhost")
    assert list(client.get("/api/menu").json()["games"]) == ["ice_dice", "glacier_collapse"]
    refused = client.post(
        "/api/games", json={"game": "pig", "options": {}, "seats": ["person"] * 2}
    )
    assert (refused.status_code, "cannot show pig" in refused.json()["error"]) == (400, True)


@pytest.mark.parametrize("promise", PROMISES, ids=lambda check: check.__name__)
def test_it_keeps_the_promises_of_the_aec_env(promise):
    promise(pig, {"players": 3})


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_pettingzoos_api_test_and_is_drawn():
    env = pig.env(render_mode="rgb_array")
    api_test(env, num_cycles=100)
    env.reset(seed=0)
    assert env.render().std() > 0


@pytest.mark.slow
def test_its_batch_agrees_with_its_aec_env():
    env, batch = pig.env(), pig.batch(8, seed=3)
    agent, out = make_agent("random", batch), batch.reset()
    env.reset(seed=3)
    while not out.terminated[0]:
        assert np.array_equal(out.observation[0], env.last()[0]["observation"])
        actions = agent.act(batch)
        env.step(actions[0])
        out = batch.step(actions)
    assert list(out.rewards[0]) == list(env.rewards.values())


@pytest.mark.slow
def test_search_beats_random():
    result = evaluate(make_setup("pig"), ["search:simulations=100", "random"], games=400)
    assert result.agents[0].first.low > 0.6


@pytest.mark.slow
def test_training_beats_random(tmp_path):
    run = train("pig", out=tmp_path, steps=100_000, reports={"count": 1}, learning={"games": 128})
    assert evaluate(make_setup("pig"), [run, "random"], games=1000).agents[0].first.low > 0.6


@pytest.mark.slow
def test_td_beats_random_and_expert_is_search_unless_it_is_given_that_run(tmp_path):
    setup = make_setup("pig")
    run = train("pig", out=tmp_path, algorithm="td", steps=200_000, reports={"count": 1})
    for agent in (run, f"expert:network={run},simulations=10"):
        assert evaluate(setup, [agent, "random"], games=1000).agents[0].first.low > 0.65
    assert type(make_agent("expert", setup)) is type(make_agent("search", setup))


def test_it_has_no_baselines_until_somebody_writes_them():
    with pytest.raises(IceGamesError, match="has no 'walker'"):
        make_agent("walker", make_setup("pig"))


def test_its_luck_is_taken_out_only_with_a_value_function():
    with pytest.raises(IceGamesError, match="Nothing can value"):
        evaluate(pig.env(), ["random"], games=4, adjust_luck=True)

    def even(positions):
        return np.full((len(positions), 2), 0.5), np.zeros((len(positions), 2))

    own = evaluate(pig.env(), ["random"] * 2, games=20, adjust_luck=even).agents[0]
    assert own.first_adjusted.low < 0.5 < own.first_adjusted.high
