"""Running the `icegames` command as users do."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "icegames.scripts.cli"]


def icegames(*words, cwd=None, code=0, **settings):
    """Run it, check its exit code, and check that no traceback reached the user."""
    done = subprocess.run(
        [*COMMAND, *map(str, words)], cwd=cwd, capture_output=True, text=True, **settings
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done
