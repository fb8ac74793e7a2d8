"""Boards, crack sets and positions: any input reads or is refused, and what we write reads back."""

import itertools
import json
import random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from icegames.envs import IceGamesError, Table, make_setup
from icegames.envs.common.files import parse_json
from icegames.envs.glacier.cracks import MAX_STROKES, CrackSet, load_cracks, parse_cracks
from icegames.envs.ice_dice.board import MAX_SIDE, Board, load_board, parse_board
from support.games import each_setup, pick

pytestmark = pytest.mark.slow
seeded = settings(derandomize=True, deadline=None, phases=[Phase.generate, Phase.shrink])

SCRAPS = st.sampled_from([*' ,;\t"|:=\r#…\uff2e', "//", "```", "roll,strokes", "sep=;", "News"])
ODD = st.one_of(SCRAPS, SCRAPS, st.text(max_size=3))
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.binary(),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=8,
)


@st.composite
def typed(draw, lines):
    """Lines that are nearly right, with odd text in a few places."""
    text = "\n".join(draw(lines))
    for at, odd in draw(st.lists(st.tuples(st.integers(0, len(text)), ODD), max_size=3)):
        text = text[:at] + odd + text[at:]
    return text


ROWS = st.integers(1, 6).flatmap(
    lambda width: st.lists(st.text("..#NSe1", min_size=width, max_size=width), max_size=6)
)
SHAPE = st.lists(st.text("NESW", min_size=1, max_size=16), min_size=1, max_size=MAX_STROKES)
SHAPES = st.lists(SHAPE.map("|".join), min_size=6, max_size=6)


def outcomes(inputs, read, check, examples):
    """Run `check` on whatever `read` takes. Some inputs must be read, and some refused."""
    seen = set()

    @settings(seeded, max_examples=examples)
    @given(inputs)
    def run(value):
        try:
            found = read(value)
        except IceGamesError as error:
            assert len(str(error)) < 500
            seen.add("refused")
        else:
            check(found)
            seen.add("read")

    run()
    assert seen == {"read", "refused"}


@pytest.mark.parametrize(("parse", "lines"), [(parse_board, ROWS), (parse_cracks, SHAPES)])
def test_any_text_is_refused_or_gives_what_reads_back(parse, lines):
    def reads_back(found):
        assert parse(found.text()) == found

    outcomes(typed(lines) | st.text(), parse, reads_back, 400)


@pytest.mark.parametrize(
    ("game", "option", "lines"),
    [
        ("ice_dice", "board", ROWS),
        ("ice_dice", "boards", st.lists(ROWS | st.sampled_from(["pond", "rink", ""]), max_size=3)),
        ("glacier_collapse", "cracks", SHAPES),
    ],
)
def test_any_option_is_refused_or_is_stored_whole(game, option, lines):
    def reads_back(setup):
        stored = json.loads(json.dumps(setup.option_values()))
        assert make_setup(game, **stored).fingerprint == setup.fingerprint

    outcomes(lines | ANYTHING, lambda value: make_setup(game, **{option: value}), reads_back, 150)


def valid_boards(grids):
    for rows in grids:
        try:
            yield Board(tuple(rows))
        except IceGamesError:
            continue


@pytest.mark.parametrize(("height", "width"), [(1, 5), (5, 1), (2, 2), (2, 3), (3, 2)])
def test_every_tiny_board_reads_back(height, width):
    """These are the ones whose rows look most like titles, comments and numbers."""
    rows = map("".join, itertools.product(".#N1", repeat=width))
    boards = list(valid_boards(itertools.product(rows, repeat=height)))
    assert boards
    assert [board for board in boards if parse_board(board.text()) != board] == []


def test_boards_of_any_size_read_back_from_a_file(tmp_path):
    rng, file = random.Random(0), tmp_path / "board.txt"

    def grid():
        height, width = (rng.choice([1, 2, 3, 4, 7, 12, MAX_SIDE]) for _ in range(2))
        kinds = ["NESW", ".", "123456789", "#.", "...#NESW12"]  # so that some rows look like words
        return ["".join(rng.choices(rng.choice(kinds), k=width)) for _ in range(height)]

    boards = list(valid_boards(grid() for _ in range(150)))
    assert len(boards) > 50
    for board in boards:
        file.write_text(board.text())
        assert load_board(file) == board


@settings(seeded, max_examples=60)
@given(shapes=SHAPES)
def test_any_crack_set_reads_back_from_a_file(shapes, tmp_path_factory):
    file, cracks = tmp_path_factory.getbasetemp() / "cracks.txt", CrackSet(tuple(shapes))
    file.write_text(cracks.text())
    assert load_cracks(file) == cracks


def advance(table, rng):
    if table.chances:
        table.roll(rng.randrange(table.chances))
    else:
        table.play(pick(table.action_mask(), rng))


def tables_of(table, rng):
    """Each step of a game, the chance steps too."""
    while not table.is_over:
        yield table.copy()
        advance(table, rng)


def loaded(setup, position):
    table = Table(setup)
    table.load(position)
    return table


def assert_reads_back(table):
    """The twin shows the same, and the same roll or move keeps it so."""
    twin = loaded(table.setup, parse_json(json.dumps(table.position()), "position"))
    shown = []
    for game in (table.copy(), twin):
        now = game.position(), game.key(), game.chances, game.observation().tobytes()
        advance(game, random.Random(0))
        shown.append((now, game.position(), game.payoffs()))
    assert shown[0] == shown[1]


@each_setup
def test_every_position_of_a_game_reads_back(game, options):
    rng = random.Random(0)
    for _ in range(3):
        for table in tables_of(game.table(**options), rng):
            assert_reads_back(table)


@each_setup
def test_any_position_is_refused_or_reads_back(game, options):
    start = game.table(**options)
    positions = [table.position() for table in tables_of(start, random.Random(1))]
    # Values from elsewhere in the game get past the types, to the checks of the rules.
    real = [item for position in positions for item in position.items()]
    keys = st.sampled_from(sorted({key for key, _ in real}))
    changes = st.sampled_from(real) | st.tuples(keys, st.integers(-1, 7) | ANYTHING)
    changed = st.builds(
        lambda position, items: position | dict(items),
        st.sampled_from(positions),
        st.lists(changes, min_size=1, max_size=3),
    )
    outcomes(changed, lambda position: loaded(start.setup, position), assert_reads_back, 100)
