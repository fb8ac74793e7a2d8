"""The server's guards and limits, over real connections to loopback."""

import json
import mimetypes
import re
import socket
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import httpx
import pytest

from icegames.agents import evaluate
from icegames.envs import make_setup
from icegames.scripts.web import limits
from support.browser import serving
from support.cli import icegames

GAME = {"game": "ice_dice", "options": {}, "seats": ["person", "person"], "seed": 0}


@pytest.fixture
def api(address):
    with httpx.Client(base_url=f"{address}api/", timeout=300, trust_env=False) as client:
        yield client


def refusal(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["error"]


def move(api, view, **changes):
    asked = {"version": view["version"], "action": view["moves"][0]["action"]} | changes
    return api.post(f"games/{view['key']}/move", json=asked)


def test_it_listens_on_loopback_only(address):
    port = urlsplit(address).port
    with socket.create_server(("127.0.0.2", port)):  # taken, if the server listened everywhere
        assert urlsplit(address).hostname == "127.0.0.1"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.example:8765"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(api, headers):
    assert "own page" in refusal(api.post("games", json=GAME, headers=headers), 403)
    assert "own page" in refusal(api.get("menu", headers=headers), 403)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": {"board": "secret.txt"}}, "never a file"),
        ({"game": "glacier_collapse", "options": {"cracks": "secret.txt"}}, "never a file"),
        ({"game": "os"}, "Unknown game"),
        ({"seats": ["person", "json:loads"]}, "Unknown player"),
        ({"seats": ["person", "."]}, "Unknown player"),
        ({"seats": ["person", "search:guide=."]}, "Unknown player"),
        ({"seats": ["person"]}, "Give 2 players"),
        ({"seconds": 60}, "less than or equal to 5"),
        (
            {"options": {"objective": ["left", "home"] * 4}, "seats": ["optimal"] * 2},
            "at most 5,000",
        ),
        ({"options": {"board": "pond"}, "seats": ["pretrained"] * 2}, "no pretrained"),
    ],
    ids=str,
)
def test_a_request_names_no_file_or_module_and_no_huge_job(api, change, message):
    assert message in refusal(api.post("games", json=GAME | change))


def test_the_designers_take_lines_and_never_a_file(api):
    assert "list" in refusal(api.post("boards", json={"rows": "secret.txt"}))
    assert "list" in refusal(api.post("cracks", json={"shapes": "secret.txt"}))
    assert "not a square" in refusal(api.post("boards", json={"rows": ["secret.txt"]}))


def test_a_large_request_is_refused_even_with_no_length_given(api):
    pieces = (b" " * 2**16 for _ in range(17))
    assert "limit" in refusal(api.post("records", content=pieces), 413)


@pytest.mark.parametrize("body", [b"", b"[", b"[]", b"\xff\x00\x01", b'{"a":' * 5000, b'"\\ud800"'])
@pytest.mark.parametrize("route", ["games", "records", "boards", "cracks"])
def test_a_bad_body_gets_a_message(api, route, body):
    assert refusal(api.post(route, content=body))


@pytest.mark.parametrize("label", [{}, {"Content-Type": "text/plain;charset=UTF-8"}], ids=str)
def test_a_body_need_not_be_labelled_as_json(api, label):
    assert api.post("games", content=json.dumps(GAME), headers=label).status_code == 200


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("games", GAME | {"sede": 1}, "'sede'"),
        ("games", GAME | {"seed": "1"}, "'seed'"),
        ("games", GAME | {"seconds": float("nan")}, "'seconds'"),
        ("games", GAME | {"seats": ["person", 1]}, "'seats'"),
        ("games", GAME | {"seats": ["person", "\ud800"]}, "player|'seats'"),
        ("games", GAME | {"options": {"\ud800": 1}}, "option"),
        ("games", GAME | {"options": {"players": json.loads("[" * 500 + "]" * 500)}}, "players"),
        ("boards", {"rows": ["N\ud800S"]}, "square|'rows'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_named(api, route, body, message):
    assert re.search(message, refusal(api.post(route, content=json.dumps(body))), re.IGNORECASE)


def test_a_stale_or_illegal_move_or_a_bad_upload_leaves_the_game_as_it_was(api):
    first = api.post("games", json=GAME).json()
    now = move(api, first).json()
    assert "another tab" in refusal(move(api, first), 409)
    assert "must first choose" in refusal(move(api, now, action=0))
    assert "player_1's turn" in refusal(api.post(f"games/{now['key']}/think", json={"version": 1}))
    assert refusal(api.post(f"records?replaces={now['key']}", content=b"{}"))
    assert refusal(api.get(f"games/{now['key']}?at=x"))
    assert api.get(f"games/{now['key']}").json() == now


def test_an_undo_is_no_way_to_roll_again(api):
    view = api.post("games", json=GAME | {"seed": None}).json()
    for _ in range(12):
        once = move(api, view).json()
        undone = api.post(f"games/{view['key']}/undo", json={"version": once["version"]}).json()
        assert undone["svg"] == view["svg"]
        view = move(api, undone).json()
        assert view["die"] == once["die"]


def test_a_record_that_is_too_long_is_refused(api):
    line = json.loads(
        evaluate(make_setup("ice_dice"), ["random"], games=2, records=True).records[0].to_text()
    )
    assert "limit" in refusal(
        api.post("records", json=line | {"actions": [0] * (limits.MOVES + 1)})
    )


@pytest.mark.parametrize(
    ("ties", "odds"), [("reroll", 1 / 2), ("player", 7 / 12), ("creature", 5 / 12)]
)
def test_a_crossing_shows_its_odds(api, ties, odds):
    options = {"players": 1, "size": 7, "cracks": ["NNEESSWW"] * 6, "water_ties": ties}
    view = api.post(
        "games", json={"game": "glacier_collapse", "options": options, "seats": ["person"]}
    )
    view = move(api, view.json(), action=2 * 7 + 2).json()
    assert view["moves"][0]["sinks"] == [[1, 3], [1, 4], [2, 3], [2, 4]]
    assert {found["survival"] for found in move(api, view).json()["moves"]} == {None, odds}


def test_it_answers_while_agents_think_and_refuses_more_of_them_than_the_limit(api):
    thinkers = {"game": "glacier_collapse", "options": {}, "seats": ["search"] * 2, "seconds": 3}
    keys = [api.post("games", json=thinkers).json()["key"] for _ in range(limits.LONG_JOBS + 1)]
    codes, refused = [], threading.Event()

    def think(key):
        codes.append(api.post(f"games/{key}/think", json={"version": 0}).status_code)
        refused.set()

    threads = [threading.Thread(target=think, args=(key,)) for key in keys]
    for thread in threads:
        thread.start()
    refused.wait()
    assert move(api, api.post("games", json=GAME).json()).status_code == 200
    assert codes == [429]
    for thread in threads:
        thread.join()
    assert codes == [429] + [200] * limits.LONG_JOBS


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:1", "[::1]:9000", "localhost"])
def test_any_port_of_a_loopback_name_is_welcome(api, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert api.post("games", json=GAME, headers=headers).status_code == 200


def test_a_script_has_its_type_whatever_the_system_calls_it(start_app, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    answer = start_app().get("http://localhost/static/main.js")
    assert answer.headers["content-type"].startswith("text/javascript")


def test_a_port_in_use_is_a_clear_error(address):
    done = icegames("play", "--port", urlsplit(address).port, "--no-browser", code=2)
    assert "in use. Choose another with --port" in done.stderr


def test_a_missing_extra_gives_the_install_command():
    code = "import sys; sys.modules['fastapi'] = None\n"
    code += "from icegames.scripts.cli import main; main('play')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, 'pip install ".[play]"' in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("objective", "rival"),
    [(1, "optimal"), ([1, "opposite"], "optimal"), ([1, "home"] * 9, "search")],
)
def test_a_designed_board_gets_the_strongest_rival_for_its_race(api, objective, rival):
    rows = api.get("menu").json()["boards"]["slalom"]
    found = api.post("boards", json={"rows": rows, "objective": objective, "quick": True})
    assert found.json()["rival"] == rival


def test_ctrl_c_while_an_agent_thinks_prints_no_traceback():
    thinkers = {"game": "glacier_collapse", "options": {}, "seats": ["search"] * 2, "seconds": 5}
    # Leaving `serving` presses Ctrl-C and checks what the server printed.
    with serving() as address, httpx.Client(base_url=f"{address}api/", trust_env=False) as api:
        key = api.post("games", json=thinkers, timeout=300).json()["key"]
        with pytest.raises(httpx.ReadTimeout):
            api.post(f"games/{key}/think", json={"version": 0}, timeout=0.5)
