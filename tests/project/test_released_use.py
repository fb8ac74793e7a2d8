"""A program, commands and requests written against 0.1.0 give what they gave then."""

import csv
import json
import re
import runpy
import shutil
from pathlib import Path

import httpx
import pytest

from support.browser import serving
from support.compatibility import differences, kinds, results_of, without_bounds

STORED = Path(__file__).with_name("stored")
PROGRAM = STORED / "program.py"
RELEASED = (STORED / "public_api.txt").read_text().splitlines()

ICE = (
    "--players 2 --board pond --objective sprint --starts choose --full-roll --hill-turns 5 "
    "--hill-points 2 --max-cycles 50 --board-size 9 --wall-density 0.3 --board-seeds test"
)
GLACIER = (
    "--players 3 --size 9 --cracks cracks.txt --endpoints free --water-ties player "
    "--place-rewards 1,0.5,0 --eaten-reward -1"
)
TRAIN = (
    "--steps 32 --seed 1 --out run --device cpu --set learning.games=4 --set reports.games=6 "
    "--set reports.final_games=6 --set network.width=8 --json"
)
MATCH = "walker greedy random --games 6 --seed 1 --workers 1 --json"
# The name of a file in stored/results, and the command that printed it.
COMMANDS = {
    "train_ice_dice": f"train ice_dice {ICE} --config config.toml {TRAIN}",
    "train_glacier_collapse": f"train glacier_collapse {GLACIER} {TRAIN}",
    "train_resumed": "train ice_dice --out ice_dice_halfway --resume --json",
    "evaluate_ice_dice": f"evaluate ice_dice walker greedy {ICE} --no-full-roll --games 6 --json",
    "evaluate_glacier_collapse": f"evaluate glacier_collapse {MATCH} {GLACIER} --records a.jsonl",
    "tournament_ice_dice": f"tournament ice_dice {MATCH} {ICE} --out out --records",
    "tournament_glacier_collapse": f"tournament glacier_collapse {MATCH} {GLACIER} --out out",
    "exploit": f"exploit ice_dice walker {ICE} --mistakes 1 --picture a.svg --json",
    "replay": "replay ice_dice.jsonl --game 1 --gif a.gif --delay 0.1 --theme dark --json",
    "board_check": "board check pond --objective there_and_back --full-roll --heat-map a.png "
    "--json",
    "board_check_quick": "board check board.txt --no-full-roll --quick --json",
    "board_generate": "board generate --seed 1 --size 9 --wall-density 0.3 --out a.txt --json",
    "bench": "bench vector --quick --json",
}
COMPARE = "compare ice_dice_run ice_dice_halfway --out a.svg"
PLAY = (f"play ice_dice {ICE} --run ice_dice_run", f"play glacier_collapse {GLACIER}")


def released(name):
    results = json.loads((STORED / "results" / f"{name}.json").read_text())
    return results if name == "bench" else without_bounds(results)


def means_only(value):
    """The program lists an estimate as its mean and its bounds."""
    if not isinstance(value, list):
        return value
    is_estimate = [type(item) for item in value] == [float] * 3
    return value[:1] if is_estimate else list(map(means_only, value))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "part", runpy.run_path(str(PROGRAM))["PARTS"], ids=lambda part: part.__name__
)
def test_a_released_program_gets_the_same_results(part):
    old, new = released(f"program_{part.__name__}"), results_of(part)
    if part.__name__ == "measuring":
        old, new = means_only(old), means_only(new)
    assert differences(old, new, 1e-4) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_a_released_command_prints_the_same_results(name, icegames):
    old, new = released(name), json.loads(icegames(COMMANDS[name]))
    if name == "bench":  # times and libraries differ from one machine to the next
        old, new = (kinds(each | {"versions": {}}) for each in (old, new))
    if name == "exploit":  # which of two mirror images comes first depends on rounding
        for each in (old, new):
            each["mistakes"] = kinds(each["mistakes"])
    assert differences(old, new, 1e-4) == []


@pytest.mark.slow
def test_a_tournament_writes_the_same_files(icegames):
    icegames(COMMANDS["tournament_ice_dice"])
    written = json.loads(Path("out/tournament.json").read_text())
    assert differences(released("tournament_ice_dice"), written, 1e-4) == []
    for name in ("standings.csv", "pairs.csv"):
        old, new = (
            csv.DictReader(Path(f, name).read_text().splitlines()) for f in ("results", "out")
        )
        assert new.fieldnames[: len(old.fieldnames)] == old.fieldnames
        assert [row["agent"] for row in new] == [row["agent"] for row in old]
    assert all(Path("out", name).is_file() for name in ("games.jsonl", "report.html"))


@pytest.mark.slow
def test_released_runs_can_be_compared(icegames):
    assert "ice_dice_halfway: first in" in icegames(COMPARE)


def visit(command):
    """Call every route, and give the fields of each answer."""
    answers = {}
    words = command.split()[1:]
    with serving(*words) as address, httpx.Client(base_url=address, trust_env=False) as client:

        def call(name, path, body=None, **settings):
            method = "GET" if body is None and not settings else "POST"
            answer = client.request(method, path, json=body, timeout=300, **settings)
            kind = answer.headers["content-type"].split(";")[0]
            content = answer.json() if kind == "application/json" else answer.text
            answers[name] = {"status": answer.status_code, "type": kind, "fields": kinds(content)}
            return content

        call("page", "/")
        call("colours", "/scene.css")
        first = call("menu", "/api/menu")["first"]
        answers["first"] = first
        others = ["walker"] * (first["options"]["players"] - 1)
        seating = {"seats": ["person", *others], "seed": 1, "seconds": 0.1}
        view = call("new", "/api/games", first | seating)
        game, done = f"/api/games/{view['key']}", set()
        while len(done) < 2:
            turn = {"version": view["version"]}
            if view["agents_turn"]:
                view, route = call("think", f"{game}/think", turn), "think"
            else:
                turn["action"] = view["moves"][0]["action"]
                view, route = call("move", f"{game}/move", turn), "move"
            done.add(route)
        call("look", f"{game}?at=0")
        call("advice", f"{game}/advice?at=0")
        if first["game"] == "ice_dice":  # exact, where search would vary
            call("review", f"{game}/review")
        call("branch", f"{game}/branch?at=1", seating)
        call("record", f"{game}/record")
        call("undo", f"{game}/undo", {"version": view["version"]})
        call("stale", f"{game}/undo", {"version": view["version"]})
        record = Path(f"{first['game']}.jsonl").read_bytes()
        call("open", f"/api/records?number=1&replaces={view['key']}", content=record)
        call("closed", game)
        call("board", "/api/boards", {"rows": ["#.N.", "W.1E", ".S.#"], "quick": True})
        call("cracks", "/api/cracks", {"shapes": ["NN", "NE", "NW", "NEN", "NES", "NW|NE"]})
        call("refused", "/api/games", {"game": "chess"})
    return answers


@pytest.mark.slow
@pytest.mark.parametrize("command", PLAY, ids=lambda command: command.split()[1])
def test_the_routes_answer_with_the_same_fields(command, folder):
    assert differences(released(f"routes_{command.split()[1]}"), visit(command)) == []


def test_these_tests_use_every_released_name_and_flag():
    names = {re.split(r"[( ]", line)[0].rpartition(".")[2] for line in RELEASED if "." in line[:13]}
    assert names - set(re.findall(r"\w+", PROGRAM.read_text())) == set()
    typed = [*COMMANDS.values(), COMPARE, *(f"{play} --port --no-browser" for play in PLAY)]
    unused = set()
    for line in (line for line in RELEASED if re.match(r"icegames .* --", line)):
        command, *flags = line.removeprefix("icegames ").split(" = ")[0].split(" --")
        words = {word for each in typed if each.startswith(command) for word in each.split()}
        unused |= set() if words & {f"--{flag}" for flag in flags} else {f"{command} --{flags[0]}"}
    needs_a_cluster = {"evaluate --ray", "tournament --ray"}  # see tests/integrations
    unsolvable = {f"exploit {word}" for word in GLACIER.split()[2::2]}
    assert unused == needs_a_cluster | unsolvable
