"""Play a `Table` and its plain-Python reference side by side, with the same dice and moves."""

import json
from collections import Counter

import pytest


def assert_same(table, reference):
    assert table.chances == reference.chances
    assert table.is_over == reference.is_over
    assert list(table.payoffs()) == pytest.approx(reference.payoffs())
    assert list(table.legal_actions()) == reference.legal_actions()
    if reference.chances:
        return
    expected, position = reference.position(), table.position()
    assert {key: position[key] for key in expected} == expected
    if reference.is_over:
        assert list(table.ranks()) == reference.ranks()
    else:
        assert table.player == reference.player


def play_out(table, reference, rng, eagerness):
    """Compare the two at every step of one game, and count the kinds of thing that happened."""
    seen = Counter()
    assert_same(table, reference)
    while not reference.is_over:
        seen[reference.phase] += 1
        if reference.chances:
            outcome = rng.randrange(reference.chances)
            table.roll(outcome)
            reference.roll(outcome)
        else:
            if rng.random() < 0.1:
                # Whatever a position left out would show as a difference from here on.
                table.load(json.loads(json.dumps(table.position())))
                assert_same(table, reference)
            if rng.random() < eagerness:
                action = reference.eager_action(rng)
            else:
                action = rng.choice(reference.legal_actions())
            table.play(action)
            reference.play(action)
        assert_same(table, reference)
    seen[reference.outcome["reason"]] += 1
    return seen
