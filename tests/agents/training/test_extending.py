"""Transfer, starting from another run, callbacks, and policy classes of the user's."""

import json
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from icegames.agents import evaluate, make_agent, train
from icegames.agents.evaluation.lineup import setup_for
from icegames.agents.sb3 import MovePolicy
from icegames.agents.training.curves import read_rows
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from support.cli import icegames
from support.entrants import write_run
from support.runs import TINY, TINY_FLAGS, tiny_run

GENERATED = make_setup("ice_dice", board="generated")


def weights(run):
    return np.concatenate([w.flat for _, w in sorted(load_file(run / "agent.safetensors").items())])


@pytest.mark.parametrize("options", [{"board": "crossword"}, {"wall_density": 0.1}])
def test_transfer_lets_a_run_play_other_options(options, tmp_path):
    run, other = write_run(tmp_path, GENERATED), GENERATED.with_options(**options)
    with pytest.raises(IceGamesError, match="transfer=true"):
        make_agent(run, other)
    with pytest.raises(IceGamesError, match="transfer=true"):
        setup_for("ice_dice", options, [f"{run}:transfer=false"])
    lineup = [f"{run}:transfer=true", "walker"]
    assert not setup_for("ice_dice", options, lineup).differences(other)
    assert not evaluate(other, lineup, games=4, workers=1).failures


@pytest.mark.slow
@pytest.mark.parametrize("board", ["generated", "pond"])
def test_a_network_that_scores_moves_plays_and_learns_on_any_board(board, tmp_path):
    run = tiny_run(tmp_path / "first", steps=128, options={"board": board})
    batch = ice_dice_v0.batch(16, seed=0)
    batch.reset()
    agent = make_agent(run, batch, transfer=True, sample=True)
    if board == "generated":  # it has only ever seen the code 0
        trained = make_agent(run, GENERATED).function
        coded = torch.rand(1, 8, trained.body[0].in_features - 14)
        coded[..., :2], plain = 77, coded.clone()
        plain[..., :2] = 0
        assert torch.equal(agent.function(coded)[0], trained(plain)[0])
    assert not evaluate(batch.setup, [agent, "walker"], games=4, workers=1).failures
    assert read_rows(tiny_run(tmp_path / "second", steps=128, init=run))


def test_transfer_needs_a_network_that_fits_and_gives_way_to_other_runs(tmp_path):
    pond = make_setup("ice_dice", board="pond")
    general, special = write_run(tmp_path / "a", GENERATED), write_run(tmp_path / "b", pond)
    with pytest.raises(IceGamesError, match=r"do not fit.*shape"):
        make_agent(general, pond, transfer=True)
    with pytest.raises(IceGamesError, match="ice_dice-v0, not glacier_collapse-v0"):
        make_agent(general, make_setup("glacier_collapse"), transfer=True)
    assert not setup_for("ice_dice", {}, [f"{general}:transfer=true", special]).differences(pond)
    with pytest.raises(IceGamesError, match="was trained with"):  # this transfer is the factory's
        setup_for("ice_dice", {"board": "pond"}, [f"mine:make:transfer=true,teacher={general}"])


@pytest.mark.slow
def test_init_starts_from_the_network_and_weights_of_another_run(tmp_path):
    first = tiny_run(tmp_path / "first", steps=128, seed=1, options={"full_roll": False})
    frozen = TINY | {"steps": 128, "learning": TINY["learning"] | {"learning_rate": [0, 0]}}
    del frozen["network"]
    second = train("ice_dice", frozen, out=tmp_path / "second", init=first)
    assert np.array_equal(weights(second), weights(first))
    with pytest.raises(IceGamesError, match="do not fit"):
        train("ice_dice", frozen, out=tmp_path / "wide", init=first, network={"width": 9})
    with pytest.raises(IceGamesError, match="plays ice_dice-v0"):
        train("glacier_collapse", out=tmp_path / "wide", init=first)
    assert not (tmp_path / "wide").exists()
    first.rename(tmp_path / "moved")
    assert read_rows(train("ice_dice", out=second, resume=True, steps=256))[-1]["steps"] == 256


def test_a_function_gets_each_saved_report_and_may_stop_the_run(tmp_path):
    seen = []

    def note(report):
        seen.append((report["steps"], read_rows(tmp_path)[-1]["steps"]))
        return False if len(seen) == 2 else None

    tiny_run(tmp_path, reports=TINY["reports"] | {"count": 4}, callback=note)
    assert seen == [(128, 128), (256, 256)]


def test_an_sb3_callback_sees_one_training_and_may_stop_it(tmp_path):
    events = []

    class Until(BaseCallback):
        def _on_training_start(self):
            events.append("start")

        def _on_rollout_end(self):
            events.append(self.num_timesteps)

        def _on_step(self):
            return self.num_timesteps < 300

        def _on_training_end(self):
            events.append("end")

    tiny_run(tmp_path, callback=Until())
    assert events == ["start", 128, 256, "end"]
    assert [row["steps"] for row in read_rows(tmp_path)] == [256, 304]


class WithDropout(MaskableActorCriticPolicy):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, activation_fn=nn.Dropout, **kwargs)


class Moves(MovePolicy):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("policy", [WithDropout, Moves])
def test_a_run_with_its_own_policy_resumes_and_plays_once_given_the_class(policy, tmp_path):
    unbroken = tiny_run(tmp_path / "unbroken", policy=policy)
    run = tiny_run(tmp_path / "run", policy=policy, callback=lambda _: False)
    with pytest.raises(IceGamesError, match=f"{policy.__name__}.*--policy"):
        train("ice_dice", out=run, resume=True)
    train("ice_dice", out=run, resume=True, policy=policy)
    assert np.array_equal(weights(run), weights(unbroken))
    setup = make_setup("ice_dice")
    with pytest.raises(IceGamesError, match=f"{policy.__name__}.*policy=MODULE:CLASS"):
        make_agent(run, setup)
    lineup = [make_agent(run, setup, policy=policy), "walker"]
    again = evaluate(setup, lineup, games=8, seed=2**32, workers=1).agents[0]
    assert again.length.mean == read_rows(run)[-1]["length"]


@pytest.mark.slow
def test_the_command_imports_a_policy_only_when_told_to(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(
        "from icegames.agents.sb3 import MovePolicy\nclass Policy(MovePolicy): ..."
    )
    words = ["train", "ice_dice", "--steps=128", "--out=run", "--policy=own:Policy", "--json"]
    done = icegames(*words, *TINY_FLAGS, cwd=tmp_path)
    assert json.loads(done.stdout)["evaluation"]["games"] == 8
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for attempt in (
        lambda: make_agent("run", make_setup("ice_dice")),
        lambda: train("ice_dice", "run/config.toml"),
    ):
        with pytest.raises(IceGamesError, match="own:Policy"):
            attempt()
    assert "own" not in sys.modules
