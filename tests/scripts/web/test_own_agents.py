"""`icegames play --run` takes what `make_agent` takes."""

import sys

import httpx
import pytest
from sb3_contrib import MaskablePPO

from icegames.agents import make_agent
from icegames.agents.sb3 import OneSeatVecEnv
from icegames.envs import make_setup
from icegames.envs.adapters.records import parse_record
from icegames.envs.common.files import shipped_path
from icegames.scripts.export import command as export
from support.browser import serving
from support.cli import icegames
from support.entrants import write_users_module

POND = {"game": "ice_dice", "options": {"board": "pond", "max_cycles": 4}}
MORE = """
class Counter:
    def __init__(self, env):
        self.turns = 0

    def new_game(self):
        self.turns = 0

    def act(self, env):
        self.turns += 1
        return legal(env)[self.turns % len(legal(env))]

class Broken(Counter):
    def act(self, env):
        raise KeyError("oops")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write_users_module(tmp_path, MORE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for module in ("mine", "habits"):
        sys.modules.pop(module, None)


def step(api, view, route="think"):
    return api.post(f"games/{view['key']}/{route}", json={"version": view["version"]}).json()


def assert_plays_as_made(api, view, specs):
    record = parse_record(api.get(f"games/{view['key']}/record").text)
    agents = [make_agent(spec, record.setup) for spec in specs]
    players = [agent.new_game() if hasattr(agent, "new_game") else agent for agent in agents]
    *frames, _ = record.frames()
    assert [players[table.player].act(table) for table, _ in frames] == record.actions
    assert len(frames) > 3


def test_model_files_play_their_own_moves_where_they_fit(folder):
    export(str(shipped_path("experts", "ice_dice_race")), folder / "agent.onnx")
    setup = make_setup(POND["game"], **POND["options"])
    MaskablePPO("MlpPolicy", OneSeatVecEnv(setup, 1, "random"), seed=0).save("model.zip")
    specs = ["agent.onnx:transfer=true", "sb3:model.zip"]
    words = ["ice_dice", "--board", "pond", "--run", specs[0], "--run", specs[1]]
    with (
        serving(*words) as address,
        httpx.Client(base_url=f"{address}api/", timeout=300, trust_env=False) as api,
    ):
        assert list(api.get("menu").json()["runs"]) == [f"run {specs[0]}"]
        view = api.post("games", json=POND | {"seats": [f"run {spec}" for spec in specs]}).json()
        while not view["over"]:
            view = step(api, view)
        assert_plays_as_made(api, view, specs)
        offered = api.post("setups", json={"game": "glacier_collapse", "options": {}}).json()
        assert all(player["refusal"] for player in offered["players"][-2:])


def test_memory_follows_each_game_and_seat_through_an_undo_and_a_restart(folder, start_app):
    api, seats = start_app("mine:Counter"), ["run mine:Counter"] * 2
    views = [api.post("games", json=POND | {"seats": seats, "seed": n}).json() for n in (1, 2)]
    for route in ("think", "think", "think", "undo", "think", "restart", "think", "think"):
        if route == "restart":
            api = start_app("mine:Counter")
        else:
            views = [step(api, view, route) for view in views]
    for view in views:
        assert_plays_as_made(api, view, ["mine:Counter"] * 2)


def test_an_agents_fault_or_absence_is_told_and_loses_no_game(folder, start_app):
    api = start_app("mine:Broken")
    view = api.post("games", json=POND | {"seats": ["run mine:Broken", "person"]}).json()
    assert "mine:Broken failed: KeyError: 'oops' (mine.py" in step(api, view)["error"]
    api = start_app()
    assert "Start it with --run" in step(api, view)["error"]
    assert api.get(f"games/{view['key']}").json() == view


@pytest.mark.parametrize(
    ("spec", "message"),
    [("model.zip", "give it as sb3:"), ("mine:Nobody", "Nobody")],
)
def test_an_agent_that_cannot_be_made_stops_the_command(folder, spec, message):
    (folder / "model.zip").touch()
    assert message in icegames("play", "--run", spec, "--port", 0, "--no-browser", code=2).stderr
