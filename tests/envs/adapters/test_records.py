import json

import numpy as np
import pytest
from PIL import Image

from icegames.agents import evaluate
from icegames.envs import IceGamesError, make_setup
from icegames.envs.adapters.records import Record, parse_record, parse_records, records_text
from icegames.envs.render.pixels import to_pixels
from support.cli import icegames

# Written out, so that a change to the format or to what a roll means cannot pass unnoticed.
LINE = {
    "format": "icegames-record",
    "version": 1,
    "game": "ice_dice-v0",
    "options": {"board": ["N..", "...", "..S"], "starts": [[0, 0], [2, 2]], "full_roll": False},
    "actions": [2, 0, 1],
    "rolls": [0, 1, 0, 1],
}


def line(**changes):
    return json.dumps(LINE | changes)


def test_a_written_out_record_replays():
    frames = list(parse_record(line()).frames())
    assert [frame.action for frame in frames] == [2, 0, 1, None]
    assert [frame.table.position()["roll"] for frame in frames] == [2, 1, 2, None]
    assert frames[-1].table.position()["tokens"] == [[2, 2], [1, 2]]
    assert frames[-1].table.position()["outcome"] == {"reason": "won", "player": 0}


@pytest.mark.parametrize(
    "setup",
    [
        make_setup("ice_dice", board="generated", objective="king_of_the_hill", max_cycles=20),
        make_setup("glacier_collapse", players=4, size=[9, 12]),
    ],
)
def test_records_survive_as_text(setup):
    records = evaluate(setup, {"é\n\u2028": "walker"}, games=8, records=True).records
    text = records_text(records)
    assert len(text.splitlines()) == 8
    parsed = parse_records("\ufeff" + text.replace("\n", "\r\n\r\n"))
    assert records_text(parsed) == text
    assert all(record.final_table().is_over for record in parsed)


def test_a_record_may_start_from_a_position_and_stop_early():
    whole = parse_record(line())
    tables = [frame.table for frame in whole.frames()]
    part = Record(whole.setup, [0], [1], start=tables[1].position())
    assert parse_record(part.to_text()).final_table().position() == tables[2].position()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        (line()[:-9], r"line 1, column \d+: bad JSON"),
        (f"{line()}\n[1]", "line 2 is not in the 'icegames-record' format"),
        (json.dumps([LINE, LINE]), "Put each game on one line"),
        (json.dumps(LINE, indent=2), "Put each game on one line"),
        (line(version=2), "Upgrade icegames"),
        (line(game="os.path"), "Unknown game"),
        (line(options={"playrs": 2}), "Did you mean 'players'"),
        (line(actions=[0]), "move 1. player_0 cannot slide north"),
        (line(actions=[2, 0, 1, 1]), "move 4. The game is over"),
        (line(actions=[10**30]), "An action is an integer"),
        (line(actions=[True]), "actions.0"),
        (line(rolls=[0, 1]), "move 2. The rolls run out"),
        (line(rolls=[0, 6]), "outcomes 0 to 5"),
        (line(rolls=[0, -1]), "outcomes 0 to 5"),
        (line(rolls=[0, 1, 0, 1, 0]), "left over"),
        (line(agents=["a"]), "1 agents for 2 players"),
        (line(start={"game": "ice_dice-v0"}), "missing"),
    ],
)
def test_a_bad_record_is_refused(text, message):
    with pytest.raises(IceGamesError, match=message):
        parse_records(text)


@pytest.mark.parametrize(
    ("game", "option", "content"),
    [("ice_dice", "board", "N..\n...\n..S"), ("glacier_collapse", "cracks", "NN\n" * 6)],
)
def test_a_record_cannot_name_a_file(tmp_path, monkeypatch, game, option, content):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text(content)
    for path in ("secret", str(tmp_path / "secret")):
        setup = make_setup(game, **{option: path})
        with pytest.raises(IceGamesError, match="never a file"):
            parse_records(line(game=setup.id, options={option: path}))


@pytest.mark.slow
def test_replay_shows_a_game_and_saves_a_gif(tmp_path):
    (tmp_path / "games").write_text(f"damaged\n{line(agents=['Ann', 'Bo'])}\n")
    words = ["replay", "games", "--game", 2]
    shown = icegames(*words, cwd=tmp_path).stdout
    assert "2. Bo: slide north" in shown
    assert "player_0 wins" in shown
    assert "\x1b" not in shown

    done = icegames(*words, "--gif", "a.gif", "--json", cwd=tmp_path)
    final = parse_record(line()).final_table()
    assert json.loads(done.stdout)["positions"][-1] == final.position()
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4
        for number, (table, _) in enumerate(parse_record(line()).frames()):
            gif.seek(number)  # a frame holds only what changed
            frame = np.asarray(gif.convert("RGB"), int)
            errors = np.abs(frame - to_pixels(table.scene())).max(axis=2)
            assert errors.mean() < 1
            assert (errors == 0).mean() > 0.9  # only the edges of shapes are blends
    assert "exists already" in icegames(*words, "--gif", "games", cwd=tmp_path, code=2).stderr
    assert "games 1 to 2" in icegames("replay", "games", "--game", 3, cwd=tmp_path, code=2).stderr
