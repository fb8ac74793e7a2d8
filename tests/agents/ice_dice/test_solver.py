"""`solve` against brute force, simulated play and a separate prototype's figures."""

import gc

import numpy as np
import pytest

from icegames.agents import evaluate, make_agent, solve
from icegames.agents.ice_dice.solver import solution as solving
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from support.brute_force import BruteForce

TINY = ["N.1", "W#E", ".S."]
LOCKED = ["S#.N", "..##"]  # each token can end up in the other's only way through
NORTH, SOUTH = [0, 1], [6, 7]  # among the default board's gray squares


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"board": TINY, "starts": [[0, 0], [2, 1]]},
        {"board": TINY, "starts": [[1, 0], [0, 0]], "full_roll": False},
        {"board": TINY, "starts": [[0, 0], [1, 2]], "objective": "there_and_back"},
        {"board": TINY, "starts": [[2, 1], [1, 0]], "objective": "around_the_world"},
        {"board": TINY, "starts": [[0, 0], [1, 0]], "objective": ["1", "1", "left"]},
        {"board": [".N.", "W.E", ".S."], "starts": [[0, 1], [1, 2]], "objective": "there_and_back"},
        {"board": LOCKED, "starts": [[0, 0], [0, 3]]},
    ],
    ids=str,
)
def test_every_action_has_its_brute_force_value(options):
    brute = BruteForce(**options)
    expected, solution = brute.action_values(), solve(make_setup("ice_dice", **options))
    for game, actions, values in zip(brute.games, brute.actions, expected, strict=True):
        own = values if game.player == 0 else 1 - values
        found = solution.action_values(game.position())
        assert found == pytest.approx(dict(zip(actions, own, strict=True)), abs=1e-6)
    assert solution.game_value == pytest.approx(brute.start_value, abs=1e-6)
    assert solution.endless == (options["board"] is LOCKED)


@pytest.mark.slow
def test_a_game_that_never_ends_is_worth_a_half():
    env = ice_dice_v0.env(board=["N##", "#.#", "#S#"])
    assert solve(env).endless
    result = evaluate(env, ["optimal", "optimal"], games=400)
    assert result.truncated > 0
    assert solve(env).game_value == pytest.approx(0.5, abs=1e-6)


@pytest.mark.slow
def test_the_choice_of_starts_is_the_best_of_the_fixed_ones():
    env = ice_dice_v0.env(board=TINY)
    grays, solution = [[0, 0], [1, 0], [1, 2], [2, 1]], solve(env)
    worst_cases = []
    for first in grays:
        others = [gray for gray in grays if gray != first]
        games = [BruteForce(board=TINY, starts=[first, second]) for second in others]
        worst_cases.append(min((game.action_values(), game.start_value)[1] for game in games))
    env.reset(seed=0)
    assert list(solution.action_values(env.position()).values()) == pytest.approx(
        worst_cases, abs=1e-6
    )
    assert solution.value(env.position()) == pytest.approx(max(worst_cases), abs=1e-6)


@pytest.mark.parametrize(("full_roll", "first_mover"), [(True, 0.522), (False, 0.563)])
def test_the_first_movers_edge_from_north_against_south(full_roll, first_mover):
    chances = solve(ice_dice_v0.env(full_roll=full_roll)).first_mover
    assert chances[np.ix_(NORTH, SOUTH)].mean() == pytest.approx(first_mover, abs=5e-4)


@pytest.mark.slow
def test_optimal_wins_as_often_as_the_solution_says():
    env = ice_dice_v0.env(board=TINY, objective="there_and_back", starts=[[0, 0], [1, 2]])
    won = evaluate(env, ["optimal", "optimal"], games=8000).agents[0].seats[0].first
    assert won.low < solve(env).game_value < won.high


def test_optimal_plays_a_best_move_in_each_game_of_a_batch():
    batch = ice_dice_v0.batch(20, seed=0, board="pond")
    agent, solution = make_agent("optimal", batch), solve(batch)
    batch.reset()
    for _ in range(10):
        actions = agent.act(batch)
        for game, action in enumerate(actions):
            values = solution.action_values(batch.positions().table(game).position())
            assert values[action] == pytest.approx(max(values.values()), abs=1e-8)
        batch.step(actions)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("ice_dice", {"objective": "king_of_the_hill"}, "million positions.*'expert'"),
        ("ice_dice", {"players": 3}, "positions.*'expert'"),
        ("ice_dice", {"board": "generated"}, "one board"),
        ("ice_dice", {"board": ["N" + "." * 63, *["." * 64] * 62, "S" + "." * 63]}, "4,096 open"),
        ("ice_dice", {"objective": ["left", "home"] * 16}, "shorten the race"),
        ("glacier_collapse", {}, "Only Ice Dice"),
    ],
)
def test_what_is_too_large_is_refused_with_its_size(game, options, message):
    with pytest.raises(IceGamesError, match=message):
        solve(make_setup(game, **options))


@pytest.mark.slow
def test_the_cache_is_used_and_a_damaged_entry_is_solved_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ICEGAMES_CACHE", str(tmp_path))
    layers, solve_layer = [], solving.solve_layer
    monkeypatch.setattr(solving, "solve_layer", lambda *a: layers.append(0) or solve_layer(*a))

    def solved(**options):
        gc.collect()  # a solution that is still in use is shared without the disk
        layers.clear()
        env = ice_dice_v0.env(board="rink", **options)
        return solve(env).first_mover[0, 1], bool(layers)

    value, worked = solved()
    assert (worked, solved()) == (True, (value, False))
    (entry,) = (tmp_path / "solutions").iterdir()
    whole = entry.read_bytes()
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for damaged in (b"", whole[:7], whole[:-1], flipped, b"{}" * 50):
        entry.write_bytes(damaged)
        assert solved() == (value, True)
        assert entry.read_bytes() == whole
    assert solved(full_roll=False)[0] != value
