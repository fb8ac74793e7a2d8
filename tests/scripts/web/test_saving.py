"""The data folder."""

import json
import os

import pytest

from icegames.agents import read_records
from icegames.envs import make_setup
from icegames.scripts.web import limits
from support.cli import icegames
from support.random_records import record_until

GAME = {"game": "ice_dice", "options": {}, "seats": ["person", "person"], "seed": 0}


def move(api, view, which=0):
    asked = {"version": view["version"], "action": view["moves"][which]["action"]}
    return api.post(f"games/{view['key']}/move", json=asked).json()


def listed(api, kind="games"):
    return [entry["key"] for entry in api.get("saved").json()[kind]]


def test_no_game_is_lost_to_make_room_or_by_being_replaced(start_app):
    api = start_app()
    first = move(api, api.post("games", json=GAME).json())
    for _ in range(limits.GAMES_IN_MEMORY):
        api.post("games", json=GAME)
    assert api.get(f"games/{first['key']}").json() == first
    api.post(f"games?replaces={first['key']}", json=GAME)
    summaries = [entry["summary"] for entry in api.get("saved").json()["games"]]
    assert len(summaries) == limits.GAMES_IN_MEMORY + 2
    assert sum("1 move," in summary for summary in summaries) == 1


def test_a_game_is_a_record_that_two_servers_can_share(start_app, tmp_path):
    one, other = start_app(), start_app()
    view = one.post("games", json=GAME).json()
    for api in (one, other, one, other):
        stale, view = view, move(api, view)
    assert "another tab" in move(one, stale)["error"]
    (record,) = read_records(tmp_path / "data" / "games" / f"{view['key']}.jsonl")
    assert (len(record.actions), record.agents) == (4, GAME["seats"])


def test_a_crash_between_the_notes_and_the_record_loses_no_move(start_app, tmp_path):
    api = start_app()
    before = move(api, api.post("games", json=GAME).json())
    file = tmp_path / "data" / "games" / f"{before['key']}.jsonl"
    text, after = file.read_text(), move(api, before)
    file.write_text(text)
    api = start_app()
    again = api.get(f"games/{before['key']}").json()
    assert (again["svg"], move(api, again)["svg"]) == (before["svg"], after["svg"])


def test_another_move_after_an_undo_ends_the_redo(start_app):
    api = start_app()
    view = move(api, move(api, api.post("games", json=GAME).json()))
    for _ in range(2):
        view = api.post(f"games/{view['key']}/undo", json={"version": view["version"]}).json()
    view = move(api, view)
    assert view["can_redo"]
    assert not move(api, view, -1)["can_redo"]


def test_a_game_that_nobody_asked_for_is_cleared_away_unless_it_is_played(start_app, tmp_path):
    api = start_app()
    idle, played = (api.post("games", json=GAME | {"listed": False}).json() for _ in range(2))
    move(api, played)
    assert listed(api) == [played["key"]]
    for file in tmp_path.glob("data/games/*"):
        os.utime(file, (0, 0))
    api = start_app()
    assert [api.get(f"games/{view['key']}").status_code for view in (idle, played)] == [404, 200]


def test_files_put_in_the_folder_open_and_damaged_ones_hide_nothing(start_app, tmp_path):
    api, data = start_app(), tmp_path / "data"
    record = record_until(make_setup("ice_dice"), lambda table: table.player == 1)
    (data / "games" / "from a friend.jsonl").write_text(record.to_text())
    (data / "boards" / "lake.txt").write_text("N,.,.\r\n.,.,S\r\n", encoding="utf-16")
    keys = [api.post("games", json=GAME).json()["key"] for _ in range(2)]
    (data / "games" / f"{keys[0]}.jsonl").write_text(record.to_text()[:40])
    notes = data / "games" / f"{keys[1]}.json"
    notes.write_text(json.dumps(json.loads(notes.read_text()) | {"version": 2}))
    assert len(listed(api)) == 3
    assert api.get("games/from a friend").json()["last"] == 1
    assert api.get("designs/boards/lake").json()["lines"] == ["N..", "..S"]
    for key, cause in zip(keys, ("bad JSON", "Upgrade icegames"), strict=True):
        assert cause in api.get(f"games/{key}").json()["error"]
        api.post(f"saved/games/{key}/delete")
    assert listed(api) == ["from a friend"]


@pytest.mark.parametrize("key", ["..%2Fsecret", "..%5Csecret", "%2E%2E", "%00"])
def test_a_key_leads_nowhere_else(start_app, tmp_path, key):
    api, secret = start_app(), tmp_path / "data" / "secret.txt"
    secret.write_text("N..\n..S\n")
    assert api.get(f"saved/boards/{key}").status_code == 404
    assert api.post(f"saved/boards/{key}/delete").status_code == 404
    assert secret.exists()


@pytest.mark.parametrize(("kind", "lines"), [("boards", ["##", "#1"]), ("cracks", [""] * 6)])
def test_a_design_is_kept_before_it_can_be_played(start_app, kind, lines):
    key = start_app().post(f"designs/{kind}", json={"name": "a", "lines": lines}).json()["key"]
    api = start_app()
    file = api.get(f"saved/{kind}/{key}").content
    assert api.post(f"designs/{kind}/file", content=file).json()["lines"] == lines
    refused = api.post(f"designs/{kind}/file?name=poem", content=b"Roses are red\n")
    assert "poem" in refused.json()["error"]
    assert len(listed(api, kind)) == 2


def test_a_data_folder_that_cannot_be_made_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    done = icegames("play", "--port", 0, "--no-browser", "--data", tmp_path / "file", code=2)
    assert "Choose another folder with --data" in done.stderr
