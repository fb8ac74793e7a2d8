import json

import pytest

from icegames.agents import evaluate, suite
from icegames.agents.tasks.definitions import all_tasks
from icegames.agents.tasks.entrants import agent_for
from icegames.envs import IceGamesError
from support.cli import icegames
from support.entrants import write_run, write_users_module

TASKS = all_tasks()


@pytest.fixture
def short(monkeypatch):
    for name, task in TASKS.items():
        monkeypatch.setitem(TASKS, name, task.model_copy(update={"games": 20}))


@pytest.mark.slow
def test_random_play_scores_0_and_perfect_play_1():
    for agent, expected in [("random", 0), ("optimal", 1)]:
        score = suite(agent, tasks=["pond"]).aggregate
        assert score.low < expected < score.high < score.low + 0.1


@pytest.mark.slow
def test_a_score_is_the_adjusted_reward_on_the_tasks_scale(short):
    result = suite("walker", tasks=["sprint", "pond"])
    for found in result.tasks:
        task = TASKS[found.name]
        same = evaluate(
            task.setup, ["walker", "optimal"], games=20, seed=task.seed, adjust_luck=True
        )
        reward = task.random + found.score.mean * (task.reference - task.random)
        assert reward == pytest.approx(same.agents[0].reward_adjusted.mean)
    scores = [task.score for task in result.tasks]
    assert result.aggregate.mean == pytest.approx(sum(score.mean for score in scores) / 2)
    assert sum(score.low for score in scores) / 2 < result.aggregate.low < result.aggregate.mean


def test_a_task_that_the_agent_does_not_fit_says_so(short):
    result = suite("optimal", tasks=["unseen_boards", "pond"])
    unfit, played = result.tasks
    assert (unfit.score, result.aggregate.mean) == (None, played.score.mean)
    assert "a solution is for one board" in unfit.problem
    assert suite("optimal", tasks=["unseen_boards"]).aggregate is None
    assert "No agent was given" in suite({"pond": "walker"}, tasks=["sprint"]).tasks[0].problem

    class WrongShape:
        def act(self, env):
            raise ValueError("wrong shape")

    assert (
        "every game: ValueError: wrong shape"
        in suite(WrongShape(), tasks=["pond"]).tasks[0].problem
    )


@pytest.mark.slow
def test_each_task_can_have_its_own_run(tmp_path):
    pond, sprint = TASKS["pond"], TASKS["sprint"]
    for name, task in [("a", pond), ("b", sprint), ("c", sprint)]:
        write_run(tmp_path / name, task.setup)
    assert agent_for(f"{tmp_path}:sample=true", pond) == f"{tmp_path / 'a'}:sample=true"
    for task, message in [(sprint, "2 runs"), (TASKS["unseen_boards"], "No run")]:
        with pytest.raises(IceGamesError, match=message):
            agent_for(tmp_path, task)
    (tmp_path / "c").rename(tmp_path / "sprint")
    assert agent_for(tmp_path, sprint) == str(tmp_path / "sprint")
    assert agent_for("runs/{game}-{task}", pond) == "runs/ice_dice-pond"
    by_name = {"ice_dice": "walker", "pond": "greedy"}
    assert [agent_for(by_name, task) for task in (pond, sprint)] == ["greedy", "walker"]


@pytest.mark.parametrize(
    ("agent", "tasks", "message"),
    [
        ("wlaker", ["pond"], "Did you mean 'walker'"),
        ("no_such_module:Agent", None, "Cannot load"),
        ("walker", ["pnod"], "Did you mean 'pond'"),
        ("walker", "pond", "list of tasks"),
        ("walker", [], "list of tasks"),
        ({"pnod": "walker"}, None, "Did you mean 'pond'"),
    ],
)
def test_bad_input(agent, tasks, message):
    with pytest.raises(IceGamesError, match=message):
        suite(agent, tasks=tasks)


@pytest.mark.slow
def test_the_command(tmp_path):
    shown = icegames("suite", "optimal", "--tasks", "unseen_boards", cwd=tmp_path).stdout
    assert "unseen_boards  does not fit" in shown
    write_users_module(tmp_path)
    words = ["suite", "mine:Shaky", "--tasks", "pond", "--workers", 1, "--json"]
    done = icegames(*words, cwd=tmp_path, code=1)
    found = json.loads(done.stdout)
    assert (found["suite"], found["aggregate"]) == ("v1", pytest.approx(found["tasks"][0]["score"]))
    assert "pond: mine:Shaky failed in game" in done.stderr
