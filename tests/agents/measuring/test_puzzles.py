import json

import numpy as np
import pytest

from icegames.agents import chat_agent, make_agent, puzzle_reward, score_puzzles, solve
from icegames.envs import IceGamesError, Table, make_setup
from support.chat import some_move
from support.cli import icegames

pytestmark = pytest.mark.slow


def made(file, *flags):
    icegames("puzzles", "make", "--out", file, *flags)
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    made(file := tmp_path_factory.mktemp("puzzles") / "a.jsonl", "--count", 35, "--size", 9)
    return file


@pytest.fixture
def rows(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_each_puzzle_holds_the_solvers_values_and_greedys_verdict(rows):
    assert len({row["prompt"][0]["content"] for row in rows}) == 35
    for row in rows:
        table = Table(make_setup("ice_dice", **row["options"]))
        table.load(row["position"])
        exact = solve(table).action_values(row["position"])
        assert dict(zip(row["actions"], row["win_chances"], strict=True)) == pytest.approx(
            exact, abs=1e-6
        )
        assert row["prompt"] == [{"role": "user", "content": table.prompt()}]
        assert [table.parse(move) for move in row["moves"]] == row["actions"]
        assert 0.05 <= row["stake"] == pytest.approx(np.ptp(row["win_chances"]), abs=1e-6)
        chosen = make_agent("greedy", table).action_probabilities(table).nonzero()[0]
        assert row["greedy_finds_it"] == (
            min(exact[a] for a in chosen) > max(exact.values()) - 1e-9
        )


@pytest.mark.parametrize("boards", ["generated", "maze", "hard"])
def test_training_and_test_boards_are_apart(boards, tmp_path):
    flags = ["--boards", boards, "--count", 60, *["--size", 9] * (boards != "hard")]
    train, test = (
        {str(row["options"]["board"]) for row in made(tmp_path / split, "--split", split, *flags)}
        for split in ("train", "test")
    )
    assert len(train) > 1 < len(test) and train.isdisjoint(test)


def test_scores(file, rows, tmp_path):
    perfect = score_puzzles(file, "optimal")
    assert (perfect.puzzles, perfect.loss.mean, perfect.best.mean) == (35, 0, 1)
    assert 0 == perfect.loss.low < perfect.loss.high and perfect.best.low < 1

    def first(observations, masks):
        return -np.arange(masks.shape[1]) + 0.0 * masks

    losses = [max(row["win_chances"]) - row["win_chances"][0] for row in rows]
    found = score_puzzles(file, first)
    assert (found.loss.mean, found.best.mean) == pytest.approx(
        (np.mean(losses), np.mean(np.less(losses, 2e-6)))
    )
    strict = chat_agent(lambda _: "no", make_setup("ice_dice"), on_bad_reply="forfeit")
    found = score_puzzles(file, strict)
    assert found.loss.mean == pytest.approx(np.mean([max(row["win_chances"]) for row in rows]))
    assert (len(found.forfeits), found.chat.calls, found.best.mean) == (35, 105, 0)


def test_scoring_a_model_can_be_resumed(file, tmp_path):
    calls = []

    def tires(messages):
        calls.append(1 / (len(calls) != 20 or calls.append(0) or 0))
        return some_move(messages)

    agent = chat_agent(tires, make_setup("ice_dice"))
    with pytest.raises(IceGamesError, match="ZeroDivision"):
        score_puzzles(file, agent, out=tmp_path / "out")
    found = score_puzzles(file, agent, out=tmp_path / "out", resume=True)
    assert len(calls) == 36 and found == score_puzzles(file, agent)
    assert json.loads((tmp_path / "out" / "puzzles.json").read_text()) == found.to_dict()


def test_any_legal_answer_earns_more_than_a_bad_one(rows):
    row = rows[0]
    texts = [*(f"Answer: {move}" for move in row["moves"]), "Answer: pass", "hello", ""]
    columns = {name: [value] * len(texts) for name, value in row.items() if name != "prompt"}
    expected = [1 - max(row["win_chances"]) + chance for chance in row["win_chances"]] + [-1] * 3
    for completions in (texts, [[{"role": "assistant", "content": text}] for text in texts]):
        found = puzzle_reward(prompts=[], completions=completions, trainer_state=None, **columns)
        assert found == pytest.approx(expected)
    with pytest.raises(IceGamesError, match="column 'options'"):
        puzzle_reward(completions=texts)


def test_the_commands(file, rows, tmp_path):
    again = tmp_path / "again.jsonl"
    assert made(again, "--count", 35, "--size", 9) == rows
    again.write_text("\ufeff" + file.read_text().replace("\n", "\r\n\r\n"), encoding="utf-8")
    found = json.loads(icegames("puzzles", "score", again, "walker", "--json").stdout)
    assert found == score_puzzles(file, "walker").to_dict()
    assert "best moves" in icegames("puzzles", "score", file, "greedy").stdout
    again.write_text(json.dumps(rows[0] | {"actions": [0]}))
    assert "line 1: A puzzle needs" in icegames("puzzles", "score", again, "walker", code=2).stderr
    for flags, said in [
        (["--objective", "king_of_the_hill"], "race"),
        (["--stake", 0.999, "--size", 9], "gave only"),
        (["--boards", "hard", "--size", 9], "one size"),
    ]:
        words = ["puzzles", "make", "--count", 5, "--out", tmp_path / "new", *flags]
        assert said in icegames(*words, code=2).stderr and not (tmp_path / "new").exists()
