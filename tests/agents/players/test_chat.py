import json
import pickle
import sys
import threading

import numpy as np
import pytest

from icegames.agents import chat_agent, evaluate, exploit, make_agent, suite, tournament
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from support.chat import chat_server, completion, some_move
from support.cli import icegames

POND = make_setup("ice_dice", board="pond", max_cycles=6)
KEY = "sk-0123456789abcdef"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with chat_server() as server:
        server.agent = f"chat:org/model:1b:url={server.url}"
        yield server


def played(agent, **settings):
    return evaluate(POND, [agent, "walker"], **{"games": 10, "on_failure": "forfeit"} | settings)


def test_a_bad_reply_is_asked_for_again_with_the_reason():
    heard = []

    def slow_learner(messages):
        heard.append(messages)
        return (
            {1: None, 3: "Answer: pass"}.get(len(messages))
            if len(messages) < 5
            else some_move(messages)
        )

    found, clean = played(chat_agent(slow_learner, POND)), played(chat_agent(some_move, POND))
    chat, moves = found.agents[0].chat, clean.agents[0].chat.calls
    assert (chat.calls, chat.bad_replies, chat.random_moves) == (3 * moves, 2 * moves, 0)
    assert found.agents[0].length == clean.agents[0].length and found.agents[1].chat is None
    assert [m["role"] for m in heard[2]] == ["user", "assistant", "user", "assistant", "user"]
    assert "empty" in heard[2][2]["content"] and "You cannot pass" in heard[2][4]["content"]


@pytest.mark.parametrize("on_failure", ["raise", "forfeit"])
def test_when_retries_run_out_a_move_is_random_or_the_game_is_forfeited(on_failure):
    calls = []

    def mumbles(messages):
        calls.append(1)
        return "um" if "rolled a 3" in messages[0]["content"] else some_move(messages)

    own = played(chat_agent(mumbles, POND, retries=1), on_failure=on_failure).agents[0]
    assert own.forfeits == 0 < own.chat.random_moves == own.chat.bad_replies / 2
    calls.clear()
    strict = chat_agent(mumbles, POND, 0, on_bad_reply="forfeit")
    own = played({strict: 1, "walker": 0}, on_failure=on_failure).agents[0]
    assert 0 < own.forfeits == own.chat.bad_replies < 10
    assert (own.chat.calls, own.chat.random_moves) == (len(calls), 0)


def test_calls_run_at_once_up_to_the_setting_and_change_no_result():
    together, lock, counts = threading.Barrier(3, timeout=60), threading.Lock(), [0, 0, 0]

    def waits(messages):
        with lock:
            counts[:] = counts[0] + 1, counts[1] + 1, max(counts[2], counts[1] + 1)
            is_early = counts[0] <= 3
        if is_early:
            together.wait()
        with lock:
            counts[1] -= 1
        return "um" if "rolled a 2" in messages[0]["content"] else some_move(messages)

    setup = POND.with_options(board="crossword")
    found = [
        evaluate(setup, [chat_agent(waits, setup, concurrency=n), "walker"], games=12)
        for n in (3, 1)
    ]
    assert counts[2] == 3 and found[0] == found[1]


def test_it_plays_any_view_and_wherever_an_agent_does():
    env = ice_dice_v0.env(board="pond", view="compact")
    env.reset(seed=0)
    agent = chat_agent(some_move, env)
    assert agent.act(env) in env.table().legal_actions()
    report = exploit(env, agent, games=4)
    assert report.method == "sampled" and report.to_dict()["chat"]["calls"] > 0
    with pytest.raises(IceGamesError, match="cannot be solved"):
        exploit(*[glacier := make_setup("glacier_collapse"), chat_agent(some_move, glacier)])


def test_a_function_that_fails_stops_play_and_forfeits_nothing():
    for function, said in [(lambda _: 1 / 0, "raised ZeroDivision"), (lambda _: 3, "text; got 3")]:
        with pytest.raises(IceGamesError, match=said):
            played(chat_agent(function, POND, concurrency=2), on_failure="forfeit")


def test_replies_are_not_taken_over_by_another_run(tmp_path):
    def tires(messages):
        return some_move(messages) if next(calls, None) else 1 / 0

    calls, file = iter(range(1, 9)), tmp_path / "a.jsonl"
    with pytest.raises(IceGamesError, match="ZeroDivision"):
        played(chat_agent(tires, POND), records=file)
    calls = iter(range(1, 9999))
    with pytest.raises(IceGamesError, match="retries=2"):
        played(chat_agent(tires, POND, retries=0), records=file, resume=True)
    played(chat_agent(tires, POND), records=file, resume=True)
    file.unlink()
    with pytest.raises(IceGamesError, match="games that are gone"):
        played(chat_agent(tires, POND), records=file, resume=True, seed=1)


def test_a_server_gets_the_settings_and_its_tokens_are_counted(server):
    cut, empty = completion("Answer: slide south", "length"), completion(None)
    server.answer = lambda number, _: {1: (429, {}), 2: cut, 3: empty, 4: (503, {})}.get(number)
    own = played(f"{server.agent},concurrency=1,temperature=0.5,max_tokens=9").agents[0]
    assert own.name == f"{server.agent},temperature=0.5,max_tokens=9"
    calls = len(server.requests) - 2
    assert vars(own.chat) == {
        **{"calls": calls, "prompt_tokens": 10 * calls, "completion_tokens": 2 * calls},
        **{"bad_replies": 2, "random_moves": 0, "prompt_version": 1},
    }
    request = server.requests[2]
    assert "cut off" in request.pop("messages")[-1]["content"]
    assert request == {
        "model": "org/model:1b",
        "temperature": 0.5,
        "max_tokens": 9,
        "key": f"Bearer {KEY}",
    }


@pytest.mark.parametrize(
    "fault", [(429, {}), (500, {}), (401, {"error": {"message": KEY}}), (200, []), "slow"]
)
def test_a_failing_server_stops_play_and_resuming_pays_for_nothing_twice(server, fault, tmp_path):
    whole = played(server.agent, records="whole.jsonl")
    calls, waited = len(server.requests), threading.Event()
    server.requests.clear()
    failed = []

    def answer(number, request):
        if number > 20:
            failed.append(number)
            return waited.wait(60) and None if fault == "slow" else fault
        return None

    server.answer = answer
    agent = f"{server.agent},server_retries=0" + ",timeout=1" * (fault == "slow")
    with pytest.raises(IceGamesError, match="Cannot ask chat:org/model:1b") as error:
        played(agent, records="games.jsonl")
    waited.set()
    assert KEY not in str(error.value) and error.value.__cause__ is None
    replies = tmp_path / "games.replies.jsonl"
    saved = len(replies.read_text().splitlines())
    replies.write_bytes(replies.read_bytes() + b'{"format": "icega')  # as if it had been killed
    for settings, said in [({}, "exists already"), ({"resume": True, "seed": 1}, "seed = 0")]:
        with pytest.raises(IceGamesError, match=said):
            played(server.agent, records="games.jsonl", **settings)
    server.requests, server.answer = [], lambda *_: None
    for _ in range(2):  # the second time, all is finished
        assert played(f"{server.agent},concurrency=2", records="games.jsonl", resume=True) == whole
        assert len(server.requests) == calls - saved < calls
    more = played(server.agent, records="games.jsonl", resume=True, games=12).agents[0].chat.calls
    assert more == len(server.requests) + saved
    rows = map(json.loads, replies.read_text().splitlines()[calls + 1 :])
    assert {row["game"] for row in rows} == {11, 12}


@pytest.mark.slow
def test_tournaments_and_suites_resume_too(server):
    def run_both(out, **more):
        match = tournament(
            POND, ["random", "walker", server.agent], games=20, out=f"{out}1", **more
        )
        tasks = ["v2/pinwheel", "pond"]
        return match, suite(server.agent, tasks=tasks, games=2, out=f"{out}2", **more)

    whole, calls = run_both("whole"), len(server.requests)
    assert calls == whole[0].agents[2].chat.calls + sum(task.chat.calls for task in whole[1].tasks)
    server.requests, stops = [], (50, whole[0].agents[2].chat.calls + 20)
    server.answer = lambda number, _: (400, {}) if number in stops else None
    for _ in stops:
        with pytest.raises(IceGamesError, match="Cannot ask"):
            run_both("stopped", resume=True, workers=1)
    assert run_both("stopped", resume=True) == whole and len(server.requests) == calls + 2
    server.answer = lambda *_: None
    assert played(server.agent, games=110, workers=2, records="a") == played(
        server.agent, games=110
    )


@pytest.mark.slow
def test_the_commands_keep_the_key_to_themselves_and_show_the_replies(server, tmp_path):
    words = ["evaluate", "ice_dice", server.agent, "walker", "--board", "pond", "--games", 2]
    server.answer = lambda *_: (401, {"error": {"message": f"Bad key {KEY}"}})
    assert "Bad key [key]" in icegames(*words, "--records", "g.jsonl", code=2).stderr
    assert not list(tmp_path.iterdir())
    server.answer = lambda n, _: (
        completion(f"\x1b[2J{KEY}") if n == len(server.requests) == 2 else None
    )
    server.requests.clear()
    assert " 1 bad replies" in icegames(*words, "--records", "g.jsonl").stdout
    shown = "".join(icegames("replay", "g.jsonl", "--game", n).stdout for n in (1, 2))
    assert "Reply 2:\n  Let me see." in shown and "Refused: " in shown and "\x1b" not in shown
    assert not any(KEY in file.read_text() for file in tmp_path.iterdir())
    agent = make_agent(server.agent, POND)
    played(agent, games=2)
    assert KEY.encode() not in pickle.dumps(agent)


def test_names_and_addresses(server, monkeypatch, tmp_path):
    for name, said in [
        ("chat:model", "Give the server's address"),
        ("chat::url=http://127.0.0.1/v1", "Name the model"),
        ("chat:model:url=127.0.0.1:80", "must look like"),
        (f"chat:model:url=http://me:{KEY}@127.0.0.1/v1", "no password"),
        (f"{server.agent},api_key={KEY}", "Unknown setting"),
        (f"{server.agent},retries=-1", "retries is"),
    ]:
        with pytest.raises(IceGamesError, match=said) as error:
            played(name)
        assert KEY not in str(error.value)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setitem(sys.modules, "chat", None)
    del sys.modules["chat"]
    (tmp_path / "chat.py").write_text(
        "from icegames.agents import make_agent\ndef mine(env): return make_agent('greedy', env)"
    )
    assert played("chat:mine").agents[0].chat is None
    assert played("chat:other").agents[0].chat.calls == len(server.requests)


@pytest.mark.parametrize("mode, kind", [(None, str), ("human", str), ("rgb_array", np.ndarray)])
def test_an_agent_can_render_the_env_that_it_is_shown(mode, kind):
    seen = set()

    class Looks:
        def act(self, env):
            seen.add(type(env.render()))
            return env.table().legal_actions()[0]

    class Remembers(Looks):
        def new_game(self):
            return Looks()

    env = ice_dice_v0.env(board="pond", max_cycles=1, render_mode=mode)
    evaluate(env, [Looks(), Remembers()], games=2)
    assert seen == {kind}
