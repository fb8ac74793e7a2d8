"""The PettingZoo Parallel environment, for any game."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from icegames.envs.adapters.aec import GameEnv, Observation
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.shaping import Shaped
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IllegalActionError, brief
from icegames.envs.common.validation import require
from icegames.envs.core.game import Position
from icegames.envs.core.setup import Setup

Infos = dict[str, dict[str, Any]]


class ParallelGameEnv(Shaped, ParallelEnv):  # type: ignore[misc]
    """Each step is one move. Only the action of the player to act counts.

    The others see a mask with one do-nothing action, and `info["to_act"]` tells them apart.
    """

    def __init__(self, env: GameEnv) -> None:
        self._env = env
        self.metadata, self.render_mode = env.metadata, env.render_mode
        self.possible_agents = env.possible_agents
        self.observation_spaces, self.action_spaces = env.observation_spaces, env.action_spaces
        self.state_space, self.observation_parts = env.state_space, env.observation_parts
        self.agents: list[str] = []

    @property
    def setup(self) -> Setup:
        return self._env.setup

    @setup.setter
    def setup(self, setup: Setup) -> None:
        self._env.setup = setup

    @property
    def true_rewards(self) -> dict[str, float]:
        """The last step's rewards without shaping."""
        return dict(self._env.true_rewards)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._env.observation_space(agent)

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self._env.action_space(agent)

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        self._env.reset(seed, options)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        env, mover = self._env, self._env.agent_selection
        require(self.agents, "No game is in progress. Call reset().")
        if not isinstance(actions, Mapping) or mover not in actions:
            raise IllegalActionError(f"Give a dict with {mover}'s action; got {brief(actions)}.")
        env.step(actions[mover])
        if env.terminations[mover] or env.truncations[mover]:
            self.agents = []
        results = dict(env.rewards), dict(env.terminations), dict(env.truncations)
        return self._observations(), *results, self._infos()

    def state(self) -> Array:
        return self._env.state()

    def position(self) -> Position:
        """Everything on the table, as a JSON-ready dict that `reset` takes."""
        return self._env.position()

    def positions(self) -> Positions:
        """The game as agents take it."""
        return self._env.positions()

    def render(self) -> str | Array | None:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _observations(self) -> dict[str, Observation]:
        return {agent: self._env.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> Infos:
        mover = self._env.agent_selection if self.agents else None
        infos = {a: info | {"to_act": int(a == mover)} for a, info in self._env.infos.items()}
        for agent, info in infos.items():
            if "true_reward" in info:  # here it goes with this step's reward
                info["true_reward"] = self._env.true_rewards[agent]
        return infos
