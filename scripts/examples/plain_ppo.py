"""Masked PPO by self-play, in plain PyTorch: python plain_ppo.py [STEPS [GAME [PLAYERS]]]"""

import sys
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from icegames import envs
from icegames.agents import evaluate

STEPS = int(sys.argv[1]) if sys.argv[1:] else 400_000
GAME = sys.argv[2] if sys.argv[2:] else "ice_dice"
PLAYERS = int(sys.argv[3]) if sys.argv[3:] else 2
GAMES, ROLLOUT, GAMMA, LAMBDA, CLIP = 256, 32, 0.99, 0.9, 0.2
torch.manual_seed(0)

options = {"players": PLAYERS, "view": "compact", "shaping": 1.0, "gamma": GAMMA}
board = {"board": "pond"} if GAME == "ice_dice" else {}
batch = getattr(envs, f"{GAME}_v0").batch(GAMES, seed=0, **options, **board)
collector = envs.TransitionCollector(batch)
out = collector.reset()
sizes = out.observation.shape[1], out.action_mask.shape[1]
network = nn.Sequential(nn.Linear(sizes[0], 128), nn.ReLU(), nn.Linear(128, sizes[1] + 1))
optimizer = torch.optim.Adam(network.parameters(), 2e-3)


def think(observation: Any, mask: Any) -> tuple[Any, Tensor]:
    outputs = network(torch.as_tensor(observation))
    logits = outputs[..., :-1].masked_fill(torch.as_tensor(mask) == 0, -1e8)
    return Categorical(logits=logits, validate_args=False), outputs[..., -1]


for _ in range(max(STEPS // (GAMES * ROLLOUT), 1)):
    rollout, rows = [], []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            policy = think(out.observation, out.action_mask)[0]
            action = policy.sample()
            out, transitions = collector.step(action.numpy(), log_prob=policy.log_prob(action))
            rollout.append(transitions)
        later = torch.zeros(GAMES, PLAYERS).numpy()  # the advantage of each seat's next action
        for t in reversed(rollout):
            value = think(t.observation, t.action_mask)[1].numpy()
            after = think(t.next_observation, t.next_action_mask)[1].numpy() * ~t.terminated
            carried = LAMBDA * later[t.game, t.seat] * ~(t.terminated | t.truncated)
            later[t.game, t.seat] = gae = t.reward + GAMMA * (after + carried) - value
            log_prob = t.extras["log_prob"]
            rows.append((t.observation, t.action_mask, t.action, log_prob, gae, gae + value))

    columns = [torch.cat([*map(torch.as_tensor, column)]) for column in zip(*rows, strict=True)]
    for _ in range(3):
        for part in torch.randperm(len(columns[0])).chunk(8):
            observation, mask, action, old, advantage, target = (x[part] for x in columns)
            policy, estimate = think(observation, mask)
            ratio = (policy.log_prob(action) - old).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = (0.5 * (estimate - target) ** 2 - gain - 0.01 * policy.entropy()).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


class Trained:
    def act(self, env: Any) -> int:
        seen = env.observe(env.agent_selection)
        return int(think(seen["observation"], seen["action_mask"])[0].mode)


for rival in ("random", "walker"):
    result = evaluate(batch, [Trained(), *[rival] * (PLAYERS - 1)])
    print(f"first against {rival}: {result.agents[0].first:.1%}")
