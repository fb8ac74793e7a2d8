"""Our networks as SB3 policies, and SB3 policies as agents."""

from typing import Any, cast

from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from icegames.agents.networks.layers import build_network
from icegames.agents.networks.spec import NetworkSpec
from icegames.agents.players.network import NetworkAgent
from icegames.agents.players.protocol import BatchAgent, setup_of
from icegames.envs import Setup
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require, validated


class _Halves(nn.Module):
    """Stands where SB3 expects its two towers; the network's outputs need no further layers."""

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
        network = build_network(spec, space, int(self.action_space.n))
        self.mlp_extractor = _Halves(network, space.shape)  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._layers


class PolicyNetwork(nn.Module):
    """Any actor-critic policy of SB3 with the interface of our networks."""

    def __init__(self, model: Any, setup: Setup) -> None:
        super().__init__()
        policy = getattr(model, "policy", model)
        require(
            hasattr(policy, "get_distribution"),
            f"Expected an SB3 actor-critic model, such as MaskablePPO; got {brief(model)}.",
        )
        shapes, view = _shapes(policy), setup.observer
        require(
            shapes == (view.shape, view.action_count),
            f"That model has observations {shapes[0]} and {shapes[1]} actions, but these options "
            f"give {view.shape} and {view.action_count}. Use the options that it was trained with.",
        )
        self.policy = policy

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        policy, observations = self.policy, observations.to(self.policy.device)
        if isinstance(policy, MovePolicy):  # one pass gives both
            logits, values = policy.network(observations)
            return logits, values
        logits = policy.get_distribution(observations).distribution.logits
        return logits, policy.predict_values(observations)


def agent_from_model(
    model: Any, env: Any, seed: int | None = 0, sample: bool = False, view: str | None = None
) -> BatchAgent:
    """An SB3 actor-critic model, or its policy, as an agent.

    Args:
        model: Such as a `MaskablePPO`.
        env: Any env or set-up with the options that it was trained with.
        seed: For `sample`.
        sample: Draw each move from the policy, in place of its likeliest.
        view: The one that it was trained on. By default that is the one whose spaces are the
            model's: the view of `env`, or else another of the game's.
    """
    setup = setup_of(env).with_view(view)
    if view is None:
        views = (setup.with_view(name) for name in (setup.view, *setup.game.VIEWS))
        fitting = (
            s for s in views if (s.observer.shape, s.observer.action_count) == _shapes(model)
        )
        setup = next(fitting, setup)
    return NetworkAgent(setup, PolicyNetwork(model, setup), seed, sample)


def _shapes(model: Any) -> tuple[object, object]:
    observations, actions = (getattr(model, f"{n}_space", None) for n in ("observation", "action"))
    return getattr(observations, "shape", None), getattr(actions, "n", None)
