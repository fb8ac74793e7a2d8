"""`boards=[...]`, and generated boards of many sizes and densities."""

import json
import pickle
import random
from collections import Counter

import numpy as np
import pytest

from icegames.agents import evaluate, make_agent
from icegames.agents.ice_dice.solver.boards import generate_board
from icegames.agents.training.config import load_config
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from icegames.envs.adapters.records import parse_records
from icegames.envs.core.registry import setup_without_files

TINY = ["N..", ".#.", "...", "..S"]
MIRRORED = ["..N", ".#.", "...", "S.."]  # the same black squares
BOARDS = ["pond", TINY, "hourglass", MIRRORED]
VIEWS = ("plain", "compact", "planes", "moves")


def drawn(outcome, **options):
    table = ice_dice_v0.table(**options)
    table.roll(outcome)
    return table


def unpadded(rows):
    grid = np.array([list(row) for row in rows])
    is_open = grid != "#"
    return ["".join(row) for row in grid[is_open.any(1)][:, is_open.any(0)]]


def test_boards_are_padded_in_the_middle():
    rows = drawn(1, boards=["pond", TINY]).position()["board"]
    assert rows == ["#######", "##N..##", "##.#.##", "##...##", "##..S##", "#######", "#######"]


@pytest.mark.parametrize("objective", ["there_and_back", "king_of_the_hill"])
@pytest.mark.parametrize("index", range(len(BOARDS)))
def test_a_listed_board_plays_and_looks_as_it_does_alone(index, objective):
    options, rng = {"objective": objective, "max_cycles": 15}, random.Random(index)
    listed = drawn(index, boards=BOARDS, **options)
    alone = ice_dice_v0.table(board=listed.position()["board"], **options)
    while not listed.is_over:
        assert (listed.board, listed.chances) == (index, alone.chances)
        for view in ("plain", "compact", "planes"):
            assert np.array_equal(listed.observation(view=view), alone.observation(view=view))
        assert listed.legal_actions() == alone.legal_actions()
        if listed.chances:
            outcome = rng.randrange(listed.chances)
            listed.roll(outcome), alone.roll(outcome)
        else:
            action = rng.choice(listed.legal_actions())
            assert (listed.scene(), listed.describe(action)) == (
                alone.scene(),
                alone.describe(action),
            )
            listed.play(action), alone.play(action)
    assert listed.payoffs() == alone.payoffs()


@pytest.mark.parametrize("view", VIEWS)
def test_a_batch_leaves_nothing_of_the_last_board(view):
    batch = ice_dice_v0.batch(16, seed=0, boards=BOARDS, max_cycles=2, view=view, shaping=1.0)
    step, seen = batch.reset(), Counter()
    for _ in range(120):
        games = batch.positions()
        seen.update(games.board.tolist())
        assert np.array_equal(step.observation, games.observation())
        step = batch.step(step.action_mask.argmax(1))
    assert sorted(seen) == [0, 1, 2, 3]
    assert min(seen.values()) > 0.15 * seen.total()


def test_boards_that_differ_only_in_their_marks_are_told_apart():
    first, second = (drawn(index, boards=[TINY, MIRRORED]) for index in range(2))
    assert first.key() != second.key()
    first.load(second.position())
    assert (first.board, first.key()) == (1, second.key())


def test_which_board_is_in_play():
    assert ice_dice_v0.table().board == 0
    assert ice_dice_v0.table(boards=BOARDS).board == -1
    assert [drawn(i, boards=["pond", "rink", "pond"]).board for i in range(3)] == [0, 1, 0]
    table = drawn(2, board="generated", board_seeds=[40, 50])
    assert table.board == 42
    table.load(table.position())
    assert table.board == -1


def test_a_gray_square_that_the_board_lacks_is_refused():
    table = drawn(1, boards=BOARDS)
    with pytest.raises(IceGamesError, match="has only 2 gray squares"):
        table.play(15)


def test_ranges_give_the_boards_of_single_sizes():
    sides = Counter()
    for seed in range(60):
        rows = drawn(seed, board="generated", board_size=[9, 12]).position()["board"]
        own = unpadded(rows)
        assert len(rows) == 12
        assert own == list(generate_board(seed, len(own)).rows)
        sides[len(own)] += 1
    assert sorted(sides) == [9, 10, 11, 12]


@pytest.mark.slow
def test_the_widest_range_of_sizes():
    table, sides = ice_dice_v0.table(board="generated", board_size=[9, 64]), set()
    for seed in range(400):
        game = table.copy()
        game.roll(seed)
        sides.add(len(own := unpadded(game.position()["board"])))
        if len(own) > 61 and seed < 100:
            assert own == list(generate_board(seed, len(own)).rows)
    assert {9, 62, 63, 64} <= sides


def test_a_range_of_densities_spans_its_ends():
    def walls(density):
        batch = ice_dice_v0.batch(200, 0, board="generated", board_size=31, wall_density=density)
        return batch.reset().observation[:, : 31 * 31].mean(1)

    low, mixed, high = walls(0.1), walls([0.1, 0.3]), walls(0.3)
    assert mixed.mean() == pytest.approx((low.mean() + high.mean()) / 2, abs=0.02)
    assert mixed.std() > 1.2 * walls(0.2).std()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"board": "crossword", "boards": ["pond"]}, "either board or boards"),
        ({"board": None}, "Give a board"),
        ({"boards": []}, "1 to 64"),
        ({"boards": ["pond"] * 65}, "1 to 64"),
        ({"boards": 3}, "list of boards"),
        ({"boards": ["pond", "generated"]}, "cannot list 'generated'"),
        ({"boards": ["pond", "pnod"]}, r"boards\[1\].*pnod"),
        ({"boards": ["pond", None]}, r"boards\[1\]"),
        ({"boards": ["pond", 7]}, r"boards\[1\]"),
        ({"boards": ["pond", TINY], "players": 3}, r"boards\[1\]: 3 players"),
        ({"boards": ["slalom", "pond"], "objective": "1"}, r"boards\[1\].*checkpoint 1"),
        ({"boards": ["pond", TINY], "objective": "around_the_world"}, "2 stops here and 4"),
        ({"boards": ["pond", TINY], "starts": [[0, 2], [6, 2]]}, r"boards\[1\]: The start"),
        ({"board_size": [13, 9]}, "lowest, highest"),
        ({"board_size": [9, 65]}, "from 9 to 64"),
        ({"board_size": [9.0, 11]}, "whole number"),
        ({"wall_density": [0.1, 0.2, 0.3]}, "lowest, highest"),
        ({"wall_density": [0.1, float("nan")]}, "from 0.1 to 0.4"),
        (
            {"board": "generated", "board_size": [9, 11], "starts": [[0, 4], [0, 6]]},
            "one board_size",
        ),
    ],
)
def test_bad_options_name_the_cause(options, words):
    with pytest.raises(IceGamesError, match=words):
        make_setup("ice_dice", **options)


def test_each_option_replaces_the_other_and_unset_ones_are_not_stored():
    usual, listed = make_setup("ice_dice"), make_setup("ice_dice", boards=["pond", "rink"])
    assert "boards" not in usual.option_values()
    assert "board" not in listed.option_values()
    assert usual.with_options(boards=["pond", "rink"]).options == listed.options
    assert listed.with_options(board="crossword").options == usual.options
    assert pickle.loads(pickle.dumps(listed)).options == listed.options
    assert usual.differences(listed) == "board='crossword', not boards=['pond', 'rink']"
    assert listed.differences(usual) == "boards=['pond', 'rink'], not board='crossword'"
    assert listed.in_words() == "ice_dice with boards=['pond', 'rink']"
    spelled_out = [generate_board(1).rows, "rink"]
    assert "boards=" in listed.differences(listed.with_options(boards=spelled_out))


def test_files_are_read_once_and_never_from_a_record(tmp_path):
    (file := tmp_path / "tiny.txt").write_text("\n".join(TINY))
    for boards in (["pond", file], f"pond,{file}", f"pond, {file},"):
        assert make_setup("ice_dice", boards=boards).options.boards == ["pond", TINY]
    env = ice_dice_v0.env(boards=["pond", file])
    record = evaluate(env, ["random", "random"], games=2, records=True).records[0]
    assert "tiny.txt" not in record.to_text()
    assert parse_records(record.to_text())[0].final_table().key() == record.final_table().key()
    for boards in (["pond", str(file)], str(file), f"pond,{file}"):
        with pytest.raises(IceGamesError, match="never a file"):
            setup_without_files("ice_dice", json.loads(json.dumps({"boards": boards})))


def test_a_config_finds_its_boards_and_a_flag_replaces_them(tmp_path):
    (tmp_path / "tiny.txt").write_text("\n".join(TINY))
    (config := tmp_path / "mix.toml").write_text('[options]\nboards = ["pond", "tiny.txt"]\n')
    assert load_config("ice_dice", config, {}).options["boards"] == ["pond", TINY]
    options = load_config("ice_dice", config, {"options": {"board": "rink"}}).options
    assert (options["board"], "boards" in options) == ("rink", False)


def test_the_solver_refuses():
    with pytest.raises(IceGamesError, match="a solution is for one board"):
        make_agent("optimal", ice_dice_v0.env(boards=["pond", "rink"]))


def test_an_env_that_outgrows_its_cache_of_maps_shows_the_same():
    env = ice_dice_v0.env(board="generated", board_size=9, starts="random", view="compact")
    for seed in [*range(300), *range(20)]:  # two maps each, and an env has room for about 250
        env.reset(seed=seed)
        assert np.array_equal(env.last()[0]["observation"], env.table().observation())
