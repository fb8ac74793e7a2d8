"""Gymnasium environments in which the learner has one seat. `gymnasium.make` builds them."""

from icegames.agents.gym.env import OneSeatEnv
from icegames.agents.gym.vector import OneSeatVectorEnv

__all__ = ["OneSeatEnv", "OneSeatVectorEnv"]
