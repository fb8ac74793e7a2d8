"""A real model, behind transformers' own server and in TRL. It is downloaded once, with 270 MB."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from icegames.agents import evaluate
from icegames.envs import make_setup

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VARIABLES = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}


@pytest.fixture
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device", "cpu"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=VARIABLES) as server:
        try:
            while server.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_model_plays_through_its_server(url, tmp_path):
    setup = make_setup("ice_dice", board="pond", max_cycles=1)
    agent = f"chat:{MODEL}:url={url},max_tokens=8,retries=1,temperature=0"
    own = evaluate(setup, [agent, "walker"], games=2, records=tmp_path / "a.jsonl").agents[0]
    replies = list(map(json.loads, (tmp_path / "a.replies.jsonl").read_text().splitlines()))
    assert own.chat.calls == len(replies) > 0 and all(reply["text"] for reply in replies)
    assert own.chat.prompt_tokens > 400 * own.chat.calls >= own.chat.completion_tokens > 0


def test_trl_trains_on_puzzles(tmp_path):
    example = Path(__file__).parents[2] / "scripts" / "examples" / "trl_puzzles.py"
    command = [sys.executable, example, "2", "2", "2"]
    done = subprocess.run(command, capture_output=True, text=True, env=VARIABLES, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"(?m)^(\w+): legal", done.stdout) == ["before", "after"]
    assert -1 <= float(re.search(r"puzzle_reward/mean': '?([-\d.]+)", done.stdout)[1]) <= 1
