"""Our networks as SB3 policies, and SB3 policies as agents."""

import copy
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
)
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor, nn

from icegames.agents.networks.layers import build_network, is_traced
from icegames.agents.networks.spec import NetworkSpec
from icegames.agents.players.models.sb3 import Model, model_agent
from icegames.agents.players.models.steps import Normalized, Step
from icegames.agents.players.protocol import BatchAgent, setup_of
from icegames.envs import Setup
from icegames.envs.common.validation import require, validated


class _Halves(nn.Module):
    """Our network as SB3's `mlp_extractor`. It gives logits and values, so no layers follow it."""

    def __init__(self, network: nn.Module, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.network, self._shape = network, shape

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(features.view(-1, *self._shape))
        return logits, values

    def forward_actor(self, features: Tensor) -> Tensor:
        return self.forward(features)[0]

    def forward_critic(self, features: Tensor) -> Tensor:
        return self.forward(features)[1]


class _Exportable(MaskableCategoricalDistribution):
    """torch checks a distribution's logits by branching on them, which `torch.export` refuses."""

    def proba_distribution(self, action_logits: Tensor) -> Self:
        checks = False if is_traced() else None
        self.distribution = MaskableCategorical(logits=action_logits, validate_args=checks)
        return self


class MovePolicy(MaskableActorCriticPolicy):
    """The trainer's policy for `MaskablePPO`. It scores each move of the "moves" view alike.

    On any other view it is a multilayer perceptron.

    Args:
        width, depth: The size and number of the hidden layers. Give them in `policy_kwargs`.
    """

    def __init__(self, *args: Any, width: int = 64, depth: int = 2, **kwargs: Any) -> None:
        self._layers = {"width": width, "depth": depth}
        super().__init__(*args, **kwargs)

    @property
    def network(self) -> nn.Module:
        return cast(_Halves, self.mlp_extractor).network

    def _build(self, lr_schedule: Schedule) -> None:
        spec, space = validated(NetworkSpec, self._layers, "policy setting"), self.observation_space
        assert isinstance(space, spaces.Box) and isinstance(self.action_space, spaces.Discrete)
        network = build_network(spec, space, int(self.action_space.n)).float()
        self.mlp_extractor = _Halves(network, space.shape)  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.action_dist = _Exportable(int(self.action_space.n))
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._layers


class PolicyNetwork(nn.Module):
    """A model that is learning, from observations to scores. Its `state_dict` is one version."""

    def __init__(self, model: Any, setup: Setup) -> None:
        super().__init__()
        self._model = Model(model, setup, setup.view)
        require(
            self._model.has_policy and not self._model.has_memory,
            "Self-play needs an actor-critic model without memory or stacked frames. "
            "Use OneSeatVecEnv, with an earlier model as its opponent.",
        )
        self.policy = self._model.policy
        self.statistics: Tensor | None
        self.register_buffer("statistics", None)  # `functional_call` sets an earlier version's

    def forward(self, observations: Tensor) -> Tensor:
        model = self._model
        if self.statistics is not None:
            model = copy.copy(model)
            model.steps = [_as_it_was(step, self.statistics) for step in model.steps]
        scores: Tensor = model(observations.numpy(), np.ones(0))  # only dicts hold masks
        return scores

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        state = super().state_dict(*args, **kwargs)
        for step in self._model.steps:
            if isinstance(step, Normalized):
                moments: Any = step.wrapper.obs_rms
                state["statistics"] = torch.from_numpy(np.stack([moments.mean, moments.var]))
        return state


def _as_it_was(step: Step, statistics: Tensor) -> Step:
    if not isinstance(step, Normalized):
        return step
    wrapper: Any = copy.copy(step.wrapper)
    moments = RunningMeanStd()
    moments.mean, moments.var = statistics.cpu().numpy()
    wrapper.obs_rms = moments
    return Normalized(wrapper)


def agent_from_model(
    model: Any,
    env: Any,
    seed: int | None = 0,
    sample: bool = False,
    view: str | None = None,
    *,
    normalize: VecNormalize | str | Path | None = None,
    frames: int | None = None,
    padding: str | None = None,
) -> BatchAgent:
    """An SB3 actor-critic or DQN model, or its policy, as an agent.

    The wrappers of the model's own env are applied as in training, or refused. A loaded model has
    no env: name its wrappers with `normalize` and `frames`, which replace all others.

    Args:
        model: Such as a `MaskablePPO` or a `RecurrentPPO`.
        env: Any env or set-up with the options that it was trained with.
        seed: For `sample`.
        sample: Draw each move from the policy, in place of its likeliest.
        view: The one that it was trained on. By default that is the one whose spaces are the
            model's: the view of its own env, of `env`, or else another of the game's.
        normalize: Its `VecNormalize`, or the file that that was saved to, which is unpickled.
        frames: The size of its frame stack. Without `padding` that is a `VecFrameStack`.
        padding: For Gymnasium's `FrameStackObservation`, its `padding_type`: "reset" or "zero".
    """
    require(not isinstance(model, str | Path), 'Give a file to make_agent, as "sb3:FILE".')
    return model_agent(model, setup_of(env), seed, sample, view, normalize, frames, padding)
