"""Clone a noisy teacher from its games: python behaviour_cloning.py [GAMES [EPSILON]]

The pupil plays the move that the teacher makes most often, so it can be better than the teacher.
"""

import sys
import tempfile
from pathlib import Path

import torch
from torch import nn

from icegames.agents import evaluate, exploit, read_transitions
from icegames.envs import make_setup

GAMES = int(sys.argv[1]) if sys.argv[1:] else 10_000
TEACHER = f"optimal:epsilon={sys.argv[2] if sys.argv[2:] else 0.3}"
EPOCHS, MINIBATCH = 10, 512
torch.manual_seed(0)

setup = make_setup("ice_dice", view="compact")
with tempfile.TemporaryDirectory() as folder:
    # The same as: icegames evaluate ice_dice optimal:epsilon=0.3 --records games.jsonl
    evaluate(setup, [TEACHER], games=GAMES, records=Path(folder, "games.jsonl"))
    data = read_transitions(Path(folder, "games.jsonl"), view="compact")
offered = data.extras["is_offered"]  # a view may lack some of the game's moves
columns = data.observation, data.action_mask, data.action
observations, masks, actions = (torch.as_tensor(column[offered]) for column in columns)
print(f"{offered.sum():,} of {len(offered):,} recorded moves are in the view")

layers = nn.Linear(observations.shape[1], 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
pupil = nn.Sequential(*layers, nn.Linear(128, masks.shape[1]))
optimizer = torch.optim.Adam(pupil.parameters())
for epoch in range(EPOCHS):
    optimizer.param_groups[0]["lr"] = 3e-3 * (1 - epoch / EPOCHS)
    for rows in torch.split(torch.randperm(len(actions)), MINIBATCH):
        logits = pupil(observations[rows]).masked_fill(masks[rows] == 0, -1e9)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()  # type: ignore[no-untyped-call]
        optimizer.step()

for name, agent in (("teacher", TEACHER), ("pupil", pupil)):
    print(f"{name}: {exploit(setup, agent).against_perfect:.1%} against a perfect player")
