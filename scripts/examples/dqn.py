"""A DQN, from nothing to the benchmark's table: python dqn.py [STEPS [SEEDS [TASK...]]]

It learns by self-play. If it is stopped, run it again: finished runs are kept.
"""

import copy
import subprocess
import sys

import torch
from torch import Tensor, nn

from icegames.agents import make_task
from icegames.envs import TransitionCollector

STEPS = int(sys.argv[1]) if sys.argv[1:] else 300_000
SEEDS = int(sys.argv[2]) if sys.argv[2:] else 5
TASKS = sys.argv[3:] or ["v2/sprint", "v2/pinwheel"]
GAMES, MEMORY, MINIBATCH, GAMMA, LEARNING_RATE, REPORTS = 128, 100_000, 256, 0.97, 1e-3, 6


def best_of(values: Tensor, mask: Tensor) -> Tensor:
    return values.masked_fill(mask == 0, -torch.inf).argmax(1)


def train(name: str, seed: int) -> None:
    task = make_task(name, view="compact", shaping=0.25, gamma=GAMMA)
    settings = {"steps": STEPS, "learning_rate": LEARNING_RATE}
    log = task.log(f"runs/dqn/{name}-{seed}", algorithm="dqn", seed=seed, settings=settings)
    if log.is_finished:
        return
    torch.manual_seed(seed)
    collector = TransitionCollector(task.batch(GAMES, seed=seed))
    now = collector.reset()
    inputs, actions = now.observation.shape[1], now.action_mask.shape[1]
    layers = nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
    network = nn.Sequential(*layers, nn.Linear(128, actions))
    target = copy.deepcopy(network).requires_grad_(False)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    memory: list[Tensor] = []
    stored, rounds = 0, STEPS // GAMES

    for done in range(1, rounds + 1):
        mask = torch.as_tensor(now.action_mask)
        with torch.no_grad():
            values = network(torch.as_tensor(now.observation))
        exploring = torch.rand(GAMES, 1) < max(0.05, 1 - 5 * done / rounds)
        values = torch.where(exploring, torch.rand(values.shape), values)
        now, new = collector.step(best_of(values, mask).numpy())

        # Each transition runs from a seat's move to its next turn, as in a game for one.
        after = new.next_observation, new.next_action_mask, new.terminated
        columns = [torch.as_tensor(c) for c in (new.observation, new.action, new.reward, *after)]
        memory = memory or [column.new_zeros((MEMORY, *column.shape[1:])) for column in columns]
        for kept, column in zip(memory, columns, strict=True):
            kept[(stored + torch.arange(len(column))) % MEMORY] = column
        stored += len(new.action)
        if not stored:
            continue

        picked = torch.randint(min(stored, MEMORY), (MINIBATCH,))
        seen, action, reward, next_seen, next_mask, ended = (kept[picked] for kept in memory)
        with torch.no_grad():  # double Q-learning
            next_action = best_of(network(next_seen), next_mask)
            later = target(next_seen).gather(1, next_action[:, None])[:, 0]
        value = network(seen).gather(1, action[:, None])[:, 0]
        loss = nn.functional.mse_loss(value, reward + GAMMA * later * ~ended)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / rounds)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        if done % 25 == 0:
            target.load_state_dict(network.state_dict())
        if done * REPORTS // rounds > (done - 1) * REPORTS // rounds:
            log.report(network, done * GAMES, loss=loss)

    print(f"{name}, seed {seed}: score {log.finish(network).score:.3f}", flush=True)


for name in TASKS:
    for seed in range(SEEDS):
        train(name, seed)

# The same as: icegames compare runs/dqn --reference
compare = [sys.executable, "-m", "icegames.scripts.cli", "compare", "runs/dqn", "--reference"]
subprocess.run(compare, check=True)
