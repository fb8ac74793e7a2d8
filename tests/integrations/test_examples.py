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


def test_a_minari_data_set_is_recorded_and_replays(tmp_path):
    assert "reloaded 5 games" in run("minari_dataset.py", 5, MINARI_DATASETS_PATH=str(tmp_path))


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
