"""An installed `icegames play` serves every file of the page."""

import subprocess
import urllib.request
from pathlib import Path

command = ["icegames", "play", "--port", "0", "--no-browser", "--data", "saved"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        address = server.stdout.readline().split()[2]
        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        for file in (Path(__file__).parents[2] / "scripts" / "web" / "static").iterdir():
            assert fetch(f"{address}static/{file.name}").read()
    finally:
        server.terminate()
