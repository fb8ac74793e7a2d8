"""Bad options and impossible positions give short errors and leave the game as it was."""

import copy
import random

import pytest

from icegames.envs import glacier_collapse_v0, ice_dice_v0
from icegames.envs.common.errors import IceGamesError
from support.games import SETUPS, each_setup, is_over, snapshot, started, turns, views

JUNK = [
    *(None, True, -1, 0, 1, 2, 5, 7, 64, 256, 2**16, 2**32, 2**64, 0.5, 1.0, float("nan")),
    *("", "1", "ice", "eaten", "finished", "move", "crack", "escape", "choose", "over", "x" * 9999),
    *([], [0], [0, 0], [1, 1], [-1, 0], [0, 0, 0], [[0, 0]], [None, None], [0] * 9999, {}),
]
HILL = {"objective": "king_of_the_hill"}
BAD_ICE_DICE_OPTIONS = [
    ({"player": 3}, "Did you mean 'players'"),
    ({"players": 1}, "players"),
    ({"players": 9}, "gray"),
    ({"players": 17, "board": ["N" * 9, "." * 9, "S" * 9]}, "16"),
    ({"players": 2.5}, "players"),
    ({"board": "crosword"}, "crossword"),
    ({"board": "no/such/board.txt"}, "board.txt"),
    ({"board": []}, "board"),
    ({"board": ["N..", ".S"]}, "row"),
    ({"board": ["N?S"]}, r"'\?'"),
    ({"board": ["N.#.S"]}, "reach|joined"),
    ({"board": ["NS"]}, "non-black square"),
    ({"board": ["N" + "." * 63 + "S"]}, "64"),
    ({"board": ["N..E"]}, "south area"),
    ({"board": ["N..S"], "objective": ["left"]}, "east area"),
    ({"board": ["N...S"], **HILL}, "hill"),
    ({"objective": "sprnt"}, "Did you mean 'sprint'"),
    ({"objective": []}, "objective"),
    ({"objective": ["oposite"]}, "Did you mean 'opposite'"),
    ({"objective": ["3"]}, "3"),
    ({"starts": "randm"}, "random"),
    ({"starts": [[0, 5]]}, "start"),
    ({"starts": [[0, 5], [0, 5]]}, "start"),
    ({"starts": [[0, 5], [1, 1]]}, "gray"),
    ({"starts": [[0, 5], [-1, 5]]}, "start"),
    ({"full_roll": "perhaps"}, "full_roll"),
    ({"hill_turns": 0}, "hill_turns"),
    ({"hill_points": 0}, "hill_points"),
    ({"max_cycles": 0}, "max_cycles"),
    ({"max_cycles": 2**64}, "max_cycles"),
    ({"on_illegal": "rase"}, "raise"),
    ({"render_mode": "rgb"}, "rgb_array"),
]
BAD_GLACIER_OPTIONS = [
    ({"sise": 9}, "Did you mean 'size'"),
    ({"players": 0}, "players"),
    ({"players": 5}, "players"),
    ({"size": 6}, "size"),
    ({"size": [7, 61]}, "size"),
    ({"size": [7, 7, 7]}, "size"),
    ({"cracks": "standrd"}, "standard"),
    ({"cracks": ["N"] * 5}, "six|6"),
    ({"cracks": ["N"] * 5 + ["NX"]}, "X"),
    ({"cracks": ["N"] * 5 + ["N||E"]}, "stroke"),
    ({"cracks": ["N"] * 5 + [""]}, "empty"),
    ({"endpoints": "fre"}, "free"),
    ({"water_ties": "creatures"}, "creature"),
    ({"place_rewards": [1]}, "place_rewards"),
    ({"eaten_reward": float("nan")}, "eaten_reward"),
    ({"max_cycles": -1}, "max_cycles"),
]
OPTION_NAMES = {
    ice_dice_v0: "players board objective starts full_roll hill_turns hill_points max_cycles "
    "boards board_size wall_density board_seeds",
    glacier_collapse_v0: "players size cracks endpoints water_ties place_rewards eaten_reward "
    "max_cycles short_opening",
}

ICE_DICE = {
    "game": "ice_dice-v0",
    "phase": "move",
    "player": 1,
    "roll": 4,
    "turn": 7,
    "tokens": [[6, 5], [9, 7]],
    "homes": [[0, 5], [12, 7]],
    "progress": [0, 0],
    "hill": None,
    "outcome": None,
}
CHOOSING = {"phase": "choose", "roll": None, "turn": 0}
IMPOSSIBLE_ICE_DICE = {
    "another game": {"game": "glacier_collapse-v0"},
    "a later version": {"game": "ice_dice-v1"},
    "a finished game": {"outcome": {"reason": "won", "player": 0}},
    "over with no outcome": {"phase": "over"},
    "no such player": {"player": 2},
    "no roll": {"roll": None},
    "a seven": {"roll": 7},
    "past the time limit": {"turn": 400},
    "a token too many": {"tokens": [[6, 5], [9, 7], [1, 1]]},
    "a token on black": {"tokens": [[0, 3], [9, 7]]},
    "a token off the board": {"tokens": [[13, 0], [9, 7]]},
    "a negative square": {"tokens": [[-1, 0], [9, 7]]},
    "a shared square": {"tokens": [[9, 7], [9, 7]]},
    "no token in play": {"tokens": [None, [9, 7]]},
    "a home that is not gray": {"homes": [[1, 1], [12, 7]]},
    "a shared home": {"homes": [[0, 5], [0, 5]]},
    "a race already won": {"progress": [1, 0]},
    "a hill in a race": {"hill": [6, 6]},
    "choosing with a home": CHOOSING,
    "choosing out of order": {**CHOOSING, "tokens": [None, None], "homes": [None, None]},
    "leaving home early": {**CHOOSING, "tokens": [[6, 5], None], "homes": [[0, 5], None]},
}
GLACIER = {
    "game": "glacier_collapse-v0",
    "phase": "crack",
    "player": 1,
    "round": 1,
    "placer": 1,
    "shape": 5,
    "tokens": [[4, 4], [3, 2]],
    "status": ["ice", "ice"],
    "places": [None, None],
    "cracks": [[7, 7, 7, 8], [7, 7, 8, 7], [7, 8, 8, 8], [8, 7, 8, 8]],  # [7, 7] is water
    "endpoints": [[8, 8]],
    "water": [[7, 7]],
    "outcome": None,
}
FINISHED = {"status": ["finished", "ice"], "tokens": [[15, 15], [3, 2]], "places": [1, None]}
IMPOSSIBLE_GLACIER = {
    "another game": {"game": "ice_dice-v0"},
    "a finished game": {"outcome": {"reason": "ice_empty", "player": None}},
    "no shape": {"shape": None},
    "a shape outside the crack phase": {"phase": "move"},
    "somebody else is the placer": {"placer": 0},
    "past the time limit": {"round": 60},
    "a token off the sheet": {"tokens": [[16, 0], [3, 2]]},
    "standing on water": {"tokens": [[7, 7], [3, 2]]},
    "escaping from ice": {"phase": "escape", "shape": None},
    "an earlier seat still in the water": {
        "phase": "escape",
        "shape": None,
        "tokens": [[7, 7], [7, 7]],
    },
    "waiting on the goal": {"tokens": [[15, 15], [3, 2]]},
    "finished away from the goal": {**FINISHED, "tokens": [[4, 4], [3, 2]]},
    "finished with no place": {**FINISHED, "places": [None, None]},
    "second with nobody first": {**FINISHED, "places": [2, None]},
    "a place on the ice": {"places": [1, None]},
    "an eaten player to act": {"status": ["ice", "eaten"]},
    "a long unit": {"cracks": [[4, 4, 4, 6]]},
    "a diagonal unit": {"cracks": [[4, 4, 5, 5]]},
    "a unit on the rim": {"cracks": [[0, 4, 0, 5]]},
    "a unit outside": {"cracks": [[16, 4, 17, 4]]},
    "an endpoint on the rim": {"endpoints": [[0, 8], [8, 8]]},
    "no endpoint": {"endpoints": []},
}


def assert_short(error):
    assert len(str(error)) < 400
    assert len(str(error).splitlines()) <= 3


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [(ice_dice_v0, *case) for case in BAD_ICE_DICE_OPTIONS]
    + [(glacier_collapse_v0, *case) for case in BAD_GLACIER_OPTIONS],
)
def test_a_bad_option_names_its_cause(game, options, cause):
    with pytest.raises(IceGamesError, match=f"(?i){cause}") as error:
        game.env(**options)
    assert_short(error.value)


@pytest.mark.parametrize(
    ("game", "name"), [(game, n) for game, names in OPTION_NAMES.items() for n in names.split()]
)
def test_any_value_of_an_option_is_refused_or_plays(game, name):
    base = {"board": "generated"} if name.startswith(("board_", "wall_")) else {}
    refused = 0
    for value in JUNK:
        try:
            env = started(game, {**base, name: value})
        except IceGamesError as error:
            assert_short(error)
            refused += 1
        else:
            assert_plays(env)
    assert refused


def test_boards_and_crack_sets_load_from_files(tmp_path):
    (board := tmp_path / "board.txt").write_text("N..\n..S\n")
    (cracks := tmp_path / "cracks.txt").write_text("NE\n" * 6)
    for path in (board, str(board)):
        assert views(started(ice_dice_v0, {"board": path})) == views(
            started(ice_dice_v0, {"board": ["N..", "..S"]})
        )
    env = started(glacier_collapse_v0, {"cracks": str(cracks), "players": 1})
    env.step(0)
    env.step(256 + 8 * 16 + 8)
    assert env.position()["endpoints"] == [[7, 9], [8, 8]]


@pytest.mark.parametrize(
    ("game", "name"), [(ice_dice_v0, "board"), (glacier_collapse_v0, "cracks")]
)
def test_a_folder_or_a_file_that_is_not_text_is_refused(game, name, tmp_path):
    (binary := tmp_path / "picture.png").write_bytes(b"\x89PNG\xff\xfe\x00")
    for path in (tmp_path, binary):
        with pytest.raises(IceGamesError):
            game.env(**{name: str(path)})


@pytest.mark.parametrize(
    ("game", "possible", "change"),
    [
        pytest.param(game, possible, change, id=f"{possible['game']} {name}")
        for game, possible, cases in [
            (ice_dice_v0, ICE_DICE, IMPOSSIBLE_ICE_DICE),
            (glacier_collapse_v0, GLACIER, IMPOSSIBLE_GLACIER),
        ]
        for name, change in cases.items()
    ],
)
def test_an_impossible_position_is_refused_and_the_game_and_its_dice_go_on(game, possible, change):
    env = game.env()
    env.reset(seed=0, options={"position": possible})
    twin = copy.deepcopy(env)
    with pytest.raises(IceGamesError) as error:
        env.reset(seed=1, options={"position": {**possible, **change}})
    assert_short(error.value)
    both = zip(turns(env, random.Random(0)), turns(twin, random.Random(0)), range(12), strict=False)
    assert all(snapshot(env) == snapshot(twin) for _ in both)


@pytest.mark.parametrize("hill", [None, [0, 3], [0, 5], [13, 0]], ids=str)
def test_the_hill_must_be_on_a_plain_square(hill):
    table = ice_dice_v0.table(**HILL)
    table.load({**ICE_DICE, "hill": [6, 6]})
    with pytest.raises(IceGamesError, match="hill"):
        table.load({**ICE_DICE, "hill": hill})


def test_water_is_derived_and_unknown_keys_are_ignored():
    table = glacier_collapse_v0.table()
    table.load({**GLACIER, "water": [[1, 1]], "note": "mine"})
    assert table.position() == GLACIER


def assert_plays(env):
    for _ in zip(turns(env, random.Random(0)), range(6), strict=False):
        seen = env.observe(env.agent_selection)
        assert env.observation_space(env.agent_selection).contains(seen)
        assert seen["action_mask"].any()


def mutated(value, rng):
    """A copy with one part, at any depth, dropped, doubled or replaced by junk."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(JUNK)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    elif isinstance(value, list) and rng.random() < 0.1:
        value.append(value[key])
    else:
        value[key] = mutated(value[key], rng)
    return value


@pytest.mark.slow
@each_setup
def test_a_fuzzed_position_is_refused_or_plays(game, options):
    env, rng, refused = started(game, options), random.Random(0), 0
    positions = [env.position() for _ in turns(env, rng) if not is_over(env)]
    before = snapshot(env)
    for _ in range(500):
        position = mutated(rng.choice(positions), rng)
        try:
            env.reset(seed=0, options={"position": position})
        except IceGamesError as error:
            assert_short(error)
            assert snapshot(env) == before
            refused += 1
        else:
            assert_plays(env)
            before = snapshot(env)
    assert 250 < refused < 500


@pytest.mark.parametrize("setup", ["sprint", "glacier"])
def test_bad_seeds_reset_options_and_agents_are_refused(setup):
    env = started(*SETUPS[setup])
    before = snapshot(env)
    for arguments in ({"seed": -1}, {"seed": 0.5}, {"seed": "x"}, {"options": "position"}):
        with pytest.raises(IceGamesError, match=next(iter(arguments))):
            env.reset(**arguments)
    with pytest.raises(IceGamesError, match="player_2"):
        env.observe("player_2")
    assert snapshot(env) == before


def test_a_table_refuses_dice_and_moves_that_are_not_due():
    table = glacier_collapse_v0.table(players=1)

    def assert_refused(method, *values):
        before = (table.chances, list(table.legal_actions()))
        for value in values:
            with pytest.raises(IceGamesError):
                method(value)
        assert (table.chances, list(table.legal_actions())) == before

    assert_refused(table.roll, 0)
    assert_refused(table.play, -1, 3, 1280, 0.0, None)
    table.play(0)
    assert_refused(table.play, 0)
    assert_refused(table.roll, -1, 6, 0.5, None)
    with pytest.raises(IceGamesError):
        table.scene()
