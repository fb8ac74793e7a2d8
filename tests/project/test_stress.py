"""A taste of `make stress`."""

import pytest

from stress import stress


@pytest.mark.slow
def test_random_games_over_random_options_keep_the_invariants():
    endings, peaks = stress(games=5000, seed=2)
    assert min(endings["terminated"], endings["truncated"], len(peaks)) > 3
