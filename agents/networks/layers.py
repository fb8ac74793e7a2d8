"""The networks. Each maps observations to logits `[games, slots]` and values `[games, 1]`."""

import math
from itertools import pairwise

import torch
from gymnasium import spaces
from torch import Tensor, nn

from icegames.agents.networks.spec import NetworkSpec
from icegames.envs.common.validation import require

UNUSED = -1e8  # the logit of a slot with no move in it
_CODE_WIDTH = 8


def _body(inputs: int, spec: NetworkSpec) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs] + [spec.width] * spec.depth):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class MoveNetwork(nn.Module):
    """Scores every legal move with the same small network, which also says what it is worth.

    A position's value is the worth of its moves, weighted by how likely each is. The critic then
    need not learn again what each roll makes possible.
    """

    def __init__(self, spec: NetworkSpec, space: spaces.Box) -> None:
        super().__init__()
        highest = space.high[0][space.bounded_above[0]]
        self.codes = len(highest)
        self.lookup = nn.Embedding(int(highest.max(initial=0)) + 1, _CODE_WIDTH)
        self.body = _body(space.shape[1] + self.codes * (_CODE_WIDTH - 1), spec)
        self.heads = nn.Linear(spec.width, 2)
        nn.init.normal_(self.lookup.weight, std=0.02)
        nn.init.normal_(self.heads.weight, std=0.01)

    def forward(self, moves: Tensor) -> tuple[Tensor, Tensor]:
        games, slots, _ = moves.shape
        # Most slots are empty, so only the used ones go through the layers.
        used = moves[:, :, -1].flatten().nonzero()[:, 0]
        rows = moves.flatten(0, 1).index_select(0, used)
        if self.codes:
            codes = rows[:, : self.codes].flatten()
            _require_unscaled(codes)
            looked_up = self.lookup.weight.index_select(0, codes.long())
            # Tracing would take `len(rows)` for a constant.
            rows = torch.cat(
                [looked_up.view(-1, self.codes * _CODE_WIDTH), rows[:, self.codes :]], dim=1
            )
        logit, worth = self.heads(self.body(rows)).unbind(1)
        logits = (
            moves.new_full((games * slots,), UNUSED).index_copy(0, used, logit).view(games, slots)
        )
        worths = moves.new_zeros(games * slots).index_copy(0, used, worth).view(games, slots)
        return logits, (logits.detach().softmax(1) * worths).sum(1, keepdim=True)


def is_traced() -> bool:
    """Whether torch is recording a graph, which cannot hold a check of the data."""
    return bool(torch.jit.is_tracing() or torch.compiler.is_compiling())  # type: ignore[attr-defined,no-untyped-call]


def _require_unscaled(codes: Tensor) -> None:
    require(
        is_traced() or not (codes < 0).any(),
        "MovePolicy looks up the codes in this game's moves view, so its observations cannot be "
        "normalised or scaled. Use VecNormalize(env, norm_obs=False).",
    )


class PlainNetwork(nn.Module):
    """A multilayer perceptron over the whole observation, with an output for every action."""

    def __init__(self, spec: NetworkSpec, inputs: int, actions: int) -> None:
        super().__init__()
        self.body = _body(inputs, spec)
        self.heads = nn.Linear(spec.width, actions + 1)
        nn.init.normal_(self.heads.weight, std=0.01)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.heads(self.body(observations.flatten(1)))
        return outputs[:, :-1], outputs[:, -1:]


def build_network(spec: NetworkSpec, space: spaces.Box, slots: int) -> nn.Module:
    """A row for each action gets the network that scores rows, and any other shape an MLP."""
    if len(space.shape) == 2:
        return MoveNetwork(spec, space)
    return PlainNetwork(spec, math.prod(space.shape), slots)
