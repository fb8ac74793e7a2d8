"""What every command promises to people and to scripts."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from icegames.scripts.cli import COMMANDS
from support.cli import icegames
from support.entrants import write_users_module
from support.runs import TINY_FLAGS, tiny_run

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.mark.parametrize("words", ["", *COMMANDS, "board check", "board generate"])
def test_help_has_an_example(words):
    assert "Example: icegames" in icegames(*words.split(), "--help").stdout


def test_a_script_can_be_run_as_a_file():
    command = [
        sys.executable,
        SCRIPTS / "evaluate.py",
        "ice_dice",
        "walker",
        "--games",
        "2",
        "--json",
    ]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["games"] == 2


def test_bench_measures_what_is_installed_and_names_what_is_not():
    done = icegames(
        "bench", "pettingzoo", "limit", "numpy", "vector", "training", "pgx", "--quick", "--json"
    )
    found = json.loads(done.stdout)
    peers = {row["peer"] for row in found["ratios"] if row["ratio"] > 0}
    assert {"PettingZoo connect_four", "SyncVectorEnv", "one wrapped AEC env"} <= peers
    assert "an env with no game" in peers
    assert ("Pgx connect_four" in peers) != ('".[bench]"' in found["skipped"].get("pgx", ""))
    assert "numba" in found["versions"]
    assert "\r" not in done.stderr  # no progress bar in a pipe


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate ice_dice random --players 17", "16"),
        ("evaluate ice_dice random --board generated --board-size 65", "64"),
        ("evaluate ice_dice random --max-cycles 1000001", "1000000"),
        ("evaluate glacier_collapse random --size 100000", "7 to 60"),
        ("evaluate ice_dice random --games 10000001", "10000000"),
        ("evaluate ice_dice search:simulations=10000001", "10,000,000"),
        ("evaluate ice_dice random --workers 257", "256"),
        ("evaluate ice_dice random --board huge", "limit"),
        ("evaluate glacier_collapse random --cracks huge", "limit"),
        ("train ice_dice --config huge", "limit"),
        ("train ice_dice --set learning.games=65537", "65536"),
        (
            "train glacier_collapse --set learning.rollout=4096 --steps 1000000000",
            "Lower",
        ),
        ("tournament ice_dice random walker greedy --games 9000000", "too many"),
        ("exploit ice_dice walker --objective king_of_the_hill --method exact", "positions"),
        ("replay huge", "limit"),
        ("board check huge", "limit"),
        ("board generate --size 100000", "64"),
    ],
)
def test_each_limit_is_refused_within_a_gigabyte_of_memory(words, message, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**32)  # sparse
    done = icegames(*words.split(), cwd=tmp_path, code=2, memory=2**30)
    assert (done.stdout, message in done.stderr) == ("", True), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["huge"]


def test_what_an_agent_prints_stays_out_of_the_json(tmp_path):
    write_users_module(tmp_path)
    words = ["train", "ice_dice", "--steps=128", *TINY_FLAGS, "--set=reports.opponent=mine:Chatty"]
    done = icegames(*words, "--json", cwd=tmp_path)
    assert (json.loads(done.stdout)["format"], "hello" in done.stderr) == (
        "icegames-training",
        True,
    )
    tiny_run(tmp_path / "other", steps=128)
    compared = icegames("compare", "runs/ice_dice-1", "other", cwd=tmp_path).stdout
    assert "other (ice_dice against walker)" in compared
