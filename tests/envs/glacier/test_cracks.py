import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icegames.envs.common.errors import IceGamesError
from icegames.envs.glacier.cracks import (
    MAX_STROKES,
    MAX_UNITS,
    CrackSet,
    load_cracks,
    parse_cracks,
    stroke_points,
)
from support.saved_forms import ENCODINGS, LAYOUTS, joined

SHAPES = ("NNNNNNNN", "NNNNEEEE", "NNNNWWWW", "NNNEEEENNN", "NNNNEEEESSSS", "NNNNWWWW|NNNNEEEE")
NAMES = ("straight", "right bend", "left bend", "zigzag", "hook", "fork")
STANDARD = CrackSet(SHAPES)
TABLES = {
    "shapes": [[shape] for shape in SHAPES],
    "rolls": list(zip("123456", SHAPES, strict=True)),
    "names": list(zip(NAMES, SHAPES, strict=True)),
    "rolls and names": list(zip("123456", NAMES, SHAPES, strict=True)),
}
shapes = st.lists(st.text("NESW", min_size=1, max_size=16), min_size=1, max_size=MAX_STROKES)


def with_line(number, line):
    return "\n".join([*SHAPES[: number - 1], line, *SHAPES[number:]])


def test_the_standard_set_is_the_one_in_the_rules():
    assert load_cracks("standard").shapes == SHAPES


def test_strokes_start_at_the_dot_and_turn_clockwise():
    assert stroke_points("NE|S") == [[(0, 0), (-1, 0), (-1, 1)], [(0, 0), (1, 0)]]
    assert stroke_points("NE|S", 1) == [[(0, 0), (0, 1), (1, 1)], [(0, 0), (0, -1)]]
    assert stroke_points("NE|S", 4) == stroke_points("NE|S")


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_as_the_clean_file(table, layout):
    assert parse_cracks(LAYOUTS[layout](TABLES[table], " ")) == STANDARD


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_reads_as_the_clean_file(encoding, tmp_path):
    file = tmp_path / "cracks.txt"
    file.write_bytes(ENCODINGS[encoding](LAYOUTS["title"](TABLES["names"], " ")))
    assert load_cracks(file) == STANDARD


@pytest.mark.parametrize(
    "form",
    [
        "{roll}: {shape}",
        "{roll}. {name}: {shape}",
        "{roll}) {shape}  # {name}",
        "{roll}.0,{name},{shape}",
        "{roll} new = {shape}",
        "{roll} sweep {shape}",
        "{name} {roll}: {shape}",
    ],
)
def test_lines_as_people_type_them(form):
    lines = [form.format(roll=r, name=n, shape=s) for r, n, s in TABLES["rolls and names"]]
    assert parse_cracks("\n".join(lines).replace("|", " | ")) == STANDARD


@pytest.mark.parametrize("separator", " ,;\t")
def test_each_step_may_have_its_own_cell(separator):
    assert parse_cracks(joined(SHAPES, separator)) == STANDARD


@pytest.mark.parametrize(
    "title", ["News", "roll,name,strokes", "6 shapes", "Set 2", "Long ones\n=========", "my cracks"]
)
def test_a_title_or_a_header_is_passed_over(title):
    assert parse_cracks(f"{title}\n{STANDARD.text()}") == STANDARD


def test_headed_columns_may_come_in_any_order_beside_others():
    table = [(s, '"long, with ""no"" gap"', r, "new") for r, s in TABLES["rolls"]]
    assert parse_cracks(joined([("Strokes", "Remarks", "Roll", "Name"), *table], ",")) == STANDARD


@pytest.mark.parametrize("headings", [[], [("roll", "name", "strokes")]])
def test_a_quoted_cell_may_have_line_breaks(headings):
    table = [
        *headings,
        *((r, f'"{n},\nthe ""old"" one"', s) for r, n, s in TABLES["rolls and names"]),
    ]
    assert parse_cracks(joined(table, ",")) == STANDARD
    assert parse_cracks(f'"{STANDARD.text().strip()}"') == STANDARD
    with pytest.raises(IceGamesError, match=f"line {13 + len(headings)}, .*this has 7"):
        parse_cracks(joined([*table, ("7", "more", "NN")], ","))


def test_a_stroke_in_a_column_of_its_own_is_never_lost():
    table = [("roll", "strokes", ""), *((r, s, "") for r, s in TABLES["rolls"][:5])]
    with pytest.raises(IceGamesError, match="line 7, column 3: 'NN' could be a name"):
        parse_cracks(joined([*table, ("6", "NN", "EE")], ","))


def test_rolls_may_come_in_any_order():
    assert parse_cracks(joined(TABLES["rolls"][::-1], ",")) == STANDARD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no shapes"),
        (with_line(1, "NNXNNNNN"), "line 1, column 3: 'X' is not a step"),
        ("Title\n" + with_line(1, "NNXNNNNN"), "line 2, column 3: 'X' is not a step"),
        (with_line(3, "bend N4W4"), "line 3, column 7: '4' is not a step"),
        (with_line(2, "NN||EE"), "line 2, column 4: a stroke is empty"),
        (with_line(2, "NN|"), "line 2, column 3: a stroke is empty"),
        (with_line(2, "NNNN EEEE"), "line 2, column 1: 'NNNN' could be a name or part"),
        (with_line(2, "NNXN,EEEE"), "line 2, column 1: 'NNXN' could be a name or part"),
        (with_line(2, "NX EEEE"), "line 2, column 1: 'NX' could be a name or part"),
        (with_line(2, "N4 EEEE"), "line 2, column 1: 'N4' could be a name or part"),
        (with_line(2, "NNNN - EEEE"), "line 2, column 1: 'NNNN' could be a name or part"),
        (with_line(2, "NNEE brand new"), "line 2, column 1: 'NNEE' could be the shape or a name"),
        (with_line(2, "bend: NNEE for Kim"), "line 2, column 7: .*Start a remark"),
        ("1 N\n2 N\n#N/A N\n4 N\n5 N\n6 N", "this has 5. Roll 3 has none"),
        (with_line(2, "NNNN#EEEE"), "line 2, column 5: '#' is not a step"),
        (with_line(2, "N N X E E"), "line 2, column 5: 'X' is not a step"),
        (with_line(2, "|".join("N" * (MAX_STROKES + 1))), "line 2, column 16: .*8 strokes"),
        (with_line(2, "N" * (MAX_UNITS + 1)), "line 2, column 129: .*128 steps"),
        (with_line(1, "News"), "line 1, column 1: this reads as a title, which leaves 5"),
        (with_line(1, "1 NN"), "line 2, column 1: this shape has no roll"),
        (with_line(1, "1"), "line 1, column 2: this roll has no shape"),
        ("NN\n" * 5, "line 5, column 1: .*this has 5"),
        ("NN\n" * 7, "line 7, column 1: .*this has 7"),
        ("NNXN\n" + "NN\n" * 6, "this has 7"),
        ("1 N\n2 N\n3 N\n4 N\n5 N\n5 N", "line 6, column 1: roll 5 already has a shape, on line 5"),
        ("0 N\n1 N\n2 N\n3 N\n4 N\n5 N", "line 1, column 1: a roll is 1 to 6, not 0"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(IceGamesError, match=f"^mine.txt.*{message}"):
        parse_cracks(text, "mine.txt")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("standart", "Did you mean 'standard'"),
        (["N"] * 5, "six shapes, one a roll, not 5"),
        (["N"] * 5 + [""], "line 6, column 1: the shape is empty"),
        (["N"] * 5 + ["NQ"], "line 6, column 2: 'Q' is not a step"),
        (["N"] * 5 + [None], "shape 6 must be a string"),
        (6, "a shipped name, a file path or a list of shapes"),
    ],
)
def test_a_bad_cracks_option_is_named(spec, message):
    with pytest.raises(IceGamesError, match=message):
        load_cracks(spec)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(shapes.map("|".join), min_size=6, max_size=6))
def test_any_set_survives_every_layout(six):
    cracks = load_cracks([shape.lower() for shape in six])
    assert cracks.shapes == tuple(six)
    assert parse_cracks(cracks.text()) == cracks
    for name, layout in LAYOUTS.items():
        assert parse_cracks(layout(list(zip("123456", NAMES, six, strict=True)), " ")) == cracks, (
            name
        )
