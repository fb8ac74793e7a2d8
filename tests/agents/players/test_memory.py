"""An agent with `new_game()` has one state for each game and seat, wherever it plays."""

import threading

import gymnasium
import numpy as np
import pytest

from icegames.agents import BatchAgent, evaluate, exploit, make_agent
from icegames.envs import IceGamesError, ice_dice_v0, make_setup

POND = make_setup("ice_dice", board="pond")
DIARIES = []  # for each memory: the seat and the action of each of its moves


class Resets:
    """Clears itself in place. It has no `seed`, so its copies must share its generator."""

    def __init__(self):
        self.draws = np.random.default_rng(0)

    def new_game(self):
        self.diary = []

    def act(self, env):
        return self.note(env.table().player, env.last()[0]["action_mask"])

    def note(self, seat, mask):
        if not self.diary:
            DIARIES.append(self.diary)
        self.diary.append((seat, int(self.draws.choice(mask.nonzero()[0]))))
        return self.diary[-1][1]


class Returns(Resets):
    def new_game(self):
        player = Resets()
        player.draws, player.diary = self.draws, []
        return player


class Batched(BatchAgent, Resets):
    def __init__(self):
        super().__init__(POND)

    def seed(self, seed):
        self.draws = np.random.default_rng(seed)

    def choose(self, positions):
        return np.array([self.note(int(positions.player[0]), positions.action_mask()[0])])


@pytest.fixture(autouse=True)
def _no_diaries():
    DIARIES.clear()


@pytest.mark.parametrize("on_failure", ["raise", "forfeit"])
@pytest.mark.parametrize("kind", [Resets, Returns, Batched])
def test_each_memory_holds_one_seat_of_one_game(kind, on_failure):
    result = evaluate(POND, [kind()], games=6, records=True, on_failure=on_failure)
    played = [
        [(seat, move) for table, move in r.frames() if move is not None and table.player == seat]
        for r in result.records
        for seat in range(2)
    ]
    assert sorted(DIARIES) == sorted(played)
    assert len({tuple(moves) for moves in played}) == 12


def test_an_opponent_forgets_when_its_game_restarts():
    envs = gymnasium.make_vec("icegames/IceDice-v0", 3, board="pond", opponent=Resets(), seat=1)
    walker, games = make_agent("walker", envs), 3
    envs.reset(seed=0)
    for _ in range(60):
        _, _, terminated, truncated, _ = envs.step(walker.act(envs))
        games += (ended := terminated | truncated).sum()
    assert len(DIARIES) == games - ended.sum() > 6


def test_a_failure_in_one_game_does_not_repeat_a_move_in_another():
    class Shaky(Resets):
        def act(self, env):
            assert len(self.diary) < 2 or self.draws.random() > 0.2
            return super().act(env)

    result = evaluate(POND, [Shaky()], games=8, records=True, on_failure="forfeit")
    assert result.failures
    assert sum(map(len, DIARIES)) == sum(len(record.actions) for record in result.records)


def test_what_cannot_follow_a_memory_refuses_it():
    batch = ice_dice_v0.batch(2, board="pond")
    batch.reset()
    for misuse in (
        lambda: make_agent(Resets(), batch).act(batch),
        lambda: make_agent("search", POND, guide=Resets()),
        lambda: exploit(POND, Resets(), method="exact"),
    ):
        with pytest.raises(IceGamesError, match="memory"):
            misuse()


def test_an_agent_that_cannot_be_copied_is_told_what_to_do():
    agent = Resets()
    agent.lock = threading.Lock()
    with pytest.raises(IceGamesError, match="return a new agent"):
        evaluate(POND, [agent], games=2)


@pytest.mark.slow
def test_exploit_learns_a_reply_to_it():
    report = exploit(POND, Returns(), minutes=0.001, games=20)
    assert (report.method, report.against_best_reply < 0.4) == ("learned", True)
