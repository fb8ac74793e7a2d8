"""What was written against release 55c41f1, or stored by it, gives what it gave then."""

import json
import re
import runpy
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from safetensors.numpy import load_file

from icegames.agents import make_agent
from icegames.envs import make_setup
from icegames.envs.common.files import shipped_path
from icegames.scripts.web.app import build_app
from icegames.scripts.web.players import Players
from support.compatibility import differences, kinds, results_of
from support.released_agents import STORED, released_answers, tables_in, valuing

pytestmark = pytest.mark.slow

PROGRAM = STORED / "program.py"
TRAIN = (
    "--algorithm td --set td.actors=4 --set td.rollout=32 --set td.rollouts=2 "
    "--set reports.count=2 --set reports.games=6 --set reports.final_games=6 --json"
)
SWEEP = f"sweep ice_dice --board pond --grid td.variants=[{{}}] --seeds 2 --steps 512 {TRAIN}"
# Each was stopped after its first hundred games, and then half a line was added to its journal.
STOPPED = {
    "evaluate": "evaluate ice_dice search:simulations=2,guide=ice_dice_td walker --games 120 "
    "--max-cycles 40 --records stopped/games.jsonl",
    "tournament": "tournament ice_dice ice_dice_td ice_dice_td.onnx greedy --games 40 "
    "--adjust-luck --out stopped/tournament",
    "suite": "suite walker --tasks king_of_the_hill,unseen_boards,glacier_1,glacier_fair "
    "--out stopped/suite",
}
COMMANDS = {
    "train": f"train ice_dice --init ice_dice_td --boards pond,rink --objective sprint --steps 256 "
    f"--out run {TRAIN}",
    "evaluate": "evaluate glacier_collapse greedy walker --short-opening --no-rotate --games 6 "
    "--workers 1 --json",
    "tournament": "tournament ice_dice greedy walker --board pond --mixes --games 6 --workers 1 "
    "--json",
    "compare": "compare sweep --measure reward --wall-time --csv a.csv --out a.svg --json",
}


def released(name):
    return json.loads((STORED / "results" / f"{name}.json").read_text())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.mark.parametrize("part", runpy.run_path(str(PROGRAM))["PARTS"], ids=lambda f: f.__name__)
def test_a_released_program_gets_the_same_results(part):
    # One part lists the keys of a result, which has gained these.
    gained = r', "(icegames_version|aggregates|is_standard)"(?!:)'
    results = json.loads(re.sub(gained, "", json.dumps(results_of(part))))
    assert differences(released(f"program_{part.__name__}"), results, 1e-4) == []


def test_the_program_uses_every_name_that_the_release_added():
    def names(folder):
        lines = (folder / "public_api.txt").read_text().splitlines()
        return {re.split(r"[( ]", line)[0].split(".")[-1] for line in lines if " " not in line[:12]}

    added = names(STORED) - names(STORED.with_name("stored"))
    unpacked = {"reward", "next_observation", "next_action_mask"}
    assert added - unpacked - set(re.findall(r"\w+", PROGRAM.read_text())) == set()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_released_command_prints_the_same_results(name, icegames):
    assert differences(released(name), json.loads(icegames(COMMANDS[name])), 1e-4) == []


@pytest.mark.parametrize("name", STOPPED)
def test_a_journal_cut_short_resumes_to_the_unbroken_results(name, icegames):
    (journal,) = Path("stopped").glob(".*.journal" if name == "evaluate" else f"{name}/.journal")
    header, first_job, _ = journal.read_bytes().split(b"\n")
    results = json.loads(icegames(f"{STOPPED[name]} --workers 1 --resume --json"))
    assert differences(released(f"unbroken_{name}"), results, 1e-4) == []
    if name != "evaluate":  # which deletes its journal
        lines = journal.read_bytes().splitlines()
        keys = [json.loads(line[9:])["key"] for line in lines[1:]]
        assert (lines[:2], len(keys)) == ([header, first_job], len(set(keys)))


def test_the_first_suite_has_the_same_tasks():
    old, new = (path.read_text() for path in (STORED / "v1.toml", shipped_path("tasks", "v1")))
    assert tomllib.loads(new) == tomllib.loads(old)


def test_a_sweep_keeps_its_finished_run_and_resumes_the_other(icegames):
    results = json.loads(icegames(f"{SWEEP} --workers 1 --out sweep"))
    assert differences(released("sweep"), results) == []
    weights = load_file(Path(results["runs"][1]["run"], "agent.safetensors"))
    for name, unbroken in load_file("sweep_unbroken.safetensors").items():
        assert np.allclose(weights[name], unbroken, rtol=0, atol=1e-5)


def test_the_onnx_file_of_a_td_run_plays_as_the_run_did():
    answers = valuing("there_and_back", STORED / "ice_dice_td.onnx", 16)
    assert differences(released_answers("there_and_back")["td"], answers, 1e-4) == []


def ppo_probabilities(file):
    tables = tables_in("there_and_back" if "ice_dice" in file else "thin_ice", 6)
    agent = make_agent(STORED / file, tables[0].setup, sample=True, transfer=True)
    return [agent.action_probabilities(table).max().item() for table in tables]


@pytest.mark.parametrize("file", ["ice_dice_ppo.onnx", "glacier_collapse_ppo.onnx"])
def test_the_onnx_file_of_a_ppo_run_plays_as_it_did(file):
    assert differences(released("onnx")[file], ppo_probabilities(file), 1e-4) == []


def reopened(data):
    """What the page is told of everything in a data folder, and of going on with each game."""
    app = build_app(Players(()), make_setup("ice_dice"), data)
    api, told = TestClient(app, "http://localhost/api/"), {}
    saved = api.get("saved").json()
    for kind in ("games", "records", "boards", "cracks"):
        for entry in saved[kind]:
            key = entry["key"]
            told[key] = {"name": entry["name"], "file": api.get(f"saved/{kind}/{key}").text}
            if kind == "records":
                view = api.post(f"records/{key}?number=2").json()
                told[key] |= {"fields": kinds(view), "last": view["last"]}
            elif kind == "games":
                view = api.get(f"games/{key}").json()
                told[key] |= {"fields": kinds(view), "last": view["last"]}
                turn = {"version": view["version"]}
                view = api.post(f"games/{key}/redo", json=turn).json() if view["can_redo"] else view
                turn = {"version": view["version"], "action": view["moves"][-1]["action"]}
                api.post(f"games/{key}/move", json=turn).raise_for_status()
                told[key]["played_on"] = json.loads(api.get(f"games/{key}/record").text)
            else:
                told[key]["design"] = api.get(f"designs/{kind}/{key}").json()
    return told


def test_all_that_the_page_saved_opens_and_plays_on_with_the_same_dice(folder):
    assert differences(released("page"), reopened(Path("page"))) == []
