import re
import sys
from importlib import metadata
from pathlib import Path

import pytest


@pytest.fixture
def icegames(folder, monkeypatch, capsys):
    """Run a command in this process, which spares importing torch for each."""

    def run(command):
        monkeypatch.setattr(sys, "argv", ["icegames", *command.split()])
        with pytest.raises(SystemExit) as ended:
            metadata.entry_points(group="console_scripts")["icegames"].load()()
        printed = capsys.readouterr()
        assert ended.value.code == 0, printed.err
        for path in re.findall(r"--(?:out|picture|gif|heat-map|records) ([^- ]+)", command):
            assert Path(path).stat().st_size
        return printed.out

    return run
