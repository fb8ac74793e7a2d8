"""Recorded games replay exactly. support/playthroughs.py says what a failure means."""

import json

import pytest

from support.games import SETUPS
from support.playthroughs import FOLDER, replay


@pytest.mark.parametrize("name", SETUPS)
def test_a_recorded_game_replays_exactly(name):
    recording = json.loads((FOLDER / f"{name}.json").read_text())
    assert replay(SETUPS[name][0], recording) == recording
