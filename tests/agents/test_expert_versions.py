"""Versions of `expert`, with one more than ships: the newest is a tiny run, for races alone."""

import csv
import json
import re
import shutil

import numpy as np
import pytest

from icegames.agents import evaluate, exploit, make_agent, suite, tournament, train
from icegames.agents.evaluation import journal
from icegames.agents.players.value import shipped
from icegames.agents.tasks import definitions as tasks
from icegames.agents.training.groups import grouped, read_runs
from icegames.agents.training.run_folder import stored_config
from icegames.agents.training.sweep import sweep
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from icegames.envs.common.files import shipped_path
from support.runs import TINY_TD, tiny_td_run

pytestmark = pytest.mark.slow

POND = make_setup("ice_dice", board="pond", players=3, max_cycles=12)  # too many for the solver
QUICK = "expert:simulations=1"
FIRST = {name: shipped_path("experts", name) for name in ("ice_dice_race", "ice_dice_hill")}


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return tiny_td_run(tmp_path_factory.mktemp("newer") / "run", td={"variants": [{}]})


@pytest.fixture
def ship(monkeypatch, stand_in):
    """Only version 1 ships, until this is called with the name of another folder."""
    folders = dict(FIRST)
    monkeypatch.setattr(shipped, "shipped_names", lambda _: list(folders))
    monkeypatch.setattr(shipped, "shipped_path", lambda _, name: folders[name])
    return lambda name="ice_dice_race_v2": folders.update({name: stand_in})


def values(agent, **options):
    table = ice_dice_v0.table(**options)
    return make_agent(agent, table).values(table).tolist()


def versions(result):
    return [agent.expert_version for agent in result.agents], result.judge_version


def keep_one_job(file, as_released):
    header, job, *_ = file.read_bytes().splitlines(keepends=True)
    fields = journal._value(header)
    if as_released:
        del fields["settings"]["expert_version"]
    file.write_bytes(journal._line(**fields) + job)


def test_a_version_takes_the_newest_network_up_to_it(ship, stand_in):
    hill = {"objective": "king_of_the_hill"}
    first, first_hill, first_3 = (
        values("expert"),
        values("expert", **hill),
        values(QUICK, players=3),
    )
    ship("ice_dice_race_3_v2")
    assert (values("expert"), values("expert:version=1", players=3)) == (first, first_3)
    assert values("expert", players=3) == values(f"expert:network={stand_in}", players=3) != first_3
    ship("ice_dice_race_v3")
    assert values("expert") == values(f"expert:network={stand_in}") != first
    assert (values("expert:version=2"), values("expert", **hill)) == (first, first_hill)
    assert [make_agent("expert", POND, version=v).version for v in (None, np.int64(1))] == [3, 1]


@pytest.mark.parametrize("version", [0, 2, -1, 1.0, True, "v1"])
def test_a_bad_version_is_refused(ship, version):
    with pytest.raises(IceGamesError, match="version of expert must be a whole number from 1 to 1"):
        make_agent("expert", POND, version=version)


def test_a_version_does_not_go_with_a_network(stand_in):
    with pytest.raises(IceGamesError, match="either a network or a version"):
        make_agent("expert", POND, version=1, network=stand_in)


def own_factory(env, version):
    assert version == "mine"
    return make_agent(QUICK, env)


def test_results_keep_the_names_and_tell_the_versions(ship, stand_in, tmp_path):
    ship()
    guided = "search:simulations=2,guide=expert:version=1"
    names = [QUICK, guided, f"{QUICK},network={stand_in}", f"{__name__}:own_factory:version=mine"]
    setup = POND.with_options(max_cycles=1, starts="random")
    result = tournament(setup, names, games=6, adjust_luck=True, out=tmp_path)
    assert [agent.name for agent in result.agents] == names
    assert versions(result) == ([2, 1, None, None], 2)
    stored = json.loads((tmp_path / "tournament.json").read_text())
    assert (stored["agents"][1]["expert_version"], stored["judge_version"]) == (1, 2)
    standings, pairs = (
        list(csv.reader((tmp_path / name).read_text().splitlines()))
        for name in ("standings.csv", "pairs.csv")
    )
    assert [row[-2:] for row in standings if row[0] == guided] == [["1", "2"]]
    assert [row[-3:] for row in pairs if row[:2] == [QUICK, names[2]]] == [["2", "", "2"]]
    assert "2 for judging the luck" in (tmp_path / "report.html").read_text()
    old = make_agent(QUICK, setup, version=1)
    judged = evaluate(setup, [old, "walker"], games=3, adjust_luck=old.first_chances_and_values)
    assert versions(judged) == ([1, None], 1)
    race = make_setup("ice_dice", board="pond")
    assert versions(evaluate(race, ["walker"], games=2, adjust_luck=True)) == ([None], None)
    assert exploit(race, f"{QUICK},version=1", method="sampled", games=2).expert_version == 1


@pytest.mark.parametrize("begun_with", [1, 2])
def test_a_journal_goes_on_with_its_version(ship, tmp_path, begun_with):
    if begun_with == 2:
        ship()
    agents = [QUICK, f"{__name__}:own_factory:version=mine"]
    settings = {"games": 105, "adjust_luck": True, "out": tmp_path}
    unbroken = tournament(POND, agents, **settings)
    keep_one_job(tmp_path / ".journal", as_released=begun_with == 1)
    ship("ice_dice_race_3_v3")
    resumed = tournament(POND, agents, **settings, resume=True)
    assert resumed == unbroken
    assert versions(resumed) == ([begun_with, None], begun_with)


def test_a_journal_refuses_an_object_of_another_version(ship, tmp_path):
    def play(**settings):
        agents = [make_agent(QUICK, POND, **settings), "walker"]
        return tournament(POND, agents, games=6, out=tmp_path, resume=True)

    before = play()
    ship()
    assert play(version=1) == before
    with pytest.raises(IceGamesError, match="version=2"):
        play()


@pytest.mark.parametrize("begun_with", [1, 2])
def test_more_games_are_added_to_a_finished_file_with_its_version(ship, tmp_path, begun_with):
    if begun_with == 2:
        ship()
    settings = {"records": tmp_path / "games.jsonl", "resume": True}
    evaluate(POND, [QUICK, "walker"], games=3, **settings)
    ship("ice_dice_race_v3")
    assert versions(evaluate(POND, [QUICK, "walker"], games=6, **settings))[0] == [begun_with, None]


def test_the_suite_keeps_its_judge_and_its_journal_the_player(ship, tmp_path, monkeypatch):
    small = tasks.all_tasks()["unseen_boards"].model_copy(update={"games": 4})
    monkeypatch.setitem(tasks.all_tasks(), "unseen_boards", small)

    def play(agent, **settings):
        return suite(agent, tasks=["unseen_boards"], **settings).tasks[0]

    walker, expert = play("walker"), play(QUICK, out=tmp_path)
    ship()
    assert (play("walker"), play(QUICK, out=tmp_path, resume=True)) == (walker, expert)
    assert versions(play(QUICK).evaluation) == ([2, None], 1)


def test_runs_and_sweeps_go_on_against_their_version(ship, tmp_path):
    against = TINY_TD | {"reports": TINY_TD["reports"] | {"opponent": QUICK, "games": 100}}

    def last_report(out, **settings):
        rows = []
        train("ice_dice", out=tmp_path / out, callback=rows.append, **settings)
        return rows[-1]["reward"], rows[-1]["length"]

    unbroken = last_report("unbroken", **against)
    stopped = train("ice_dice", out=tmp_path / "stopped", callback=lambda _: False, **against)
    as_released = re.sub("expert_version = 1\n", "", (stopped / "config.toml").read_text())
    (stopped / "config.toml").write_text(as_released)
    shutil.copytree(tmp_path / "unbroken", tmp_path / "sweep" / "seed-0")
    ship()
    assert last_report("stopped", resume=True) == unbroken != last_report("new", **against)
    assert [stored_config(tmp_path / run).expert_version for run in ("stopped", "new")] == [1, 2]
    groups = grouped(read_runs([tmp_path / "unbroken", tmp_path / "new"]))
    assert [group.name for group in groups] == ["expert_version=1", "expert_version=2"]
    sweep("ice_dice", None, against, {}, 2, tmp_path / "sweep", workers=1, ray=None, report=print)
    assert stored_config(tmp_path / "sweep" / "seed-1").expert_version == 1
    with pytest.raises(IceGamesError, match="from 1 to 2"):
        train("ice_dice", out=tmp_path / "later", expert_version=3, **against)
