"""AlphaZero-style self-play with chance nodes: python alphazero.py [STEPS [TEST_GAMES]]

The search follows Gumbel AlphaZero (Danihelka et al., 2022), which needs few simulations. The
network learns the search's policy and, since dice make results noisy, the search's values too.
"""

import sys
from collections import deque
from typing import Any

import numpy as np
import torch
from torch import nn

from icegames.agents import BatchAgent, evaluate
from icegames.envs import Positions, Table, ice_dice_v0

STEPS = int(sys.argv[1]) if sys.argv[1:] else 50_000  # positions searched
TEST_GAMES = int(sys.argv[2]) if sys.argv[2:] else 1000
GAMES, GAMMA, VALUE_SCALE = 32, 0.99, 20.0
WIDTHS = (8, 4, 2)  # sequential halving: a simulation for each of the best 8 moves, then 4, then 2
torch.manual_seed(0)
rng = np.random.default_rng(0)

start = ice_dice_v0.table(view="compact")
INPUTS, ACTIONS, PLAYERS = len(start.observation()), len(start.action_mask()), len(start.payoffs())
hidden = nn.Linear(INPUTS, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
network = nn.Sequential(*hidden, nn.Linear(64, ACTIONS + PLAYERS))  # logits, then values
optimizer = torch.optim.Adam(network.parameters(), 2e-3)


class Node:
    """A position. Its branches are the legal actions, or the outcomes of a chance step."""

    def __init__(self, table: Table) -> None:
        self.table, self.player, self.is_chance = table, table.player, table.chances > 0
        self.branches = list(range(table.chances)) or table.legal_actions()
        self.children: dict[int, Node] = {}
        self.visits = np.zeros(len(self.branches))

    def expand(self, output: Any) -> None:
        """Take the network's output, whose values start with that of the player to act."""
        values = output[ACTIONS:][(np.arange(PLAYERS) - self.player) % PLAYERS]
        self.logits = np.zeros(len(self.branches)) if self.is_chance else output[self.branches]
        self.q = np.tile(values, (len(self.branches), 1))  # [branches, players]; a guess till tried
        self.value = values if self.branches else np.array(self.table.payoffs())

    def scores(self) -> Any:
        """The logits of the improved policy. Dice have no preference."""
        return self.logits + VALUE_SCALE * self.q[:, self.player] * (not self.is_chance)

    def policy(self) -> Any:
        weights = np.exp((scores := self.scores()) - scores.max())
        return weights / weights.sum()

    def descend(self, branch: int) -> tuple[list[tuple["Node", int]], "Node"]:
        """The path to a new or final leaf. Visits follow the policy, or the odds of the dice."""
        if branch not in self.children:
            table = self.table.copy()
            (table.roll if self.is_chance else table.play)(self.branches[branch])
            self.children[branch] = Node(table)
        elif (child := self.children[branch]).branches:
            lag = child.policy() - child.visits / (1 + child.visits.sum())
            path, leaf = child.descend(int(lag.argmax()))
            return [*path, (self, branch)], leaf
        return [(self, branch)], self.children[branch]

    def back_up(self, branch: int) -> None:
        self.visits[branch] += 1
        self.q[branch] = self.children[branch].value * (1 if self.is_chance else GAMMA)
        self.value = self.policy() @ self.q


@torch.no_grad()
def expand(nodes: list[Node]) -> None:
    outputs = network(torch.as_tensor(np.array([node.table.observation() for node in nodes])))
    for node, output in zip(nodes, outputs.numpy(), strict=True):
        node.expand(output)


def search(tables: list[Table], noise: float) -> list[tuple[Node, int]]:
    """Each table's root and chosen branch. All go in step, so that the network gets batches."""
    expand(roots := [Node(table) for table in tables])
    gumbels = [noise * rng.gumbel(size=len(root.branches)) for root in roots]
    best = [np.arange(len(root.branches)) for root in roots]
    for width in (*WIDTHS, 1):
        for i, root in enumerate(roots):
            best[i] = best[i][np.argsort(-(gumbels[i] + root.scores())[best[i]])[:width]]
        for k in range(min(width, max(map(len, best))) if width > 1 else 0):
            descents = [r.descend(b[k]) for r, b in zip(roots, best, strict=True) if k < len(b)]
            expand([leaf for _, leaf in descents])
            for path, _ in descents:
                for node, branch in path:
                    node.back_up(branch)
    return [(root, b[0]) for root, b in zip(roots, best, strict=True)]


tables, rounds = [start] * GAMES, max(STEPS // GAMES, 1)
replay: deque[tuple[Any, ...]] = deque(maxlen=10_000)
for done in range(rounds):
    for i, (root, branch) in enumerate(search(tables, noise=1)):  # the noise also rolls the dice
        target = np.zeros(ACTIONS)
        if not root.is_chance:
            target[root.branches] = root.policy()
        values = np.roll(root.value, -root.player)
        replay.append((root.table.observation(), root.table.action_mask(), target, values))
        after = root.children[branch].table
        tables[i] = start if after.is_over else after

    optimizer.param_groups[0]["lr"] = 2e-3 * (1 - done / rounds)
    for _ in range(2):
        sample = zip(*(replay[i] for i in rng.integers(len(replay), size=256)), strict=True)
        observation, mask, policy, value = (torch.as_tensor(np.array(x)) for x in sample)
        logits, estimate = network(observation).split([ACTIONS, PLAYERS], dim=1)
        log_policy = logits.masked_fill(mask == 0, -1e8).log_softmax(dim=1)
        loss = (5 * (estimate - value).square().sum() - (policy * log_policy).sum()) / len(value)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


class Trained(BatchAgent):
    def choose(self, positions: Positions) -> Any:
        found = search([positions.table(i) for i in range(len(positions))], noise=0)
        return np.array([root.branches[branch] for root, branch in found])

    def seed(self, seed: int | None) -> None:
        """Without noise, the search is deterministic."""


result = evaluate(start, [Trained(start), "walker"], games=TEST_GAMES)
print(f"first against walker: {result.agents[0].first:.1%}")
