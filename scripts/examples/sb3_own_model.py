"""Your own MaskablePPO, by self-play: python sb3_own_model.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from icegames.agents import evaluate
from icegames.agents.sb3 import OneSeatVecEnv, SelfPlayVecEnv, agent_from_model
from icegames.envs import ice_dice_v0

steps = int(sys.argv[1]) if sys.argv[1:] else 200_000
game = ice_dice_v0.env(board="pond")

env = SelfPlayVecEnv(game, games=128, remember_every=20_000)
model = MaskablePPO(
    "MlpPolicy", env, learning_rate=2e-3, n_steps=32, batch_size=512, n_epochs=4, seed=0
)
env.follow(model)  # the opponents are this model and its earlier versions
model.learn(steps)

reward, _ = evaluate_policy(model, OneSeatVecEnv(game, 50, "walker", seed=1), n_eval_episodes=200)
print(f"mean reward against walker: {reward:.2f}")
result = evaluate(game, [agent_from_model(model, game), "random"])
print(f"first against random: {result.agents[0].first:.1%}")
