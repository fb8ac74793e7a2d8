"""Programs depend on every line of `public_api.txt`. Lines may be added; none may break."""

import re
from pathlib import Path

from support import public_api

HERE = Path(__file__).parent


def test_names_signatures_commands_and_flags_are_as_promised():
    assert list(public_api.lines()) == (HERE / "public_api.txt").read_text().splitlines()


def test_the_reference_names_everything_that_is_public():
    words = set(re.findall(r"\w+", (HERE.parents[1] / "docs" / "api.md").read_text()))
    names = {line.split("(")[0].rpartition(".")[2] for line in public_api.python_lines()}
    assert names - words == {"__init__"}
