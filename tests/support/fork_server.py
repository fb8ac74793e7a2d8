"""Forks an `icegames` command for each line that it reads, and prints its exit code.

Importing other libraries is most of what a short command costs, so those named as arguments are
imported here, once. Each command imports icegames itself, and ends as any program does.
"""

import gc
import importlib
import json
import os
import resource
import runpy
import sys

import numba

for library in sys.argv[1:]:
    importlib.import_module(library)
numba.njit(lambda: 0)()  # its first use loads more
gc.freeze()  # or each command would copy all these pages as it looks for garbage

for line in sys.stdin:
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    asked = json.loads(line)
    for number, file in enumerate(asked["files"]):  # standard input, output and error
        os.dup2(opened := os.open(file, os.O_RDWR), number)
        os.close(opened)
    if asked["memory"]:
        resource.setrlimit(resource.RLIMIT_DATA, (asked["memory"],) * 2)
    os.environ.update(asked["variables"])
    os.chdir(asked["cwd"])
    sys.argv[1:] = asked["words"]
    runpy.run_module("icegames.scripts.cli", run_name="__main__", alter_sys=True)
    break
