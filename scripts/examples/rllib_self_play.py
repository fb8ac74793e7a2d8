"""RLlib's PPO by self-play, with remote env runners: python rllib_self_play.py [STEPS] [ADDRESS]

Without the ADDRESS of a cluster, it starts Ray on this machine.
"""

import sys
from typing import Any

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

from icegames.agents import evaluate
from icegames.envs import ice_dice_v0


class Masked(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        size, actions = self.observation_space["observation"].shape[0], int(self.action_space.n)
        self.layers = nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, actions + 1))

    def _forward(self, batch: Any, **_: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits = self.layers(seen["observation"])[..., :-1]
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e8)}

    def compute_values(self, batch: Any, embeddings: Any = None) -> Any:
        return self.layers(batch[Columns.OBS]["observation"])[..., -1]


class Trained:
    def __init__(self, module: Masked) -> None:
        self.module = module

    def act(self, env: Any) -> int:
        seen = {key: torch.tensor(x) for key, x in env.observe(env.agent_selection).items()}
        outputs = self.module.forward_inference({Columns.OBS: seen})
        return int(outputs[Columns.ACTION_DIST_INPUTS].argmax())


steps = int(sys.argv[1]) if sys.argv[1:] else 80_000
if sys.argv[2:]:
    ray.init(sys.argv[2])
else:
    ray.init(include_dashboard=False, _node_ip_address="127.0.0.1")
register_env("ice_dice", lambda _: PettingZooEnv(ice_dice_v0.env(board="pond", on_illegal="raise")))
algorithm = (
    PPOConfig()
    .environment("ice_dice", disable_env_checking=True)  # the checker ignores masks
    .env_runners(num_env_runners=2)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=Masked))
    .training(
        lr=2e-3, lambda_=0.9, train_batch_size_per_learner=2000, minibatch_size=250, num_epochs=4
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(max(steps // 2000, 1)):
    algorithm.train()

result = evaluate(
    ice_dice_v0.env(board="pond"), [Trained(algorithm.get_module("shared")), "random"]
)
print(f"first against random: {result.agents[0].first:.1%}")
algorithm.stop()
