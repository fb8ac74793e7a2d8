"""Every view and the shaping replay exactly. See support/view_playthroughs.py."""

import pytest

from support.view_playthroughs import PINNED, VIEWS, actions_in, many_games, one_game, recording_of

pytestmark = [pytest.mark.parametrize("view", VIEWS), pytest.mark.parametrize("name", PINNED)]


def test_a_recorded_game_shows_and_pays_what_it_did(name, view):
    moves = recording_of(name)[view]["game"]
    actions = iter(actions_in(moves))
    assert one_game(*PINNED[name], view, lambda _: next(actions)).split() == moves.split()


def test_a_batch_shows_and_pays_what_it_did(name, view):
    assert many_games(*PINNED[name], view) == recording_of(name)[view]["batch"]
