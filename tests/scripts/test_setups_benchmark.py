"""The benchmark of 30 varied set-ups."""

import re

import pytest

from icegames.envs import IceGamesError
from icegames.scripts.benchmark.setups import all_setups, command, pair_score


def test_the_set_ups_differ_and_have_every_player_count():
    setups = all_setups().values()
    assert len({setup.fingerprint for setup in setups}) == 30
    for game, most in (("ice_dice", 16), ("glacier_collapse", 4)):
        assert {s.players for s in setups if s.name == game} == set(range(2, most + 1))


def test_the_pair_score_is_low_for_a_weak_agent_and_level_among_equals():
    setup = all_setups()["glacier_collapse.five_rounds"]
    assert pair_score(setup, "random", "walker", 20, 0).high < 0.5
    level = pair_score(setup.with_options(players=4), "walker", "walker", 38, 0)
    assert level.low < 0.5 < level.high


def test_it_prints_each_score_and_the_worst(capsys):
    command("random", games=4, only=["glacier_collapse.five_rounds"])
    _, row, last = capsys.readouterr().out.splitlines()
    assert f"worst is {min(re.findall(r'(-?[.0-9]+) [(]', row), key=float)} " in last
    with pytest.raises(IceGamesError, match="ice_dice"):
        command("random", only=["icedice"])
