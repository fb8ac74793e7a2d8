"""Random legal play through each of our interfaces."""

import random
import time
from typing import Any

import gymnasium
import numpy as np

from icegames.agents import evaluate
from icegames.agents.gym.env import OneSeatEnv
from icegames.agents.gym.vector import OneSeatVectorEnv
from icegames.agents.registry import make_agent
from icegames.envs import Batch, Setup
from icegames.envs.adapters.games import Games
from icegames.envs.core.dice import new_dice
from icegames.envs.jit.threads import core_count, run_together, split
from icegames.scripts.benchmark.timing import Burst, timed

NOTED_GAMES = 50


def aec_loop(env: Any) -> Burst:
    """The usual PettingZoo loop, for us and for the peer alike. Resets are timed too."""
    draw = random.Random(0).random
    env.reset(seed=0)

    def play() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = observation["action_mask"].view(bool).nonzero()[0]
                env.step(legal.item(int(draw() * len(legal))))
                steps += 1
        return steps

    return lambda: timed(play)


def aec_replay(env: Any) -> Burst:
    """`aec_loop` without the time spent choosing: it plays random games that it noted before."""
    draws, games = random.Random(0), []
    for seed in range(NOTED_GAMES):
        env.reset(seed=seed)
        actions: list[int | None] = []
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            legal = observation["action_mask"].nonzero()[0].tolist()
            actions.append(None if terminated or truncated else draws.choice(legal))
            env.step(actions[-1])
        games.append(actions)

    def play() -> int:
        for seed, actions in enumerate(games):
            env.reset(seed=seed)
            for _, action in zip(env.agent_iter(), actions, strict=True):
                env.last()
                env.step(action)
        return sum(len(actions) - len(env.possible_agents) for actions in games)

    return lambda: timed(play)


def batch_steps(setup: Setup, games: int, copy: bool) -> Burst:
    batch = Batch(setup, games, seed=0, copy=copy)
    agent, held = make_agent("random", batch), [batch.reset()]

    def step() -> tuple[int, float]:
        actions = agent.act(batch)
        began = time.perf_counter()
        held[0] = batch.step(actions)  # a user's loop also holds the last step until the next
        return games, time.perf_counter() - began

    return step


def numpy_filling(setup: Setup, games: int) -> Burst:
    """The least that fresh arrays can cost: allocating and filling those of a step."""
    held = [tuple(Batch(setup, games, seed=0).reset())]

    def fill() -> int:
        held[0] = tuple(np.ones_like(array) for array in held[0])
        return games

    return lambda: timed(fill)


def playouts(setup: Setup, count: int) -> Burst:
    games = Games(setup, new_dice(0, count))
    shares = [(*part, setup.new_action_list()) for part in split(count, core_count())]
    calls = [(*share, setup.rules, games.states, games.dice) for share in shares]

    def play() -> int:
        games.restart(games.positions())
        return sum(run_together(setup.loops.play_out, calls))

    return lambda: timed(play)


def table_calls(setup: Setup, method: str) -> Burst:
    """One method of `Table`, over the positions of some games between `walker`s."""
    records = evaluate(setup, ["walker"], games=20, records=True).records
    tables = [frame.table.copy(setup.view) for record in records for frame in record.frames()]
    calls = [getattr(table, method) for table in tables]
    return lambda: timed(lambda: len([call() for call in calls]))


def vector_steps(setup: Setup, games: int, native: bool) -> Burst:
    """One seat against `walker`: our vector environment, or Gymnasium's loop over single ones."""
    env: gymnasium.vector.VectorEnv[Any, Any, Any] = (
        OneSeatVectorEnv(setup.id, games)
        if native
        else gymnasium.vector.SyncVectorEnv([lambda: OneSeatEnv(setup.id)] * games)
    )
    draws, infos = np.random.default_rng(0), env.reset(seed=0)[1]

    def step() -> tuple[int, float]:
        mask = infos["action_mask"]
        actions = (mask * (1 + draws.random(mask.shape, np.float32))).argmax(1)
        result, seconds = timed(lambda: env.step(actions))
        infos.update(result[4])
        return games, seconds

    return step
