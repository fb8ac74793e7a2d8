"""Masked PPO by self-play on the batch, in plain PyTorch: python plain_ppo.py [STEPS]"""

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from icegames.agents import evaluate
from icegames.envs import ice_dice_v0

STEPS = int(sys.argv[1]) if sys.argv[1:] else 400_000
GAMES, ROLLOUT, GAMMA, LAMBDA, CLIP = 256, 32, 0.99, 0.9, 0.2
torch.manual_seed(0)

batch = ice_dice_v0.batch(GAMES, seed=0, board="pond")
out, games = batch.reset(), np.arange(GAMES)
sizes = out.observation.shape[1], out.action_mask.shape[1]
network = nn.Sequential(nn.Linear(sizes[0], 128), nn.ReLU(), nn.Linear(128, sizes[1] + 1))
optimizer = torch.optim.Adam(network.parameters(), 2e-3)


def think(observation: Any, mask: Any) -> tuple[Any, Tensor]:
    outputs = network(torch.as_tensor(observation))
    logits = outputs[..., :-1].masked_fill(torch.as_tensor(mask) == 0, -1e8)
    return Categorical(logits=logits), outputs[..., -1]


for _ in range(max(STEPS // (GAMES * ROLLOUT), 1)):
    rows, results = [], []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen, (policy, value) = out, think(out.observation, out.action_mask)
            action = policy.sample()
            out = batch.step(action.numpy())
            reward = torch.tensor(out.rewards[games, seen.player])
            if out.truncated.any():  # the time limit is no result, so go on from an estimate
                final = think(batch.final_observation(seen.player), seen.action_mask)[1]
                reward += GAMMA * final * torch.tensor(out.truncated)
            # One player's gain is the other's loss, so a value changes sign with the turn.
            sign = np.where(out.player == seen.player, 1, -1) * ~(out.terminated | out.truncated)
            results.append((reward, torch.tensor(sign), value))
            rows.append([seen.observation, seen.action_mask, action, policy.log_prob(action)])
        next_value, advantage = think(out.observation, out.action_mask)[1], torch.zeros(GAMES)
        for row, (reward, carried, value) in zip(rows[::-1], results[::-1], strict=True):
            advantage = reward + GAMMA * carried * (next_value + LAMBDA * advantage) - value
            row += [advantage, advantage + value]
            next_value = value

    columns = [
        torch.cat([torch.as_tensor(x) for x in column]) for column in zip(*rows, strict=True)
    ]
    for _ in range(3):
        for part in torch.randperm(GAMES * ROLLOUT).split(1024):  # type: ignore[no-untyped-call]
            observation, mask, action, old, advantage, target = (x[part] for x in columns)
            policy, value = think(observation, mask)
            ratio = (policy.log_prob(action) - old).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = (0.5 * (value - target) ** 2 - gain - 0.01 * policy.entropy()).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


class Trained:
    def act(self, env: Any) -> int:
        seen = env.observe(env.agent_selection)
        return int(think(seen["observation"], seen["action_mask"])[0].mode)


print(f"first against random: {evaluate(batch, [Trained(), 'random']).agents[0].first:.1%}")
