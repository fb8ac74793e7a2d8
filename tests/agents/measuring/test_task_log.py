"""`make_task`, and the run folders that any algorithm and our own learners leave for `compare`."""

import csv
import json

import numpy as np
import pytest

from icegames.agents import make_task, policy_agent, suite, train
from icegames.agents.tasks.definitions import all_tasks
from icegames.envs import IceGamesError
from icegames.envs.ice_dice.board import load_board, members
from support.cli import icegames
from support.runs import TINY_TD, TINY_TD_FLAGS, tiny_run, tiny_td_run

FJORD = "v2/fjord"


def rows_of(folder):
    return list(csv.DictReader((folder / "progress.csv").read_text().splitlines()))


def stored(folder):
    return json.loads((folder / "task.json").read_text())


@pytest.mark.parametrize("name", all_tasks())
def test_every_task_gives_its_env_in_the_view_asked_for(name):
    task = make_task(name, view="compact", shaping=0.25, gamma=0.97)
    env, batch = task.env(), task.batch(3, seed=0)
    assert (task.name, env.setup.view, env.shaping, batch.gamma) == (name, "compact", 0.25, 0.97)
    assert task.setup.option_values().get("board_seeds") != "test"


@pytest.mark.slow
def test_reports_never_show_a_test_board_and_the_standard_score_shows_only_those(tmp_path):
    task, shown = make_task("v2/unseen_boards"), set()

    def policy(observations, masks):
        shown.update(map(bytes, np.unique(observations[:, :81].astype(bool), axis=0)))
        return masks

    def black_squares(name):
        boards = (np.array(list("".join(load_board(board).rows))) for board in members(name))
        return {bytes(board == "#") for board in boards}

    log = task.log(tmp_path, algorithm="mine", track="raw")
    log.report(policy, 1)
    assert shown and shown <= black_squares("hard_train")
    shown.clear()
    log.finish(policy)
    assert shown == black_squares("hard_test")


@pytest.mark.slow
def test_a_log_keeps_each_report_and_goes_on_after_its_job_is_lost(tmp_path):
    task = make_task(FJORD, view="compact", shaping=0.25, gamma=0.97)
    given = {"algorithm": "dqn", "seed": 3, "settings": {"layers": (8, 8), "lr": np.float32(0.5)}}
    lost = task.log(tmp_path, **given)
    weak = lost.report("random", np.int64(100), loss=np.float32(0.25))
    lost.report("random", 200, loss=float("nan"))

    log = task.log(tmp_path, **given)
    assert (log.steps, log.is_finished) == (200, False)
    strong = log.report("greedy", 200)
    log.report("greedy", 3e2, **{"train/loss": 1})
    assert weak["score"] < strong["score"] and weak["gap"] > strong["gap"]
    with pytest.raises(IceGamesError, match="Another job"):
        lost.report("random", 400)
    with pytest.raises(IceGamesError, match="cannot fall from 300 to 250"):
        log.report("greedy", 250)
    assert log.finish("greedy") == suite("greedy", tasks=[FJORD]).tasks[0]

    rows = rows_of(tmp_path)
    assert [(row["steps"], row["loss"]) for row in rows] == [
        ("100", "0.25"),
        ("200", ""),
        ("300", ""),
    ]
    assert float(rows[0]["seconds"]) < float(rows[1]["seconds"]) < float(rows[2]["seconds"])
    run = stored(tmp_path)
    about = [run[key] for key in ("view", "shaping", "gamma", "seed", "track", "version")]
    assert (about, run["final"]["steps"]) == (["compact", 0.25, 0.97, 3, "aided", 1], 300)
    assert "icegames" in run["versions"] and (tmp_path / "curve.png").is_file()
    with pytest.raises(IceGamesError, match="is finished"):
        task.log(tmp_path, **given).report("greedy", 400)
    with pytest.raises(IceGamesError, match="has seed = 3, not 4"):
        task.log(tmp_path, **given | {"seed": 4})


def test_bad_input_is_refused_and_loses_nothing(tmp_path):
    task = make_task(FJORD)
    log = task.log(tmp_path / "run", algorithm="mine", track="raw")
    before = stored(log.folder)
    compact = policy_agent(lambda seen, masks: masks, task, "compact")
    shaped = make_task(FJORD, shaping=0.1)
    for call, message in [
        (lambda: make_task("v2"), "whole suite"),
        (lambda: make_task("v2/sprnt"), "Did you mean 'v2/sprint'"),
        (lambda: shaped.log(tmp_path / "a", algorithm="a", track="raw"), "no shaping"),
        (lambda: task.log(tmp_path / "a", algorithm="a", track="Raw"), "Did you mean 'raw'"),
        (lambda: task.log(tmp_path / "a", algorithm=""), "algorithm"),
        (lambda: task.log(tmp_path / "a", algorithm="a", settings={"f": len}), "as JSON does"),
        (lambda: task.log(tmp_path, algorithm="a"), "not empty"),
        (lambda: log.report(compact, 1), "sees the compact view"),
        (lambda: log.report("walker", 1.5), "whole number"),
        (lambda: log.report("walker", 1, score=1), "Rename that figure"),
        (lambda: log.report("walker", 1, **{"=1+1": 1}), "name is a word"),
        (lambda: log.report("walker", 1, loss=[1, 2]), "must be one number"),
        (lambda: log.finish("walker"), "made no report"),
        (lambda: log.finish(lambda seen, masks: masks[:, 1:], 5), "gets no score"),
    ]:
        with pytest.raises(IceGamesError, match=message):
            call()
    assert (stored(log.folder), [each.name for each in tmp_path.iterdir()]) == (before, ["run"])


@pytest.mark.slow
def test_our_learners_train_for_a_task_and_get_its_score(tmp_path):
    td = tiny_td_run(tmp_path / "td", None, task=FJORD)
    ppo = tiny_run(tmp_path / "ppo", make_task(FJORD, view="moves"))
    for run, view in [(td, None), (ppo, "moves")]:
        found = stored(run)
        assert (found["task"], found["track"], found["view"]) == (FJORD, "aided", view)
        assert found["final"]["score"]["mean"] == suite(run, tasks=[FJORD]).aggregate.mean
        assert all(row["score"] for row in rows_of(run))
    train(out=td, resume=True, steps=2 * TINY_TD["steps"])
    assert stored(td)["final"]["steps"] == int(rows_of(td)[-1]["steps"]) > 1.5 * TINY_TD["steps"]
    for game, settings, message in [
        ("glacier_collapse", {"task": FJORD}, "plays ice_dice"),
        (None, {"task": "v2/unseen_boards", "options": {"boards": "hard_test"}}, "Leave out"),
        (None, {}, "Name a game"),
    ]:
        with pytest.raises(IceGamesError, match=message):
            train(game, out=tmp_path / "never", **settings)


@pytest.mark.slow
def test_a_sweep_over_tasks_scores_what_is_not_yet_scored(tmp_path):
    words = [
        "sweep",
        "--task",
        f"{FJORD},v2/pinwheel",
        *TINY_TD_FLAGS,
        "--steps",
        128,
        "--seeds",
        1,
    ]
    words += ["--workers", 1, "--out", tmp_path]
    assert "2 trained" in icegames(*words).stdout
    file = min(tmp_path.glob("*/*/task.json"))
    before = stored(file.parent)["final"]
    file.unlink()
    assert "1 trained, 1 kept" in icegames(*words).stdout
    assert stored(file.parent)["final"] == before
