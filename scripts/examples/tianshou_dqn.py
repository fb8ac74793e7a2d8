"""Tianshou's masked DQN on the one-seat env: python tianshou_dqn.py [STEPS]"""

import functools
import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from icegames.agents import evaluate
from icegames.envs import ice_dice_v0

steps = int(sys.argv[1]) if sys.argv[1:] else 40_000
torch.manual_seed(0)
np.random.seed(0)
game = ice_dice_v0.env(board="pond")

# Tianshou looks for the mask under these two keys.
make = functools.partial(
    gymnasium.make,
    "icegames/IceDice-v0",
    board="pond",
    opponent=["random", "walker"],
    observation_keys=("obs", "mask"),
)
envs, actions = DummyVectorEnv([make] * 16), game.action_space("player_0")
envs.seed(0)
network = Net(state_shape=game.state_space.shape, action_shape=actions.n, hidden_sizes=[128])
policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.1)
optimizer = AdamOptimizerFactory(lr=1e-3)
dqn = DQN(policy=policy, optim=optimizer, n_step_return_horizon=3, target_update_freq=100)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            dqn, envs, VectorReplayBuffer(20_000, 16), exploration_noise=True
        ),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=160,
        update_step_num_gradient_steps_per_sample=0.1,
        batch_size=128,
        show_progress=False,
    )
)


class Trained:
    def act(self, env: Any) -> int:
        seen = env.observe(env.agent_selection)
        values = network(seen["observation"][None])[0][0].detach().numpy()
        return int(np.where(seen["action_mask"], values, -np.inf).argmax())


print(f"first against random: {evaluate(game, [Trained(), 'random']).agents[0].first:.1%}")
