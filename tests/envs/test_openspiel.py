"""The games in OpenSpiel, under its own checks and algorithms."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import evaluate_bots, mcts
from open_spiel.python.observation import make_observation

import icegames.envs.openspiel  # noqa: F401
from icegames.envs import IceGamesError, ice_dice_v0
from support.games import LOOPS, SETUPS, SMALL_BOARD

EXPLICIT = [name for name in SETUPS if SETUPS[name][1].get("board") != "generated"]
VIEWS = ["plain", "compact", "planes", "moves"]


def load(name, **changes):
    game, options = SETUPS[name]
    parameters = {"options": json.dumps(options | changes)}
    return pyspiel.load_game(f"icegames_{game.table().setup.name}", parameters)


def advanced(game, steps=9):
    state = game.new_initial_state()
    while state.move_number() < steps or state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    return state


def within_bounds(state):
    game = state.get_game()
    rolls = sum(step.player == pyspiel.PlayerId.CHANCE for step in state.full_history())
    assert rolls <= game.max_chance_nodes_in_history()
    assert len(state.chance_outcomes()) <= game.max_chance_outcomes()


def simulate(game):
    pyspiel.random_sim_test(game, 2, serialize=True, verbose=False, state_checker_fn=within_bounds)


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPLICIT)
def test_it_passes_openspiels_own_test(name):
    simulate(load(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["circuit", "thin_ice"])
@pytest.mark.parametrize("view", VIEWS[1:])
def test_it_passes_in_every_view(name, view):
    simulate(load(name, view=view))


@pytest.mark.parametrize(
    ("text", "utility", "lowest", "highest"),
    [
        ("ice_dice", "ZERO_SUM", -1, 1),
        ("ice_dice(players=3,board=pond,full_roll=False)", "ZERO_SUM", -0.5, 1),
        ("glacier_collapse(players=1,size=7)", "GENERAL_SUM", -0.25, 1),
        ("glacier_collapse(eaten_reward=0.5)", "GENERAL_SUM", 0, 1),
        ('glacier_collapse(options={"eaten_reward":-3})', "GENERAL_SUM", -3, 1),
    ],
)
def test_the_utility_follows_the_options(text, utility, lowest, highest):
    game = pyspiel.load_game(f"icegames_{text}")
    assert game.get_type().utility.name == utility
    assert (game.min_utility(), game.max_utility()) == (lowest, highest)


@pytest.mark.parametrize("name", ["circuit", "thin_ice"])
@pytest.mark.parametrize("view", VIEWS)
def test_a_tensor_is_the_envs_observation_with_its_parts(name, view):
    (maker, options), game = SETUPS[name], load(name, view=view)
    state, env, observer = advanced(game), maker.env(**options, view=view), make_observation(game)
    env.reset(options={"position": json.loads(str(state))})
    assert state.legal_actions_mask() == env.last()[0]["action_mask"].tolist()
    for seat, agent in enumerate(env.possible_agents):
        seen = env.observe(agent)["observation"]
        tensor = np.reshape(state.observation_tensor(seat), game.observation_tensor_shape())
        assert np.array_equal(tensor, seen)
        observer.set_from(state, seat)
        parts = {"moves": (slice(None), seen.shape)} if view == "moves" else env.observation_parts
        assert list(observer.dict) == list(parts)
        for part, (where, shape) in parts.items():
            assert np.array_equal(observer.dict[part], seen[where].reshape(shape))


def test_copies_stand_alone(tmp_path):
    (tmp_path / "a (b), c.txt").write_text("\n".join(SMALL_BOARD))
    game = pyspiel.load_game("icegames_ice_dice", {"board": str(tmp_path / "a (b), c.txt")})
    (tmp_path / "a (b), c.txt").unlink()
    state = advanced(game, 4)
    before, text = str(state), pyspiel.serialize_game_and_state(game, state)
    for copy in (
        state.clone(),
        pickle.loads(pickle.dumps(state)),
        pyspiel.deserialize_game_and_state(text)[1],
        pyspiel.load_game(str(game)).new_initial_state(before),
        pickle.loads(pickle.dumps(game)).new_initial_state(json.loads(before)),
    ):
        assert (str(copy), copy.observation_tensor()) == (before, state.observation_tensor())
        copy.apply_action(copy.legal_actions()[0])
        assert str(copy) != str(state) == before


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"board": "generated"}, "when a board is generated"),
        ({"view": "compat"}, "Did you mean 'compact'"),
        ({"players": 9}, "players"),
        ({"options": "{players: 3}"}, "bad JSON"),
        ({"options": "[3]"}, "a JSON object"),
        ({"options": '{"shaping": 1}'}, "no shaping"),
        ({"options": '{"players": 3}', "players": 4}, "not both"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(IceGamesError, match=message):
        pyspiel.load_game("icegames_ice_dice", parameters)


def test_a_few_generated_boards_are_a_chance_step():
    state = load("generated", board_seeds=[10, 60]).new_initial_state()
    assert state.chance_outcomes() == [(outcome, 1 / 50) for outcome in range(50)]
    assert state.get_game().max_chance_outcomes() == 50


def test_states_from_different_starts_have_different_information_states():
    game = load("sprint")
    states = [game.new_initial_state(str(advanced(game, steps))) for steps in (4, 8)]
    states.append(game.new_initial_state())
    assert len({state.information_state_string(0) for state in states}) == 3
    for state in states:
        state.apply_action(state.legal_actions()[0])
        text = pyspiel.serialize_game_and_state(game, state)
        for copy in (state.clone(), pyspiel.deserialize_game_and_state(text)[1]):
            assert copy.information_state_string(1) == state.information_state_string(1)
    assert states[-1].information_state_string(0) == states[-1].history_str()


def test_zerosum_gives_glacier_collapse_the_returns_that_alphazero_assumes():
    game = pyspiel.load_game("zerosum(game=icegames_glacier_collapse(size=7,max_cycles=5))")
    state = game.new_initial_state()
    assert len(state.observation_tensor(0)) == game.observation_tensor_size()
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[-1])
    assert state.returns()[0] == -state.returns()[1] != 0


def test_an_illegal_action_changes_nothing():
    state = advanced(load("sprint"))
    before = str(state), state.history()
    with pytest.raises(IceGamesError, match="cannot"):
        state.apply_action(state.legal_actions_mask().index(0))
    assert (str(state), state.history()) == before


def test_its_rl_environment_pays_what_the_table_does():
    env = rl_environment.Environment(load("thin_ice"))
    env.seed(0)
    step, paid = env.reset(), np.zeros(4)
    while not step.last():
        step = env.step([step.observations["legal_actions"][step.current_player()][-1]])
        paid += step.rewards
    assert paid.any()
    assert paid.tolist() == env.get_state.table.payoffs()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [("sprint", {"board": SMALL_BOARD}), ("glacier", {"size": 7, "cracks": LOOPS})],
)
def test_mcts_plays_whole_games(name, options):
    game, rng = load(name, **options), np.random.RandomState(0)
    rollouts = mcts.RandomRolloutEvaluator(1, rng)
    bots = [mcts.MCTSBot(game, 2, 20, rollouts, random_state=rng) for _ in range(2)]
    state = game.new_initial_state()
    assert evaluate_bots.evaluate_bots(state, bots, rng) == state.table.payoffs()
    assert state.is_terminal()


def test_mcts_finds_a_win_from_one_of_our_positions():
    table, rng = ice_dice_v0.table(board=SMALL_BOARD), np.random.RandomState(0)
    wins = []
    while not wins or len(table.legal_actions()) <= len(wins):
        table = ice_dice_v0.table(board=SMALL_BOARD) if table.is_over else table
        if table.chances:
            table.roll(rng.randint(table.chances))
        else:
            table.play(rng.choice(table.legal_actions()))
        wins = [action for action in table.legal_actions() if is_win(table, action)]
    game = load("sprint", board=SMALL_BOARD, max_cycles=200)
    bot = mcts.MCTSBot(game, 2, 30, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
    assert bot.step(game.new_initial_state(table.position())) in wins


def is_win(table, action):
    after = table.copy()
    after.play(action)
    return after.payoffs()[table.player] == 1


@pytest.mark.slow
def test_a_new_process_unpickles_a_state_and_exits_cleanly():
    state = advanced(load("sprint"))
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    done = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps(state), capture_output=True
    )
    assert (done.returncode, done.stdout.decode().strip()) == (0, str(state)), done.stderr
