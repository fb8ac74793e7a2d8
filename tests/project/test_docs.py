"""The code in the docs runs, each page from top to bottom in a folder of its own."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import typer

from icegames.scripts.cli import build_app
from icegames.scripts.flags import fold_switches
from support.chat import chat_server

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# Later flags win, so these make the documented commands brief.
BRIEF = {
    "train": "--steps 1000 --set reports.count=1 --set reports.games=8 --set reports.final_games=8",
    "sweep": "--steps 128 --seeds 1 --workers 1 --set reports.count=1 --set reports.games=8",
    "evaluate": "--games 8 --workers 1",
    "tournament": "--games 8 --workers 1",
    "suite": "--tasks v2/fjord --workers 1",
    "exploit": "--starts [[0,5],[12,7]]",
    "learned": "--minutes 0.005 --games 20",
    "sampled": "--board pond --games 2",
    "harden": "--steps 1",
    "replay": "--delay 0",
}


@pytest.fixture(scope="module")
def url():
    with chat_server() as server:
        yield server.url


def run_command(words):
    app, words = typer.main.get_command(build_app()), fold_switches(words)
    if words[0] in ("play", "bench", "compile") or "--ray" in words:  # other tests run these
        app.commands[words[0]].make_context(words[0], words[1:])
    else:
        kind = "learned" if words[0] == "exploit" and "--minutes" in words else words[0]
        kind = next((word for word in ("sampled", "harden") if word in words), kind)
        assert not app([*words, *BRIEF.get(kind, "").split()], standalone_mode=False)


@pytest.mark.slow
@each_page
def test_the_code_runs(page, tmp_path, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    names = {"__name__": "docs"}
    for kind, file, code in re.findall(
        r"(?ms)^```(\w+)(?: file=(\S+))?\n(.*?)^```", page.read_text()
    ):
        if file:
            Path(file).write_text(code)
        elif kind == "python":
            exec(compile(code.replace(".learn(300_000)", ".learn(1)"), page.name, "exec"), names)
        elif kind == "sh":
            for line in code.splitlines():
                program, *words = shlex.split(line, comments=True) or [""]
                if program == "icegames":
                    run_command(words)
                elif program == "make":
                    assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()


@each_page
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
