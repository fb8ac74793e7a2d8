"""Record an agent's games as a Minari data set, and reload it: python minari_dataset.py [GAMES]

It is stored under MINARI_DATASETS_PATH, by default ~/.minari/datasets.
"""

import sys

import gymnasium
import minari

from icegames.agents import make_agent

NAME = "icegames/ice_dice/greedy-v0"
games = int(sys.argv[1]) if sys.argv[1:] else 100

env = minari.DataCollector(gymnasium.make("icegames/IceDice-v0"), record_infos=True)
agent = make_agent("greedy", env)
for seed in range(games):
    env.reset(seed=seed)
    terminated = truncated = False
    while not (terminated or truncated):
        _, _, terminated, truncated, _ = env.step(agent.act(env))
env.create_dataset(NAME, algorithm_name="greedy", description="greedy against walker")

# Each episode holds its masks, and plays again in the environment that the data set describes.
dataset = minari.load_dataset(NAME)
again, wins = dataset.recover_environment(), 0
for seed, episode in enumerate(dataset):
    again.reset(seed=seed)
    for step, action in enumerate(episode.actions):
        assert episode.infos["action_mask"][step, action]
        assert (again.step(action)[0] == episode.observations[step + 1]).all()
    wins += episode.rewards.sum() > 0
print(f"reloaded {dataset.total_episodes} games with {dataset.total_steps} steps and {wins} wins")
