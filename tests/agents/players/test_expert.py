"""`expert`: its values, its analysis and its play."""

import numpy as np
import pytest

from icegames.agents import evaluate, make_agent, solve
from icegames.envs import IceGamesError, glacier_collapse_v0, ice_dice_v0, make_setup
from support.games import SETUPS, each_setup, is_over, mask_of, started
from support.runs import tiny_td_run

pytestmark = pytest.mark.slow

EXTREMES = {
    "sixteen": (ice_dice_v0, {"players": 16, "board": ["N" * 8, *["." * 8] * 5, "S" * 8]}),
    "listed": (ice_dice_v0, {"boards": ["pond", "maze"], "objective": "king_of_the_hill"}),
    "vast": (ice_dice_v0, {"board": "generated", "board_size": 64, "max_cycles": 10}),
    "vast_sheet": (glacier_collapse_v0, {"size": 60}),
    "sliver": (glacier_collapse_v0, {"size": [7, 30], "players": 3}),
}


def steps_of(table, agent, rng):
    """Play to the end, pausing before each roll and move, and once more at the end."""
    while not table.is_over:
        yield
        if table.chances:
            table.roll(int(rng.integers(table.chances)))
        else:
            table.play(agent.act(table))
    yield


@pytest.mark.parametrize(("game", "options"), (SETUPS | EXTREMES).values(), ids=SETUPS | EXTREMES)
def test_every_state_has_a_value_and_the_last_is_the_result(game, options):
    table = game.table(**options)
    expert = make_agent("expert", table, simulations=4)
    for _ in steps_of(table, expert, np.random.default_rng(0)):
        chances = expert.fate_chances(table)
        assert chances.min() >= 0 and np.allclose(chances.sum(axis=1), 1, atol=1e-5)
    assert np.allclose(expert.values(table), table.payoffs())


@pytest.mark.parametrize("game", [ice_dice_v0, glacier_collapse_v0])
def test_a_forfeit_is_valued_as_the_env_pays_it(game):
    env = started(game, {})
    expert, offender = make_agent("expert", env), env.table().player
    with pytest.warns(UserWarning, match="forfeit"):
        env.step(mask_of(env).argmin())
    assert expert.values(env).tolist() == list(env.rewards.values())
    out, unfinished = expert.fate_chances(env)[:, 4:].T
    assert out[offender] == unfinished[1 - offender] == 1


def test_its_values_are_close_to_the_solvers():
    env = started(ice_dice_v0, {})
    expert, solution, errors = make_agent("expert", env), solve(env), []
    for seed in range(10):
        env.reset(seed=seed)
        while not is_over(env):
            errors.append(expert.fate_chances(env)[0, 0] - solution.value(env.unwrapped.position()))
            env.step(expert.act(env))
    assert np.abs(errors).mean() < 0.01


@each_setup
def test_an_analysis_lists_every_action_and_depends_on_the_position_alone(game, options):
    env = started(game, options)
    expert = make_agent("expert", env, simulations=30)
    for seed in range(12):
        if is_over(env):
            break
        analysis = expert.analyse(env)
        actions, values, first_chances, simulations = analysis
        assert sorted(actions) == np.flatnonzero(mask_of(env)).tolist()
        assert (np.diff(values) <= 0).all() and simulations.min() >= 1
        assert np.array_equal(first_chances, analysis.place_chances[:, 0])
        assert (analysis.finish_chances + analysis.out_chances <= 1 + 1e-5).all()
        fresh = make_agent("expert", env, seed=seed, seconds=1).analyse(env, simulations=30)
        assert all(map(np.array_equal, fresh, analysis))
        assert actions[0] == expert.act(env)
        env.step(actions[0])


@pytest.mark.parametrize("players", [1, 2, 4])
def test_nobody_who_follows_the_analysis_runs_out_of_time(players):
    env = glacier_collapse_v0.env(players=players)
    expert = make_agent("expert", env, simulations=10)
    for seed in range(20):
        env.reset(seed=seed)
        while not is_over(env):
            env.step(expert.analyse(env).actions[0])
        position = env.unwrapped.position()
        assert position["outcome"]["reason"] == "ice_empty" and position["round"] < 30


def test_with_first_place_gone_it_races_for_second():
    table = glacier_collapse_v0.table(players=3)
    changes = {
        "player": 1,
        "tokens": [[15, 15], [12, 12], [11, 11]],
        "status": ["finished", "ice", "ice"],
        "places": [1, None, None],
    }
    table.load(table.position() | changes)
    analysis = make_agent("expert", table).analyse(table)
    assert not analysis.first_chances.any()
    assert analysis.place_chances[0, 1] > 0.8 and analysis.values[0] > analysis.values[-1] + 0.05


def test_it_takes_fewer_risks_when_every_place_pays_alike():
    def eaten(**options):
        setup = make_setup("glacier_collapse", **options)
        result = evaluate(setup, ["expert:simulations=4", "greedy"], games=300)
        return result.agents[0].fates["eaten"]

    assert eaten(place_rewards=[1, 1], eaten_reward=-5).high < eaten(eaten_reward=0.25).low


def test_it_beats_greedy_in_glacier_collapse():
    result = evaluate(make_setup("glacier_collapse"), ["expert:simulations=8", "greedy"], games=400)
    assert result.agents[0].first.low > 0.55


def test_it_searches_over_a_users_network_and_a_run_named_expert_wins(tmp_path, monkeypatch):
    table = ice_dice_v0.table()
    shipped, run = make_agent("expert", table).values(table), tiny_td_run(tmp_path / "expert")
    own = make_agent(run, table).values(table)
    assert not np.array_equal(own, shipped)
    assert np.array_equal(make_agent("expert", table, network=run).values(table), own)
    monkeypatch.chdir(tmp_path)
    assert np.array_equal(make_agent("expert", table).values(table), own)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"simulations": 0}, "simulations is a whole number"),
        ({"simulations": 5, "seconds": 1}, "not both"),
        ({"network": 3}, "is a td run"),
        ({"network": "no/such/run"}, "no run folder"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(IceGamesError, match=message):
        make_agent("expert", make_setup("ice_dice"), **settings)


def test_it_refuses_to_value_another_game():
    with pytest.raises(IceGamesError, match="was made for"):
        make_agent("expert", ice_dice_v0.table()).values(ice_dice_v0.table(players=3))
