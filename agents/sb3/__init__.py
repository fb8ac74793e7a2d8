"""For Stable-Baselines3: the trainer's own environments and policy, and models as agents."""

from icegames.envs.common.errors import require_torch

require_torch("icegames.agents.sb3")

from icegames.agents.sb3.one_seat import OneSeatVecEnv
from icegames.agents.sb3.planes import PlanesExtractor
from icegames.agents.sb3.policy import MovePolicy, agent_from_model
from icegames.agents.sb3.self_play import SelfPlayVecEnv

__all__ = ["MovePolicy", "OneSeatVecEnv", "PlanesExtractor", "SelfPlayVecEnv", "agent_from_model"]
