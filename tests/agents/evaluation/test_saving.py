"""Finished games outlive any interruption, and resuming ends as an unbroken run does."""

import json
import os
import resource
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from icegames.agents import evaluate, read_records, suite, tournament
from icegames.agents.evaluation import evaluate as evaluation
from icegames.agents.evaluation.folders import results_folder
from icegames.agents.evaluation.jobs import Referee
from icegames.envs import IceGamesError, make_setup
from support.cli import COMMAND, icegames
from support.entrants import write_run, write_users_module

SHORT = make_setup("ice_dice", board="pond", max_cycles=4)
SETTINGS = {"games": 250, "on_failure": "forfeit"}
AGENTS = ["mine:Shaky", "walker"]
MORE = """
import ctypes, itertools, os, signal

made = itertools.count(1)

def late(env, seed):
    if next(made) == 3 and "SIGNAL" in os.environ:  # as the second job starts
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
    return Drifter(env, seed)

def once(env, seed):
    return Once(env)

def twice(env, seed):
    assert next(made) <= 2, "oops"
    return Drifter(env, seed)

class Once:
    def __init__(self, env):
        assert next(made) == 1, "oops"

    def act(self, env):
        return legal(env)[0]

def broken(env):
    return 1 / 0

class Noisy(Drifter):
    def act(self, env):
        os.write(1, b"raw")
        ctypes.CDLL(None).printf(b"buffered")
        return super().act(env)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write_users_module(tmp_path, MORE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    sys.modules.pop("mine", None)
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def jobs(monkeypatch):
    """Notes the jobs that are played. Ctrl-C is pressed when `limit` of them have been."""
    play = Referee.play

    class Played(list):
        limit = None

    def counted(referee, job, *deadline):
        if len(played) == played.limit:
            played.limit = None
            played.clear()
            raise KeyboardInterrupt
        played.append(job.first_game)
        return play(referee, job, *deadline)

    played = Played()
    monkeypatch.setattr(Referee, "play", counted)
    return played


def interrupted(jobs, after, function, *arguments, **settings):
    jobs.clear()
    jobs.limit = after
    with pytest.raises(KeyboardInterrupt):
        function(*arguments, **settings)


def files(folder="."):
    return {p.name: p.read_bytes() for p in Path(folder).iterdir() if p.is_file()}


def guess(positions):
    values = (positions.observation().reshape(len(positions), -1)[:, :40].sum(1) % 7 / 7)[:, None]
    return values * [1, -1] + [0, 1], values * [1, -1]


@pytest.mark.slow
def test_an_evaluation_goes_on_from_its_records_however_they_were_cut(jobs):
    settings = SETTINGS | {"adjust_luck": guess}
    unbroken = evaluate(SHORT, AGENTS, records=True, **settings)
    text = "".join(record.to_text() for record in unbroken.records).encode()
    assert unbroken.failures
    before, file = files(), Path("games.jsonl")

    def resume():
        result = evaluate(SHORT, AGENTS, records=file, resume=True, **settings)
        assert result == unbroken
        notes = [[f.record.to_text() for f in each.failures] for each in (result, unbroken)]
        assert notes[0] == notes[1]
        return jobs[:]

    interrupted(jobs, 2, evaluate, SHORT, AGENTS, records=file, **settings)
    assert len(read_records(file)) == 200
    assert (resume(), files()) == ([200], before | {file.name: text})
    for kept, played in [
        (text[: len(text) // 2] + b"\0" * 9, [100, 200]),
        (text[:-40], [200]),
        (text[:-1], []),
        (text, []),
        (b"", [0, 100, 200]),
    ]:
        jobs.clear()
        file.write_bytes(kept)
        assert (resume(), files()) == (played, before | {file.name: text})


@pytest.mark.parametrize("saved", [51, 150])
def test_more_games_are_added_to_all_that_were_saved(saved, jobs):
    given = {"env": SHORT, "agents": AGENTS, "on_failure": "forfeit", "records": "games"}
    first = evaluate(**given, games=saved)
    before = files()["games"]
    interrupted(jobs, 0, evaluate, **given, games=300, resume=True)
    assert files()["games"] == before
    interrupted(jobs, 1, evaluate, **given, games=300, resume=True)
    result = evaluate(**given, games=300, resume=True)
    assert files()["games"].startswith(before)
    assert result.failures[: len(first.failures)] == first.failures != ()
    assert evaluate(**given, games=300, resume=True) == result  # as the records alone give it


def test_jobs_that_finish_before_their_turn_are_kept(jobs, monkeypatch):
    def backwards(function, left, collect, **_):
        for job in reversed(left):
            collect(job, function(job))

    unbroken = evaluate(SHORT, AGENTS, records="unbroken", **SETTINGS)
    monkeypatch.setattr(evaluation, "map_jobs", backwards)
    interrupted(jobs, 2, evaluate, SHORT, AGENTS, records="games", workers=2, **SETTINGS)
    assert not Path("games").exists()
    assert evaluate(SHORT, AGENTS, records="games", resume=True, **SETTINGS) == unbroken
    assert (jobs, files()["games"]) == ([0], files()["unbroken"])
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("finished", [False, True])
def test_other_settings_are_refused_and_change_nothing(finished, jobs):
    given = {"env": SHORT, "agents": ["random", "walker"], "games": 120, "records": "games"}
    evaluate(**given) if finished else interrupted(jobs, 1, evaluate, **given)
    before = files()
    changes = [{"seed": 1}, {"games": 50}, {"rotate": False}, {"agents": ["walker", "random"]}]
    changes += [{"env": SHORT.with_options(max_cycles=5)}, {"env": make_setup("glacier_collapse")}]
    for change in changes + [{"games": 300}, {"adjust_luck": guess}] * (not finished):
        with pytest.raises(IceGamesError, match="Resume with the settings that made"):
            evaluate(**given | change, resume=True)
    with pytest.raises(IceGamesError, match=r"exists already.*--resume"):
        evaluate(**given)
    assert files() == before


def test_a_run_that_has_learned_since_is_another_agent(jobs):
    given = {"env": SHORT, "agents": [write_run(Path("run"), SHORT)], "records": "games"}
    interrupted(jobs, 1, evaluate, **given)
    write_run(Path("run"), SHORT, seed=1)
    with pytest.raises(IceGamesError, match="have agent 'run' = "):
        evaluate(**given, resume=True)


def test_a_file_that_is_not_ours_is_never_cut():
    evaluate(SHORT, ["random"], games=4, records="games")
    text = Path("games").read_text()
    spoiled = [text.replace('"actions":[', f'"actions":[{a},', 1) for a in (99, "[]", 10**30)]
    others = ["mine", "mine\n", "[]\n", "{}\n", text + "mine", *spoiled]
    others += [text.replace("\n", "\r"), text.splitlines()[2]]  # neither has a line end
    for content in [*map(str.encode, others), text.encode("utf-16")]:
        Path("games").write_bytes(content)
        with pytest.raises(IceGamesError, match="cannot be resumed"):
            evaluate(SHORT, ["random"], games=6, records="games", resume=True)
        assert Path("games").read_bytes() == content
    with pytest.raises(IceGamesError, match="--records"):
        evaluate(SHORT, ["random"], resume=True)


def test_a_file_that_an_editor_has_saved_again_is_resumed(jobs):
    unbroken = evaluate(SHORT, ["random"], games=104, records="games")
    lines = Path("games").read_text().splitlines()
    Path("games").write_text("\ufeff" + "\r\n\r\n".join(lines[:100]), "utf-8")
    jobs.clear()
    assert evaluate(SHORT, ["random"], games=104, records="games", resume=True) == unbroken
    assert (jobs, [record.to_text().strip() for record in read_records("games")]) == ([100], lines)


def test_deleting_the_file_starts_afresh(jobs):
    interrupted(jobs, 1, evaluate, SHORT, ["random"], games=104, records="games")
    Path("games").unlink()
    assert evaluate(SHORT, ["walker"], games=2, records="games", resume=True).games == 2
    assert not list(Path().glob(".*"))


def test_commands_that_start_together_get_a_folder_each_and_leave_no_empty_one():
    with results_folder(None, "suite", False) as one, results_folder(None, "suite", False) as two:
        assert (one, two) == (Path("runs/suite-1"), Path("runs/suite-2"))
        with results_folder(None, "suite", True) as resumed:
            assert resumed == two
    assert not Path("runs").exists()


def test_a_second_writer_is_kept_out():
    class Intruder:
        def act(self, env):
            evaluate(SHORT, ["random"], games=2, records="games", resume=True)

    with pytest.raises(IceGamesError, match="Another command is writing"):
        evaluate(SHORT, [Intruder()], games=2, records="games")


@pytest.mark.slow
@pytest.mark.parametrize("records", [False, True])
def test_a_tournament_ends_with_the_files_of_an_unbroken_one(records, jobs):
    given = {"env": SHORT, "agents": [*AGENTS, "random"], "games": 80, "records": records}
    given |= {"adjust_luck": guess, "on_failure": "forfeit"}
    unbroken = tournament(**given, out="unbroken")
    interrupted(jobs, 2, tournament, **given, out="broken")
    with pytest.raises(IceGamesError, match="mixes = False, not True"):
        tournament(**given, out="broken", resume=True, mixes=True)
    journal = Path("broken/.journal")  # a bit flips in the first job, and a line is cut short
    journal.write_bytes(journal.read_bytes().replace(b'"ranks":[[', b'"ranks":[[1', 1) + b"0a1")
    assert tournament(**given, out="broken", resume=True) == unbroken
    assert jobs == ([200] if records else [0, 200])
    shown, expected = (files(name) | {".journal": b""} for name in ("broken", "unbroken"))
    assert (shown == expected, "games.jsonl" in shown) == (True, records)
    with pytest.raises(IceGamesError, match="not an empty folder"):
        tournament(**given, out=".", resume=True)


@pytest.mark.slow
def test_the_suite_goes_on_in_the_middle_of_a_task(jobs, monkeypatch):
    from icegames.agents.tasks.definitions import all_tasks

    for name in (tasks := ["pond", "glacier_1"]):
        monkeypatch.setitem(all_tasks(), name, all_tasks()[name].model_copy(update={"games": 104}))
    unbroken = suite("walker", tasks=tasks)
    interrupted(jobs, 3, suite, "walker", tasks=tasks, out="out")
    for agent, asked in [("greedy", tasks), ("walker", ["pond"])]:
        with pytest.raises(IceGamesError, match="Resume with the settings"):
            suite(agent, tasks=asked, out="out", resume=True)
    assert (suite("walker", tasks=tasks, out="out", resume=True), jobs) == (unbroken, [100])
    assert json.loads(Path("out/suite.json").read_text()) == json.loads(
        json.dumps(unbroken.to_dict())
    )


@pytest.mark.parametrize(
    ("agent", "records"), [("mine:Once", "games"), ("mine:once", "games"), ("mine:twice", False)]
)
def test_an_agent_plays_on_if_its_factory_fails_later(agent, records, capsys):
    result = evaluate(SHORT, [agent, "walker"], records=records, **SETTINGS)
    assert (result.games, result.failures) == (250, ())
    assert capsys.readouterr().err.count(f"{agent} could not be made: AssertionError: oops") == 1


def test_it_is_then_not_handed_to_workers_however_slow_it_is(monkeypatch):
    monkeypatch.setattr(evaluation, "_START_SECONDS", 0)
    monkeypatch.setattr(evaluation, "core_count", lambda: 2)
    monkeypatch.setattr(evaluation, "map_jobs", lambda *_, **__: pytest.fail("Workers started."))
    assert evaluate(SHORT, ["mine:Once", "walker"], workers=None, **SETTINGS).games == 250


def test_unless_it_needs_a_new_seed_and_the_games_can_be_resumed():
    with pytest.raises(IceGamesError, match=r"mine:twice could not be made.*oops \(mine.py"):
        evaluate(SHORT, ["mine:twice", "walker"], records="games", **SETTINGS)
    assert len(read_records("games")) == 100


@pytest.mark.slow
def test_exploit_names_an_agent_that_raises():
    said = icegames("exploit", "ice_dice", "mine:broken", code=2).stderr
    assert "mine:broken could not be measured: ZeroDivisionError" in said


@pytest.mark.slow
def test_records_that_go_to_a_file_do_not_stay_in_memory():
    def peak(games):
        tracemalloc.start()
        evaluate(SHORT, ["random"], games=games, records=f"games{games}")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    evaluate(SHORT, ["random"], games=2, records=True)
    assert (peak(1200) - peak(200)) / 1000 < 450  # bytes a game; a record alone takes more


WORDS = ["evaluate", "ice_dice", "--board=pond", "--max-cycles=4", "--games=250", "--workers=1"]


def unbroken_results(agent):
    result = evaluate(SHORT, [agent], records="unbroken", **SETTINGS)
    return json.loads(json.dumps(result.to_dict()))


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_command_is_resumed_after_a_signal(number):
    words = [*WORDS, "mine:late", "--records=games", "--json"]
    icegames(*words, env=os.environ | {"SIGNAL": str(int(number))}, code=-number)
    assert len(read_records("games")) == 100
    assert json.loads(icegames(*words, "--resume").stdout) == unbroken_results("mine:late")
    assert files()["games"] == files()["unbroken"]


@pytest.mark.slow
def test_a_full_disk_leaves_whole_games():
    unbroken = unbroken_results("walker")
    room = len(files()["unbroken"]) // 2

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    said = icegames(*WORDS, "walker", "--records=games", code=2, preexec_fn=fill_disk).stderr
    assert ("Cannot write" in said, "--resume" in said) == (True, True)
    assert len(read_records("games")) == 100
    result = evaluate(SHORT, ["walker"], records="games", resume=True, **SETTINGS)
    assert json.loads(json.dumps(result.to_dict())) == unbroken


@pytest.mark.slow
@pytest.mark.parametrize(("redirect", "code"), [(">&- 2>&-", 0), (">/dev/full", 2)])
def test_games_are_saved_whatever_becomes_of_standard_output(redirect, code):
    words = [*COMMAND, *WORDS, "mine:Noisy", "--records=games"]
    done = subprocess.run(["sh", "-c", f'"$@" {redirect}', "sh", *words], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (code, False)
    assert len(read_records("games")) == 250


@pytest.mark.slow
def test_what_c_libraries_write_stays_out_of_the_json():
    done = icegames(*WORDS, "mine:Noisy", "--games=2", "--json")
    assert json.loads(done.stdout)["games"] == 2
    assert ("raw" in done.stderr, "buffered" in done.stderr) == (True, True)


@pytest.mark.slow
def test_a_name_that_the_code_page_lacks_is_shown_with_escapes():
    Path("冰.py").write_text("from mine import Drifter")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "\\u51b0:Drifter" in icegames(*WORDS, "冰:Drifter", "--games=2", env=env).stdout
