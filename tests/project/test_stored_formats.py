"""`stored/` holds a file of each format at its first version. They must open in every release."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from icegames.agents import evaluate, make_agent, read_records, train
from icegames.agents.training.curves import read_rows
from icegames.agents.training.tensors import read_tensors, write_tensors
from icegames.envs import IceGamesError, Table, ice_dice_v0, make_setup

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "expected.json").read_text())
each_game = pytest.mark.parametrize("game", ["ice_dice", "glacier_collapse"])


def record_of(game):
    return read_records(STORED / f"{game}.jsonl")[0]


def policy_over(record, run):
    """The largest action probability at each move, which depends on every weight and feature."""
    agent = make_agent(run, record.setup, sample=True)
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


@each_game
def test_a_run_plays_as_it_did_and_can_be_resumed(game, tmp_path):
    run = shutil.copytree(STORED / f"{game}_run", tmp_path / "run")
    assert np.allclose(policy_over(record_of(game), run), EXPECTED[game]["policy"], atol=1e-4)
    rows = read_rows(run)
    train(game, out=run, resume=True, steps=int(rows[-1]["steps"]) + 1)
    assert read_rows(run)[:-1] == rows


@each_game
def test_the_baselines_play_as_they_did(game):
    """They are opponents in the one-seat environments, so learning results depend on them."""
    for name, expected in EXPECTED[game]["lengths"].items():
        assert evaluate(make_setup(game), [name], games=100).agents[0].length.mean == expected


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

    def later_tensors(name, kind):
        run = shutil.copytree(STORED / "ice_dice_run", tmp_path / name)
        tensors, notes = read_tensors(run / name, kind, 1)
        write_tensors(run / name, tensors, notes | {"version": 2})
        return run

    setup = record_of("ice_dice").setup
    position = json.loads(later("ice_dice.json", "-v0", "-v1").read_text())
    for attempt in (
        lambda: ice_dice_v0.env(board=later("board.txt", "version 1", "version 2")),
        lambda: make_setup(
            "glacier_collapse", cracks=later("cracks.txt", "version 1", "version 2")
        ),
        lambda: read_records(later("ice_dice.jsonl", '"version":1', '"version":2')),
        lambda: read_records(later("glacier_collapse.jsonl", "-v0", "-v1")),
        lambda: train("ice_dice", later("config.toml", "version = 1", "version = 2")),
        lambda: make_agent(
            later("ice_dice_run/agent.json", '"version": 1', '"version": 2').parent, setup
        ),
        lambda: make_agent(later_tensors("agent.safetensors", "icegames-weights"), setup),
        lambda: train(
            "ice_dice",
            out=later_tensors("checkpoint.safetensors", "icegames-checkpoint"),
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
