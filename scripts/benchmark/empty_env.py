"""The limit of the AEC loop's speed: a PettingZoo environment that plays no game."""

from collections.abc import Iterator
from typing import Any

from pettingzoo import AECEnv

from icegames.envs import GameEnv, Setup

_SAMPLED_GAMES = 50


class EmptyEnv(AECEnv):  # type: ignore[misc]
    """Returns fresh copies of one of a set-up's observations, for games of its mean length.

    It keeps whose turn it is and who has finished, as the API asks. It checks nothing, and
    overrides the methods of `AECEnv` that would slow it down.
    """

    def __init__(self, setup: Setup) -> None:
        env, seen = GameEnv(setup), []
        for seed in range(_SAMPLED_GAMES):
            env.reset(seed=seed)
            while not env.table().is_over:
                seen.append(env.last()[0])
                space = env.action_space(env.agent_selection)
                space.seed(len(seen))
                env.step(space.sample(seen[-1]["action_mask"]))
        typical = sorted(seen, key=lambda each: each["action_mask"].sum())[len(seen) // 2]
        self._observation, self._mask = typical["observation"], typical["action_mask"]
        self._length, self.possible_agents = len(seen) // _SAMPLED_GAMES, env.possible_agents

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.agents, self._moves_left = list(self.possible_agents), self._length
        self.agent_selection = self.agents[0]
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.rewards = self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        while self.agents:
            yield self.agent_selection

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        agent = self.agent_selection
        return (
            {"observation": self._observation.copy(), "action_mask": self._mask.copy()},
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            {},
        )

    def step(self, action: int | None) -> None:
        agents = self.agents
        if action is None:
            agents.remove(self.agent_selection)
        self._moves_left = left = self._moves_left - 1
        if not left:
            self.terminations = dict.fromkeys(agents, True)
        if agents:
            self.agent_selection = agents[left % len(agents)]
