"""`stored*/public_api.txt` are the released interfaces, and `public_api.txt` is today's."""

import re
from pathlib import Path

import pytest

from icegames.envs import make_setup
from support import public_api
from support.compatibility import broken_promises

HERE = Path(__file__).parent
RELEASED = (HERE / "stored" / "public_api.txt").read_text()


def test_every_released_call_and_command_still_means_the_same():
    # These three now come from the env, which has the old defaults unless it is given others.
    inherited = RELEASED.replace(
        "view='plain', shaping=0.0, gamma=0.99", "view=None, shaping=None, gamma=None"
    )
    assert make_setup("ice_dice").aids == {"view": "plain", "shaping": 0.0, "gamma": 0.99}
    assert broken_promises(inherited.splitlines(), list(public_api.lines())) == []


def test_so_does_every_one_of_the_second_release():
    released = (HERE / "stored_55c41f1" / "public_api.txt").read_text().splitlines()
    assert broken_promises(released, list(public_api.lines())) == []


def test_the_listing_is_current():
    assert list(public_api.lines()) == (HERE / "public_api.txt").read_text().splitlines()


def test_the_reference_names_everything_that_is_public():
    words = set(re.findall(r"\w+", (HERE.parents[1] / "docs" / "api.md").read_text()))
    names = {line.split("(")[0].rpartition(".")[2] for line in public_api.python_lines()}
    assert names - words == {"__init__"}


@pytest.mark.parametrize(
    ("old", "new", "is_compatible"),
    [
        ("f(a, b=1)", "f(a, b=1, c=2, *, d=3)", True),
        ("f(a, *, b=1, c=2, **k)", "f(a=0, *, c=2, d=(1, 2), b=1, **options)", True),
        ("f(a, /, *, b=1)", "f(renamed, b=1)", True),
        ("f(a, b=1)", "f(a)", False),
        ("f(a, b=1)", "f(a, b=2)", False),
        ("f(a, b=1)", "f(a, b)", False),
        ("f(a, b=1)", "f(a, c=2, b=1)", False),
        ("f(a, b=1)", "f(a, *, b=1)", False),
        ("f(a, b=1)", "f(a, /, b=1)", False),
        ("f(a)", "f(a, *, b)", False),
        ("f(a, **k)", "f(a)", False),
        ("f(*a)", "f(b=1, *a)", False),
        ("f(a)", "g(a)", False),
        ("Table.player", "Table.player()", False),
        ("Report.turn", "Report.turn\nReport.more", True),
        ("Analysis.values", "Analysis.values\nAnalysis.more", False),
        ("icegames x --out", "icegames x --out -o\nicegames x --new", True),
        ("icegames x --games = 1", "icegames x --games = 2", False),
        ("icegames x --on --no-on", "icegames x --on", False),
        ("icegames x game\nicegames x agent", "icegames x agent\nicegames x game", False),
        ("ice_dice-v0 players = 2", "ice_dice-v0 players = 3", False),
    ],
)
def test_which_changes_count_as_compatible(old, new, is_compatible):
    assert (broken_promises(old.splitlines(), new.splitlines()) == []) == is_compatible
