"""Torch networks as agents."""

import contextlib
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from icegames.agents.networks.layers import MoveNetwork
from icegames.agents.players.scoring import PolicyAgent
from icegames.envs import Setup
from icegames.envs.common.arrays import Array

Network = Callable[[Tensor], Tensor | tuple[Tensor, Tensor]]

# Threads take turns at users' modules. Their layers' modes are switched for each call, and an SB3
# policy keeps its last distribution. One lock serves all, since modules may share layers.
_EVALUATING = threading.RLock()


def network_agent(setup: Setup, network: Network, seed: int | None, sample: bool) -> PolicyAgent:
    """Plays one of our networks, which gives logits and perhaps values."""
    call = module_scores if isinstance(network, ActorCritic) else _network_scores
    agent = PolicyAgent(setup, network, seed, sample, call=call, label="NetworkAgent")
    agent.weighs_cheaply, agent.scores_rows = True, isinstance(network, MoveNetwork)
    return agent


def _network_scores(network: Network, observations: Array, masks: Array) -> Any:
    with torch.no_grad():
        return network(torch.from_numpy(observations))


class ActorCritic(nn.Module):
    """An SB3 policy with the interface of our networks."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.policy.get_distribution(observations).distribution.logits
        return logits, self.policy.predict_values(observations)


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """No gradients, dropout or batch statistics. Each layer gets its own mode back afterwards."""
    with _EVALUATING, torch.no_grad():
        # The flags are set directly, because a module from `torch.export` refuses `eval()`.
        learning = [layer for layer in module.modules() if getattr(layer, "training", False)]
        for layer in learning:
            layer.training = False
        try:
            yield
        finally:
            for layer in learning:
                layer.training = True


def module_scores(module: Any, observations: Array, masks: Array) -> Any:
    """Call a user's module, with tensors of its own dtype on its own device."""
    weights = (weight for weight in module.parameters() if weight.is_floating_point())
    given = [torch.from_numpy(observations)]
    given[0] = given[0].to(next(weights, given[0]))
    by_name: dict[str, Tensor] = {}
    for index, (name, is_required) in enumerate(_arguments(module)[1:]):
        if "mask" in name or (is_required and not index):
            by_name[name] = torch.from_numpy(masks).to(given[0].device)
            if not index:
                given.append(by_name.pop(name))
            break
    with evaluating(module):
        return module(*given, **by_name)


def _arguments(module: Any) -> list[tuple[str, bool]]:
    """Each argument of `forward`, and whether it must be given."""
    if isinstance(module, torch.jit.ScriptModule):
        scripted: Any = module.forward
        return [(a.name, not a.has_default_value()) for a in scripted.schema.arguments[1:]]
    parameters = inspect.signature(module.forward).parameters.values()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [(p.name, p.default is p.empty) for p in named]
