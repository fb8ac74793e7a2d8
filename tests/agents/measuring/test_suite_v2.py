import hashlib
import json
import math

import numpy as np
import pytest

from icegames.agents import exploit, make_agent, make_task, policy_agent, suite, tournament
from icegames.agents.tasks.definitions import all_tasks, tasks_named
from icegames.envs import IceGamesError, make_setup
from icegames.envs.common.files import shipped_path
from support.cli import icegames
from support.entrants import write_run, write_users_module
from support.runs import tiny_td_run

pytestmark = pytest.mark.slow

FJORD, UNSEEN = "v2/fjord", "v2/unseen_boards"


def only(agent, task, **settings):
    return suite(agent, tasks=[task], **settings).tasks[0]


@pytest.fixture
def two_test_boards(monkeypatch):
    task = all_tasks()[UNSEEN]
    fields = task.model_dump() | {"options": {"boards": ["hard_test/01", "hard_test/02"]}}
    monkeypatch.setitem(all_tasks(), UNSEEN, type(task)(**fields))
    return [make_setup("ice_dice", board=f"hard_test/0{number}") for number in (1, 2)]


def test_the_suite_is_frozen():
    """Its definitions, boards and networks. A change to any of them needs a new version."""
    files = [
        shipped_path("tasks", "v2"),
        *(shipped_path("boards", n) for n in ("pinwheel", "fjord")),
    ]
    files += sorted(files[1].parent.glob("hard_t*/*.txt"))
    files += sorted(shipped_path("experts", "ice_dice_hill").parent.glob("*_v2/*.safetensors"))
    content = b"".join(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    assert hashlib.sha256(content).hexdigest()[:16] == "82a169a614fa5edf"


@pytest.mark.parametrize("task", ["v2/pinwheel", FJORD, UNSEEN])
def test_random_play_scores_0_and_perfect_play_1(task):
    assert only("random", task).score.mean == pytest.approx(0, abs=1e-6)
    assert only("optimal", task).score.mean == 1


def test_a_solved_score_follows_from_the_exact_gap():
    found, task = only("greedy", FJORD), all_tasks()[FJORD]
    report = exploit(task.setup, "greedy")
    assert found.gap.low == found.gap.high == pytest.approx(50 - 100 * report.against_perfect)
    assert found.best_reply_gap == pytest.approx(50 - 100 * report.against_best_reply)
    expected = math.log(task.random / found.gap.mean) / math.log(task.random / 0.001)
    assert (found.score.mean, found.games) == (pytest.approx(expected), None)


class Asks:
    """Has no action probabilities. It asks an agent that was made for some set-up."""

    def __init__(self, inner, fails=lambda env: False):
        self.inner, self.fails = inner, fails

    def act(self, env):
        return -1 if self.fails(env) else self.inner.act(env)


def test_a_sampled_gap_holds_the_exact_one_and_is_scored_by_its_upper_bound():
    exact, greedy = only("greedy", FJORD), make_agent("greedy", make_task(FJORD))
    result = suite(Asks(greedy), tasks=[FJORD], games=60)
    found = result.tasks[0]
    assert found.gap.low < exact.gap.mean < found.gap.high
    assert found.score.low == found.score.mean < exact.score.mean < found.score.high
    assert (found.games, found.best_reply_gap, result.is_standard) == (60, None, False)


def test_a_forfeit_gives_away_all_of_that_game():
    perfect = make_agent("optimal", make_task(FJORD))
    found = only(Asks(perfect, lambda env: env.agent_selection == "player_1"), FJORD, games=20)
    assert (found.gap.mean, len(found.forfeits)) == (pytest.approx(25), 10)
    assert "It fails in every game" in only(Asks(perfect, bool), FJORD, games=2).problem
    assert "NaN" in only(lambda seen, masks: masks * np.nan, FJORD).problem


def test_an_agent_that_was_made_for_the_training_boards_plays_the_test_boards(
    two_test_boards, tmp_path
):
    task = make_task(UNSEEN, view="compact")
    weights = np.random.default_rng(0).normal(size=(69, task.env().action_space("player_0").n))

    def policy(observations, masks):
        return observations[:, :32:4].max(axis=1, keepdims=True) + observations @ weights

    td = tiny_td_run(tmp_path / "unseen_boards", task=UNSEEN)
    for made, anywhere in [
        (make_agent("greedy", task), lambda board: "greedy"),
        (policy_agent(policy, task), lambda board: policy_agent(policy, board, "compact")),
        (make_agent(td, task), lambda board: f"{td}:transfer=true"),
        (tmp_path, lambda board: f"{td}:transfer=true"),
    ]:
        chances = [exploit(board, anywhere(board)).against_perfect for board in two_test_boards]
        found = only(made, UNSEEN)
        assert found.gap.mean == pytest.approx(50 - 100 * np.mean(chances), abs=0.01)
        assert not found.trained_on_test_boards
    for made in (make_agent("search", task, simulations=5), Asks(make_agent("greedy", task))):
        found = only(made, UNSEEN, games=4)
        assert (found.problem, found.forfeits, found.games) == (None, (), 4)
    moves = write_run(tmp_path / "moves", task.setup.plain, view="moves")
    assert only(moves, UNSEEN).score
    v1 = make_task("unseen_boards")
    assert only(make_agent(Asks(make_agent("walker", v1)), v1), v1.name, games=4).forfeits == ()


def test_a_run_that_met_a_test_board_is_flagged(two_test_boards, tmp_path):
    rows = two_test_boards[1].options.layout.rows
    variants = [{}, {"board": list(rows[::-1])}]  # a mirror image
    tiny_td_run(tmp_path / "a", task=UNSEEN, td={"variants": variants})
    tiny_td_run(tmp_path / "b", options={"boards": "hard_train"}, init=tmp_path / "a")
    stored = json.loads((tmp_path / "a" / "task.json").read_text())
    assert stored["final"]["trained_on_test_boards"]
    assert only(tmp_path / "b" / "best", UNSEEN).trained_on_test_boards
    seeds = {"board": "generated", "board_seeds": [2**29 - 1, 2**29 + 1]}
    run = write_run(tmp_path / "c", make_setup("ice_dice", **seeds))
    assert only(run, "unseen_boards", games=2).trained_on_test_boards


def test_a_match_is_scored_as_in_a_tournament_and_each_kind_has_its_own_mean():
    tasks = [FJORD, "v2/glacier_4", "v2/king_of_the_hill"]
    result = suite("greedy", tasks=tasks, games=40)
    solved, four, hill = (task.score.mean for task in result.tasks)
    assert (result.suite, result.tasks[1].evaluation.judge_version) == ("v2", 2)
    means = {kind: mean.mean for kind, mean in result.aggregates.items()}
    assert means == pytest.approx({"solved": solved, "match": (four + hill) / 2})
    assert result.aggregate.mean == pytest.approx((solved + four + hill) / 3)
    task = all_tasks()[tasks[2]]
    agents = {"greedy": "greedy", "rival": task.opponents[0]}
    other = tournament(task.setup, agents, games=60, adjust_luck=True).scores_adjusted
    assert result.tasks[2].score.low < other["greedy"]["rival"].mean < result.tasks[2].score.high
    assert only(task.opponents[0], tasks[2], games=10).score.mean == pytest.approx(0.5, abs=1e-6)


def test_names_of_tasks_and_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [len(tasks_named(names)) for names in (["v2", FJORD], ["v1/pond", "pond"])] == [8, 1]
    write_run(tmp_path / "runs" / FJORD, all_tasks()[FJORD].setup)
    whole = only("runs/{task}", FJORD)
    assert whole.score and whole == only("runs/v2", FJORD) == only("runs", FJORD)
    with pytest.raises(IceGamesError, match="Did you mean 'v2/fjord'"):
        suite("walker", tasks=["fjord"])
    (tmp_path / "fjord").write_text("N..\n..S")
    task = all_tasks()[FJORD]
    monkeypatch.setitem(all_tasks(), FJORD, type(task)(**task.model_dump()))
    with pytest.raises(IceGamesError, match="hides the shipped board"):
        make_task(FJORD)


def test_the_command(tmp_path):
    write_users_module(tmp_path)
    words = ["suite", "greedy", "--tasks", f"{FJORD},v2/king_of_the_hill", "--games", 4]
    shown = icegames(*words, "--out", "out", cwd=tmp_path).stdout
    for said in ("gap to the best reply", "mean of 1 of 4", "not standard", "0.5 is level"):
        assert said in shown
    assert icegames(*words, "--out", "out", "--resume", cwd=tmp_path).stdout == shown
    stored = json.loads((tmp_path / "out" / "suite.json").read_text())
    assert (stored["is_standard"], set(stored["aggregates"])) == (False, {"solved", "match"})
    words = ["suite", "mine:Shaky", "--tasks", FJORD, "--games", 40]
    assert "It forfeited" in icegames(*words, cwd=tmp_path, code=1).stderr
