"""The agents and the td learner of release 55c41f1 give what they gave then."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from icegames.agents import train
from support.compatibility import differences
from support.released_agents import STORED, questions, released_answers
from support.view_playthroughs import PINNED

# No other test compiles the searches for this sheet's size of vector, which takes half a minute.
QUESTIONS = [
    (name, what)
    for name in PINNED
    for what in questions(name)
    if name != "sheet_12_by_33" or what in ("walker", "greedy")
]
each_game = pytest.mark.parametrize("game", ["ice_dice", "glacier_collapse"])


@pytest.mark.parametrize(("name", "what"), QUESTIONS)
def test_an_agent_answers_as_it_did(name, what):
    assert differences(released_answers(name)[what], questions(name)[what](), 1e-4) == []


def has_the_unbroken_weights(run, game):
    weights = load_file(run / "agent.safetensors")
    unbroken = load_file(STORED / f"{game}_td_unbroken.safetensors")
    return all(np.allclose(weights[name], unbroken[name], rtol=0, atol=1e-5) for name in unbroken)


@each_game
def test_a_td_run_stopped_halfway_ends_as_the_unbroken_run_did(game, tmp_path):
    run = shutil.copytree(STORED / f"{game}_td", tmp_path / "run")
    assert not has_the_unbroken_weights(run, game)
    assert has_the_unbroken_weights(train(game, out=run, resume=True), game)


@each_game
def test_the_config_of_a_td_run_repeats_it(game, tmp_path):
    run = train(game, STORED / f"{game}_td" / "config.toml", out=tmp_path)
    assert has_the_unbroken_weights(run, game)
