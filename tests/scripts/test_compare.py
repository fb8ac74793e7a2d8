"""`icegames compare`, on run folders with made-up reports."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from icegames.agents.training.config import load_config
from icegames.agents.training.curves import csv_text, read_rows
from icegames.agents.training.groups import find_runs, grouped
from icegames.envs import IceGamesError
from icegames.scripts.compare import command as compare


def write_reports(folder, score, seed, reached=100, **settings):
    folder.mkdir(parents=True)
    config = load_config("ice_dice", None, {"steps": 100, "seed": seed, **settings})
    (folder / "config.toml").write_text(config.toml())
    rows = [{"steps": n, "seconds": n, "first": score * n / 100} for n in (0, 25, reached)]
    (folder / "start.csv").write_text(csv_text(rows[:1]))
    (folder / "progress.csv").write_text(csv_text(rows[1:]))


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, score in enumerate([0.0, 0.5, 0.6, 0.7, 0.9]):
        write_reports(Path(f"runs/a/{seed}"), score, seed)
        write_reports(Path(f"runs/b{seed}"), score / 2 + 0.06, seed, learning={"epochs": 3})
    return Path("runs")


def test_groups_are_named_and_scored_alike_in_json_and_csv(runs, capsys):
    compare([runs, runs / "b0"], csv_file=Path("a.csv"), as_json=True)
    result = json.loads(capsys.readouterr().out)
    a, b = result["groups"]
    assert (a["name"], b["settings"], b["seeds"]) == (
        "learning.epochs=2",
        {"learning.epochs": 3},
        [0, 1, 2, 3, 4],
    )
    (note,) = result["notes"]
    assert "Too few seeds for an honest interval if some runs never learn" in note
    assert a["iqm"]["low"] < a["iqm"]["mean"] == pytest.approx(0.6)
    assert a["beats"][b["name"]]["mean"] == pytest.approx(19 / 25)
    row = next(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert (float(row["iqm_high"]), float(row["beats learning.epochs=3"])) == (
        a["iqm"]["high"],
        0.76,
    )
    assert Image.open(result["picture"]).width > 500


def test_a_curve_starts_at_step_0_and_has_a_band_over_seeds(runs):
    curve = grouped(find_runs([runs / "a" / "1", runs / "a" / "3"]))[0].curve("steps")
    assert [row["steps"] for row in curve] == [0, 25, 100]
    assert curve[-1] == pytest.approx(
        {"steps": 100, "first": 0.6, "first_low": 0.5, "first_high": 0.7}
    )


def test_it_says_what_the_figures_cannot_show(runs, capsys):
    write_reports(runs / "a" / "stopped", 0.1, 5, reached=50)
    write_reports(runs / "three", 0.1, 0, options={"players": 3})
    Path("curves.png").write_text("mine")
    compare([runs], wall_time=True)
    text = capsys.readouterr().out
    for said in ("stopped is not finished, and is left out", "a group needs 5", "different tasks"):
        assert said in text
    assert len(text.split("with probability")[1].split("\n\n")[0].strip().splitlines()) == 1
    assert ("curves-2.png" in text, Path("curves.png").read_text()) == (True, "mine")


def test_bad_input_is_named(runs):
    Path("empty").mkdir()
    with pytest.raises(IceGamesError, match="holds no run"):
        compare([Path("empty")])
    with pytest.raises(IceGamesError, match="Did you mean 'first'"):
        compare([runs], measure="frist")
    assert not Path("curves.png").exists()


@pytest.mark.parametrize(
    "text",
    [
        "steps;seconds;first\r\n25;1.5;0.25\r\n100;3;0.5\r\n;;\r\n",
        "Steps\tSeconds \tFirst\n25\t1.5\t0.25\n  \n100\t3\t0.5",
        'steps, seconds, first, notes,\n25, 1.5, 0.25, "run 2, again",\n100, 3, 0.5,,\n',
    ],
)
def test_reports_that_a_spreadsheet_has_saved_again_read_the_same(text, tmp_path):
    (tmp_path / "progress.csv").write_text(text, "utf-8-sig", newline="")
    assert read_rows(tmp_path) == [
        {"steps": 25, "seconds": 1.5, "first": 0.25},
        {"steps": 100, "seconds": 3, "first": 0.5},
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("steps;seconds;first\n\n1.024;1;0,25", "line 3 has '0,25' for 'first'"),
        ("steps,seconds,first\n1,1,nan", "line 2 has 'nan' for 'first'"),
        ("steps,seconds,first\n1,1", "line 2 has 2 cells, not 3"),
        ("steps,seconds,first,first\n1,1,0,1", "two columns have the same name"),
        ("My run\nsteps,seconds,first\n1,1,1", "does not name the column 'steps'"),
        ("steps,seconds,first", "no reports"),
    ],
)
def test_reports_that_cannot_be_read_are_refused_with_the_cause(text, cause, tmp_path):
    (tmp_path / "progress.csv").write_text(text)
    with pytest.raises(IceGamesError, match=f"{cause}.*--resume"):
        read_rows(tmp_path)
