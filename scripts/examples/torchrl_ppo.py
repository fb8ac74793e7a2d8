"""TorchRL's PPO by self-play on the AEC env: python torchrl_ppo.py [STEPS]"""

import sys
from typing import Any

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from icegames.agents import evaluate
from icegames.envs import ice_dice_v0

steps = int(sys.argv[1]) if sys.argv[1:] else 60_000
torch.manual_seed(0)
game = ice_dice_v0.env(board="pond")
env = PettingZooWrapper(game, use_mask=True, group_map={"all": game.possible_agents}, seed=0)

# Both seats share the networks. Each keeps its own trajectory, with the steps where it waits.
SEEN, VALUE, ACTION = ("all", "observation", "observation"), ("all", "value"), ("all", "action")
size, actions = game.state_space.shape[0], int(game.action_space("player_0").n)
chooser, judge = MLP(size, actions, num_cells=[128]), MLP(size, 1, num_cells=[128])
actor = ProbabilisticActor(
    TensorDictModule(chooser, [SEEN], [("all", "logits")]),
    in_keys={"logits": ("all", "logits"), "mask": ("all", "action_mask")},
    out_keys=[ACTION],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(judge, [SEEN], [VALUE])
estimate = GAE(gamma=0.99, lmbda=0.9, value_network=critic, time_dim=0)
ends = {name: ("all", name) for name in ("reward", "done", "terminated")}
estimate.set_keys(value=VALUE, **ends)
ppo = ClipPPOLoss(actor, critic, reduction="none")
ppo.set_keys(value=VALUE, action=ACTION, **ends)
optimizer = torch.optim.Adam(ppo.parameters(), 2e-3)

for data in Collector(env, actor, frames_per_batch=1000, total_frames=steps):
    with torch.no_grad():
        estimate(data)
    for _ in range(4):
        for part in torch.randperm(len(data)).split(250):  # type: ignore[no-untyped-call]
            losses, acted = ppo(data[part]), data[part]["all", "mask"]
            choosing = (losses["loss_objective"] + losses["loss_entropy"])[acted]
            optimizer.zero_grad()
            (choosing.mean() + losses["loss_critic"].mean()).backward()
            optimizer.step()


class Trained:
    def act(self, env: Any) -> int:
        seen = {key: torch.tensor(x) for key, x in env.observe(env.agent_selection).items()}
        return int(
            chooser(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e8).argmax()
        )


print(f"first against random: {evaluate(game, [Trained(), 'random']).agents[0].first:.1%}")
