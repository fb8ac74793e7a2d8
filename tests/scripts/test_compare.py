"""`icegames compare`, on run folders with made-up reports."""

import csv
import json
from importlib import metadata
from pathlib import Path

import pytest
from PIL import Image

from icegames.agents.training.config import load_config
from icegames.agents.training.curves import csv_text, read_rows
from icegames.agents.training.groups import grouped, read_runs, run_folders
from icegames.envs import IceGamesError
from icegames.envs.common.files import shipped_path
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
    assert result["icegames_version"] == row["icegames_version"] == metadata.version("icegames")


TD = {"algorithm": "td", "td": {"actors": 1, "rollout": 4, "rollouts": 4}}
TIMED = {"steps": None, "minutes": 1}


@pytest.mark.parametrize(
    ("shared", "one", "other", "by_time", "count"),
    [
        (TD, {"threads": 1}, {"threads": 2}, False, 1),
        (TD, {"threads": 1}, {"threads": 2}, True, 2),
        (TD | TIMED, {"threads": 1}, {"threads": 2}, False, 2),
        ({}, {"threads": 1}, {"threads": 2}, False, 2),
        (TD, {"reports": {"count": 2}}, {"reports": {"count": 5}}, False, 1),
        (TD, {"reports": {"count": 2}}, {"reports": {"count": 20}}, False, 2),
        ({}, {"reports": {"count": 2, "final_games": 0, "exploit": True}}, {}, False, 1),
        ({}, {"reports": {"games": 10}}, {}, False, 2),
        ({}, {"options": {"board": shipped_path("boards", "crossword")}}, {}, False, 1),
        ({}, {"options": {"board": "pond"}}, {}, False, 2),
    ],
)
def test_only_what_can_change_a_result_splits_a_group(shared, one, other, by_time, count, tmp_path):
    write_reports(tmp_path / "one", 0.5, 0, **shared | one)
    write_reports(tmp_path / "other", 0.5, 1, **shared | other)
    groups = grouped(read_runs(run_folders([tmp_path])), by_time)
    assert len({group.name for group in groups}) == len(groups) == count


def test_a_report_whose_figures_happen_to_be_sums_is_kept(tmp_path):
    rows = [{"steps": n, "seconds": n, "first": n / 10, "clock": 2e9 + n} for n in (1, 2, 3)]
    (tmp_path / "progress.csv").write_text(csv_text(rows))
    assert read_rows(tmp_path) == rows


def test_bounds_are_read_under_retyped_names_and_in_accounting_formats(tmp_path):
    text = "steps,seconds,first,Reward Low,reward_high\n1 024,1,0,(0.5),0.25-"
    (tmp_path / "progress.csv").write_text(text)
    assert read_rows(tmp_path) == [
        {"steps": 1024, "seconds": 1, "first": 0, "reward_low": -0.5, "reward_high": -0.25}
    ]


def test_a_comparison_that_ends_first_keeps_its_picture(runs, monkeypatch):
    def draw(*_):
        Path("curves.png").write_text("theirs")
        return b"ours"

    monkeypatch.setattr("icegames.scripts.comparing.settings.draw_curves", draw)
    compare([runs])
    assert [Path(f"curves{n}.png").read_text() for n in ("", "-2")] == ["theirs", "ours"]


def test_a_curve_starts_at_step_0_and_has_a_band_over_seeds(runs):
    curve = grouped(read_runs([runs / "a" / "1", runs / "a" / "3"]))[0].curve("steps")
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
        "steps,seconds,first,notes\n25,1.5,0.25,2nd try\n100,3,0.5,3",
        "steps,seconds,first\n100,3,0.5\n25,1.5,0.25",
        "My run, 2 May\n\nsteps,seconds,first\n25,1.5,0.25\n100,3,0.5\nSaved by Kim",
        "sep=|\nsteps|seconds|first\n25|1.5|25%\n100|3|50%",
        "sep=;\nsteps;seconds;first\n25;1,5;0,25\n1,00E+02;3;0,5",
        'steps,seconds,first\n25,"1,500","0,25"\n100,3,"0,5"',
        "steps,seconds,first\n25,1.5,0.25\n100,3,0.5\nTotal,4.5,0.75\n,2.25,0.375",
        "steps,seconds,first\n25,1.5,0.25\n100,3,0.5\n125,4.5,0.75",
        "steps,seconds,first\n125,4.5,0.75\n100,3,0.5\n25,1.5,0.25",
        "steps,seconds,first\n25,1.5,0.25\n100,3,0.5\n62.5,2.25,0.38",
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
        ("steps;seconds;first\n\n1;1.5;0,25", "line 3 has '1.5' for 'seconds'.*decimal comma"),
        ("steps,seconds,first\n1.024,1,0.5", "line 2 has steps that are not a whole number"),
        ("steps,seconds,first\n1,1,25", "line 2 has a share of first places outside"),
        ("steps,seconds,first,reward\n1,1,1,#VALUE!", "'#VALUE!' for 'reward'"),
        ("steps,seconds,first\n1,1,nan", "line 2 has 'nan' for 'first'"),
        ("steps,seconds,first\n1,1", "line 2 has 2 cells, not 3"),
        ("steps,seconds,first,first\n1,1,0,1", "two columns have the same name"),
        ("step,seconds,first\n1,1,1", "no line names the columns 'steps'"),
        ("steps,seconds,first", "no reports"),
    ],
)
def test_reports_that_cannot_be_read_are_refused_with_the_cause(text, cause, tmp_path):
    (tmp_path / "progress.csv").write_text(text)
    with pytest.raises(IceGamesError, match=f"{cause}.*--resume"):
        read_rows(tmp_path)
