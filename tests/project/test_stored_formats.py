"""`stored/` holds a file of each format at its first version. They must open in every release."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sb3_contrib import MaskablePPO

from icegames.agents import evaluate, make_agent, read_records, train
from icegames.agents.sb3 import MovePolicy, OneSeatVecEnv, agent_from_model
from icegames.envs import IceGamesError, Table, ice_dice_v0, make_setup
from support.compatibility import differences, without_bounds

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "expected.json").read_text())
POLICIES = json.loads((STORED / "policies.json").read_text())
each_game = pytest.mark.parametrize("game", ["ice_dice", "glacier_collapse"])


def record_of(game):
    return read_records(STORED / f"{game}.jsonl")[0]


def read_rows(file):
    rows = csv.DictReader(file.read_text().splitlines())
    return [{name: float(cell) for name, cell in row.items() if cell} for row in rows]


def policy_over(record, agent):
    """The largest action probability at each move, which depends on every weight and feature."""
    agent = agent if hasattr(agent, "act") else make_agent(agent, record.setup, sample=True)
    tables = [frame.table for frame in record.frames() if frame.action is not None]
    return [round(agent.action_probabilities(table).max().item(), 6) for table in tables]


@each_game
def test_a_record_replays_to_its_end(game):
    assert record_of(game).final_table().position() == EXPECTED[game]["end"]


@each_game
def test_a_position_loads(game):
    table, position = (
        Table(record_of(game).setup),
        json.loads((STORED / f"{game}.json").read_text()),
    )
    table.load(position)
    assert table.position() == position


@pytest.mark.slow
@each_game
def test_a_run_plays_as_it_did_and_can_be_resumed(game, tmp_path):
    run = shutil.copytree(STORED / f"{game}_run", tmp_path / "run")
    assert np.allclose(policy_over(record_of(game), run), EXPECTED[game]["policy"], atol=1e-4)
    rows = read_rows(run / "progress.csv")
    train(game, out=run, resume=True, steps=int(rows[-1]["steps"]) + 1)
    assert differences(rows, read_rows(run / "progress.csv")[:-1]) == []


@pytest.mark.slow
@each_game
def test_a_run_stopped_halfway_ends_as_the_unbroken_run_did(game, tmp_path):
    run = shutil.copytree(STORED / f"{game}_halfway", tmp_path / "run")
    unbroken = load_file(STORED / f"{game}_unbroken.safetensors")

    def gap():
        weights = load_file(run / "agent.safetensors")
        return np.concatenate([abs(weights[name] - unbroken[name]).flat for name in unbroken]).max()

    before = gap()
    train(game, out=run, resume=True)
    assert gap() < before / 20  # not exact, since processors round differently
    rows = without_bounds(read_rows(STORED / f"{game}_unbroken.csv"))
    for row in rows:
        del row["seconds"], row["clock"]
    assert differences(rows, read_rows(run / "progress.csv"), tolerance=1e-3) == []


@each_game
def test_the_best_agent_of_a_run_plays_as_it_did(game):
    policy = policy_over(record_of(game), STORED / f"{game}_halfway" / "best")
    assert np.allclose(policy, POLICIES[game]["best"], atol=1e-4)


@each_game
def test_files_that_sb3_saved_play_as_they_did_and_learn_on(game):
    """They name the module of `MovePolicy`, so that path must import."""
    record = record_of(game)
    env = OneSeatVecEnv(record.setup, 2, view="moves")
    model = MaskablePPO.load(STORED / f"{game}_model.zip", env, device="cpu")
    assert type(model.policy) is MovePolicy
    for loaded in (model, MovePolicy.load(STORED / f"{game}_policy.pth", device="cpu")):
        policy = policy_over(record, agent_from_model(loaded, record.setup, sample=True))
        assert np.allclose(policy, POLICIES[game]["model"], atol=1e-4)
    assert model.learn(32, reset_num_timesteps=False).num_timesteps == 96


@each_game
def test_the_baselines_play_as_they_did(game):
    """They are opponents in the one-seat environments, so learning results depend on them."""
    for name, expected in EXPECTED[game]["lengths"].items():
        assert evaluate(make_setup(game), [name], games=100).agents[0].length.mean == expected


@pytest.mark.slow
def test_a_board_a_crack_set_and_a_config_load(tmp_path):
    run = train("ice_dice", STORED / "config.toml", out=tmp_path)
    options = json.loads((run / "agent.json").read_text())["options"]
    assert options["board"] == ["#.N.", "W.1E", ".S.#"]
    cracks = make_setup("glacier_collapse", cracks=STORED / "cracks.txt").options.cracks
    assert cracks == ["NN", "NE", "NW", "NEN", "NES", "NW|NE"]


def test_a_file_from_a_later_version_says_to_upgrade(tmp_path):
    def later(name, old, new):
        copy = shutil.copytree(STORED, tmp_path / name.replace("/", "-")) / name
        assert old in copy.read_text()
        copy.write_text(copy.read_text().replace(old, new))
        return copy

    def later_tensors(name):
        run = shutil.copytree(STORED / "ice_dice_run", tmp_path / name)
        with safe_open(STORED / "ice_dice_run" / name, "numpy") as file:
            ((key, notes),) = file.metadata().items()
        notes = notes.replace('"version": 1', '"version": 99', 1)
        save_file(load_file(STORED / "ice_dice_run" / name), run / name, {key: notes})
        return run

    setup = record_of("ice_dice").setup
    position = json.loads(later("ice_dice.json", "-v0", "-v1").read_text())
    for attempt in (
        lambda: ice_dice_v0.env(board=later("board.txt", "version 1", "version 99")),
        lambda: make_setup(
            "glacier_collapse", cracks=later("cracks.txt", "version 1", "version 99")
        ),
        lambda: read_records(later("ice_dice.jsonl", '"version":1', '"version":99')),
        lambda: read_records(later("glacier_collapse.jsonl", "-v0", "-v1")),
        lambda: train("ice_dice", later("config.toml", "version = 1", "version = 99")),
        lambda: make_agent(
            later("ice_dice_run/agent.json", '"version": 1', '"version": 99').parent, setup
        ),
        lambda: make_agent(later_tensors("agent.safetensors"), setup),
        lambda: train(
            "ice_dice",
            out=later_tensors("checkpoint.safetensors"),
            resume=True,
        ),
    ):
        with pytest.raises(IceGamesError, match="Upgrade icegames"):
            attempt()
    with pytest.raises(IceGamesError, match="'ice_dice-v1', and it must be 'ice_dice-v0'"):
        Table(setup).load(position)


@each_game
def test_a_cut_or_changed_record_replays_or_gets_a_clear_error(game, tmp_path):
    whole, draws, refused = (STORED / f"{game}.jsonl").read_bytes(), np.random.default_rng(0), 0
    for _ in range(300):
        at = draws.integers(len(whole))
        stray = bytes([draws.choice(list(b'0179-.e"[],:\\\x00\xff'))])
        rest = [b"", whole[at:], whole[at + 1 :], whole[at + 9 :]][draws.integers(4)]
        (tmp_path / "a").write_bytes(whole[:at] + stray + rest)
        try:
            assert list(read_records(tmp_path / "a")[0].frames())
        except IceGamesError:
            refused += 1
    assert 200 < refused < 300
