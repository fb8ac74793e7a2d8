"""`icegames compare` on tasks, mostly with made-up runs."""

import csv
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from scipy import stats

from icegames.agents import suite
from icegames.agents.tasks.definitions import tasks_named
from icegames.agents.training.task_runs import TaskRun, write_task_run
from icegames.envs import IceGamesError
from icegames.scripts.compare import command as compare
from support.cli import icegames
from support.runs import tiny_td_run

SOLVED, MATCH = ["v2/sprint", "v2/pinwheel"], "v2/glacier_4"
SCORES = [0.1, 0.2, 0.3, 0.5, 0.9]


def write_runs(name, task, scores, flagged=False, **fields):
    for seed, score in enumerate(scores):
        reports = [{"steps": n, "seconds": n, "score": n / 1e3, "loss": seed} for n in (0, 9, 99)]
        final = {"steps": 300_000, "seconds": 99, "trained_on_test_boards": flagged}
        final["score"] = dict.fromkeys(("mean", "low", "high"), score)
        about = {"algorithm": name, "track": "aided", "view": "plain", "settings": {}} | fields
        about |= {"task": task, "seed": seed, "shaping": 0, "gamma": 1, "versions": {}}
        folder = Path("runs", str(len(list(Path().glob("runs/*")))))
        write_task_run(folder, TaskRun(**about, reports=reports, final=score and final))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compared(capsys, monkeypatch):
    """The JSON, without the time that drawing takes."""
    picture = "icegames.agents.measuring.comparison_picture.draw_comparison"
    monkeypatch.setattr(picture, lambda *_: b"")

    def run(**flags):
        capsys.readouterr()
        compare([Path("runs")], as_json=True, **flags)
        return json.loads(capsys.readouterr().out)

    return run


def test_each_kind_and_each_track_is_aggregated_apart(compared):
    for number, task in enumerate([*SOLVED, MATCH]):
        scores = [score + number for score in SCORES]
        write_runs("dqn", task, scores, settings={"lr": number})  # tuned for each task
        write_runs("dqn", task, [score / 2 for score in scores], track="raw")
    write_runs("late", SOLVED[0], [0.4, None])
    found = compared()
    means = {(a["name"], a["kind"]): a for a in found["aggregates"]}
    assert set(means) == {(f"dqn ({t})", k) for t in ("raw", "aided") for k in ("solved", "match")}
    solved = means["dqn (aided)", "solved"]
    pooled = SCORES + [score + 1 for score in SCORES]
    assert (
        solved["iqm"]["low"] < solved["iqm"]["mean"] == pytest.approx(stats.trim_mean(pooled, 0.25))
    )
    assert solved["beats"]["dqn (raw)"]["mean"] == pytest.approx((0.74 + 1) / 2)
    assert solved["profile"]["share"][4] == pytest.approx(0.5)
    assert len(found["groups"]) == 7
    for said in ("late has no finished run of v2/pinwheel", "is not finished, and is left out"):
        assert any(said in note for note in found["notes"])
    assert compared(measure="loss")["groups"][0]["scores"] == [0, 1, 2, 3, 4]
    with pytest.raises(IceGamesError, match="Did you mean 'loss'"):
        compared(measure="los")


def test_settings_that_differ_on_one_task_make_separate_rows(compared):
    for task in SOLVED:
        write_runs("dqn", task, SCORES, settings={"lr": 1, "task": task})
        write_runs("dqn", task, SCORES, settings={"lr": 2, "task": task}, view="compact")
    names = [each["name"] for each in compared()["aggregates"]]
    assert sorted(names) == ["dqn, lr=1, view=plain", "dqn, lr=2, view=compact"]


def test_the_reference_has_five_seeds_of_three_learners_on_every_task(compared):
    for task in tasks_named(["v2"]):
        write_runs("mine", task.name, [0.5])
    shipped = [group for group in compared(reference=True)["groups"] if group["name"] != "mine"]
    assert len(shipped) == 3 * 8 and all(g["seeds"] == [0, 1, 2, 3, 4] for g in shipped)
    assert {(group["name"], group["track"]) for group in shipped} == {
        ("reference td", "aided"),
        ("reference MaskablePPO (raw)", "raw"),
        ("reference MaskablePPO (aided)", "aided"),
    }


def test_names_stay_text_in_every_file(compared):
    name = r"=a|b *c* <i>[d](e) `f` _g_ \h & 5% $x^2$ #{}"
    write_runs(name, MATCH, SCORES, flagged=True)
    compared(table=Path("a.md"), csv_file=Path("a.csv"))
    compared(table=Path("a.tex"))
    tokens = MarkdownIt().enable("table").parse(Path("a.md").read_text())
    cells = [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]
    assert [("text", name)] in cells and [("text", "300k")] in cells
    assert "trained on test boards" in cells[-1][0][1]
    assert next(csv.DictReader(Path("a.csv").read_text().splitlines()))["group"] == f"'{name}"
    assert (
        r"=a\textbar{}b {*}c{*} \textless{}i\textgreater{}{[}d{]}(e) `f` \_g\_ \textbackslash{}h "
        r"\& 5\% \$x\textasciicircum{}2\$ \#\{\} & aided & 300k & 5 & "
    ) in Path("a.tex").read_text()


def test_a_run_of_ours_that_named_no_task_is_scored_on_the_one_that_it_fits(compared):
    write_runs("dqn", "v2/pinwheel", SCORES)
    run = tiny_td_run(Path("runs/td"), options={"board": "pinwheel"})
    (ours,) = (group for group in compared()["groups"] if group["name"] == "td")
    assert ours["scores"] == [suite(run, tasks=["v2/pinwheel"]).aggregate.mean]
    tiny_td_run(Path("runs/other"), options={"board": "pond"})
    with pytest.raises(IceGamesError, match="none of the tasks"):
        compared()


def test_the_command_draws_and_prints():
    for task in [*SOLVED, MATCH]:
        write_runs("_$odd$", task, SCORES)
    shown = icegames("compare", "runs", "--reference", "--out", "a.svg", "--wall-time").stdout
    assert "reference td" in shown and "Probability of improvement" in shown
    assert "_$odd$ (aided)" in Path("a.svg").read_text()
    assert "Did you mean" in icegames("compare", "runs", "--table", "a.mdx", code=2).stderr
    assert "'first'" in icegames("compare", "runs", "--measure", "first", code=2).stderr
    Path("runs/0/task.json").write_text('{"format": "icegames-task-run", "version": 2}')
    assert "Upgrade icegames" in icegames("compare", "runs", code=2).stderr
