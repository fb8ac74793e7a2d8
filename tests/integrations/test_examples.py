"""Each example, run briefly with the real library. `make test-examples` installs them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
from PIL import Image

from icegames.agents import make_agent

EXAMPLES = Path(__file__).parents[2] / "scripts" / "examples"


def run(name, *arguments, cwd=None, **variables):
    # A forfeit means that a library ignored the mask.
    command = [sys.executable, "-W", "error:player_", EXAMPLES / name, *map(str, arguments)]
    variables = os.environ | {"OMP_NUM_THREADS": "1"} | variables
    done = subprocess.run(command, capture_output=True, text=True, env=variables, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("sb3_own_model.py", 50_000),
        ("plain_ppo.py", 100_000),
        ("torchrl_ppo.py", 12_000),
        ("tianshou_dqn.py", 12_000),
    ],
)
def test_a_trainer_learns_to_beat_random(name, steps):
    assert float(re.search(r"first against random: \S+ \(([\d.]+)%", run(name, steps))[1]) > 55


def test_plain_ppo_learns_the_other_game_with_three_players():
    printed = run("plain_ppo.py", 60_000, "glacier_collapse", 3)
    assert float(re.search(r"first against random: \S+ \(([\d.]+)%", printed)[1]) > 55


def test_the_dqn_goes_from_nothing_to_the_table_and_the_picture(tmp_path):
    printed = run("dqn.py", 40_000, 1, "v2/sprint", cwd=tmp_path)
    assert float(re.search(r"seed 0: score (\S+)", printed)[1]) > 0.001  # random play scores 0
    assert "reference td" in printed and (tmp_path / "curves.png").is_file()


def test_alphazero_learns():
    # Random play comes first in 2% of games. Beating walker takes the example's full length.
    printed = run("alphazero.py", 8_000, 200)
    assert float(re.search(r"first against walker: \S+ \(([\d.]+)%", printed)[1]) > 15


def test_the_pupil_outgrows_its_noisy_teacher():
    teacher, pupil = map(
        float, re.findall(r": ([\d.]+)% against", run("behaviour_cloning.py", 1000))
    )
    assert teacher + 5 < pupil < 50


@pytest.mark.parametrize(
    ("name", "arguments"), [("jax_ppo", (100_000, 2)), ("gumbel_alphazero", (40_000,))]
)
def test_a_learner_in_jax_learns_and_logs_to_a_task(name, arguments, tmp_path):
    # Random play comes first in 2% of games. Beating walker takes the example's full length.
    printed = run(f"{name}.py", *arguments, cwd=tmp_path)
    assert float(re.search(r"first against walker: \S+ \(([\d.]+)%", printed)[1]) > 10
    assert (tmp_path / "runs" / name / "sprint-0" / "task.json").is_file()


def test_a_minari_data_set_is_recorded_and_replays(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make("icegames/IceDice-v0"), record_infos=True)
    agent = make_agent("greedy", env)
    for seed in range(5):
        env.reset(seed=seed)
        while not any(env.step(agent.act(env))[2:4]):
            pass
    env.create_dataset("icegames/greedy-v0", algorithm_name="greedy", description="against walker")
    dataset = minari.load_dataset("icegames/greedy-v0")
    again = dataset.recover_environment()
    for seed, episode in enumerate(dataset):
        again.reset(seed=seed)
        for step, action in enumerate(episode.actions):
            assert episode.infos["action_mask"][step, action]
            assert (again.step(action)[0] == episode.observations[step + 1]).all()
    assert dataset.total_episodes == 5


@pytest.mark.parametrize("name", ["IceDice", "GlacierCollapse"])
def test_record_video_films_an_episode(name, tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.make(f"icegames/{name}-v0", render_mode="rgb_array", max_cycles=3)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "films"))
    env.reset(seed=0)
    agent, size = make_agent("walker", env), Image.fromarray(env.render()).size
    while not any(env.step(agent.act(env))[2:4]):
        pass
    env.close()
    with VideoFileClip(next((tmp_path / "films").glob("*.mp4"))) as film:
        assert (tuple(film.size), film.n_frames >= 4) == (size, True)
