"""Stable-Baselines3's models as agents, shown just what they were shown in training."""

import copy
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.dqn.policies import DQNPolicy

from icegames.agents.networks.layers import MoveNetwork, PlainNetwork
from icegames.agents.networks.stored import built_on_cpu
from icegames.agents.players.memory import MemoryAgent
from icegames.agents.players.models.steps import Cast, Frames, Memory, Step, named_steps, parts
from icegames.agents.players.models.wrappers import WAYS_ROUND, steps_of
from icegames.agents.players.network import evaluating
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.scoring import PolicyAgent, fitting_view, masked, pick
from icegames.agents.players.stored import search_here
from icegames.envs import IceGamesError, Positions, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require


class Model:
    """A policy, and the way from a view to its input. It holds no env, so it can be pickled.

    The arguments are those of `agent_from_model`.
    """

    def __init__(
        self,
        model: Any,
        setup: Setup,
        view: str | None = None,
        normalize: Any = None,
        frames: int | None = None,
        padding: str | None = None,
    ) -> None:
        self.policy = getattr(model, "policy", model)
        self.has_policy = hasattr(self.policy, "get_distribution")
        require(
            self.has_policy or isinstance(self.policy, DQNPolicy | QRDQNPolicy),
            f"Expected an SB3 actor-critic or DQN model, such as MaskablePPO; got {brief(model)}.",
        )
        self.steps: list[Step] = []
        space, trained_on = self.policy.observation_space, None
        require(padding is None or frames is not None, "padding needs frames=N as well.")
        if normalize is not None or frames is not None:
            self.steps, space = named_steps(space, normalize, frames, padding)
        elif getattr(model, "env", None) is not None:
            self.steps, space, trained_on = steps_of(model.env)
        self._key, self._mask_key = _keys(space)
        shapes = parts(space)[self._key].shape, getattr(self.policy.action_space, "n", None)

        def fits(seen: Setup) -> bool:
            return shapes == (seen.observer.shape, seen.observer.action_count)

        own_view = (trained_on or setup).view
        first = setup.with_view(own_view) if own_view in setup.game.VIEWS else setup
        self.setup = fitting_view(first, view, fits)
        require(
            fits(self.setup),
            f"That model has observations {shapes[0]} and {shapes[1]} actions, but these options "
            f"give {self.setup.observer.shape} and {self.setup.observer.action_count}. Use the "
            "options that it was trained with. If it stacked N frames, give it frames=N, and "
            "padding=reset too if Gymnasium's wrapper stacked them.",
        )
        self._require_same_codes(trained_on)
        if normalize is None and all(isinstance(step, Frames | Cast) for step in self.steps):
            self._require_plain_inputs(model)
        self.is_recurrent = isinstance(self.policy, RecurrentActorCriticPolicy)
        self.has_memory = self.is_recurrent or any(isinstance(s, Frames) for s in self.steps)

    def __call__(self, observations: Array, masks: Array, memories: Sequence[Memory] = ()) -> Any:
        seen: Any = observations
        if self._key is not None:
            seen = {self._key: observations}
            seen |= {self._mask_key: masks.astype(np.int8)} if self._mask_key else {}
        for step in self.steps:
            seen = step(seen, memories)
        with evaluating(self.policy):
            tensors = obs_as_tensor(seen, self.policy.device)
            if self.is_recurrent:
                return self._recurrent_logits(tensors, memories)
            return scores_of(self.policy, tensors)

    def _recurrent_logits(self, seen: Any, memories: Sequence[Memory]) -> Any:
        like = next(self.policy.parameters())
        blank = like.new_zeros((2, *self.policy.lstm_hidden_state_shape))
        states = torch.cat([memory.get("lstm", blank) for memory in memories], dim=2)
        starts = like.new_zeros(len(memories))  # a new game's state is blank already
        distribution, states = self.policy.get_distribution(seen, states.unbind(), starts)
        for memory, state in zip(memories, torch.split(torch.stack(states), 1, dim=2), strict=True):
            memory["lstm"] = state.clone()
        return distribution.distribution.logits

    def _require_same_codes(self, trained_on: Setup | None) -> None:
        """`MovePolicy` learns an embedding of each square of one board, so it fits no other.

        A saved model does not name its board. There only the bounds of its space can be compared.
        """
        network, view = getattr(self.policy, "network", None), self.setup.observer
        require(
            not (isinstance(network, MoveNetwork) and network.codes)
            or (
                self.policy.observation_space == view.box()
                and np.array_equal((trained_on or self.setup).observer.constants, view.constants)
            ),
            "That model knows the squares of another board or objective. Use the options that it "
            "was trained with.",
        )

    def _require_plain_inputs(self, model: Any) -> None:
        """Refuse a model that was trained under a `VecNormalize` which it no longer has.

        It keeps its last observations in training: as it saw them, and as the game gave them.
        """
        last, original = (getattr(model, n, None) for n in ("_last_obs", "_last_original_obs"))
        if last is None:  # `load` and `set_env` drop them when they are given an env
            # DQN always keeps the originals. An actor-critic does so only under VecNormalize.
            require(
                not self.has_policy or original is None or model.get_vec_normalize_env(),
                "That model was trained under VecNormalize, and its new env has none. Give it "
                "normalize=FILE with the saved statistics. If it had norm_obs=False, load it "
                "without an env or with force_reset=False, so that this can be checked.",
            )
            return
        seen, box = parts(last)[self._key], self.setup.observer.box()
        looks_plain = box.low.min() <= seen.min() and seen.max() <= box.high.max()
        if len(box.shape) == 2:  # its bounds are wide, but each row ends in a flag
            looks_plain &= np.isin(seen[..., -1], (0, 1)).all()
        # The two may be of different steps, and so differ in any case. But every view has
        # entries that are exactly 1, and normalising leaves none.
        if np.any(parts(original).get(self._key) == 1):
            looks_plain &= (seen == 1).any()
        require(
            looks_plain,
            "That model was not trained on observations as the game gives them. If it used "
            f"VecNormalize, give it normalize=FILE with the saved statistics. {WAYS_ROUND}",
        )


def scores_of(policy: Any, seen: Any) -> Any:
    """A policy's logits or, for DQN, its action values."""
    if isinstance(policy, DQNPolicy):
        scores = policy.q_net(seen)
    elif isinstance(policy, QRDQNPolicy):
        scores = policy.quantile_net(seen).mean(dim=1)
    elif (
        isinstance(getattr(policy, "network", None), MoveNetwork | PlainNetwork)
        and type(policy.features_extractor) is FlattenExtractor
        and type(policy).get_distribution is MaskableActorCriticPolicy.get_distribution
    ):
        scores = policy.network(seen)[0]  # much quicker than building a distribution
    else:
        scores = policy.get_distribution(seen).distribution.logits
    return scores


class ModelWithMemory(MemoryAgent):
    """A recurrent model, or one that is shown a stack of frames. All games go in one batch."""

    def __init__(self, model: Model, seed: int | None, sample: bool) -> None:
        super().__init__(model.setup)
        self.model, self.sample, self.name = model, sample, type(model.policy).__name__
        self.memory: Memory = {}
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._draws = np.random.default_rng(seed)

    def new_game(self) -> BatchAgent:
        player = copy.copy(self)
        player.memory = {}
        return player

    def choose_each(self, players: Sequence[Any], positions: Positions) -> Array:
        if not len(positions):
            return np.zeros(0, np.int64)
        seen = positions.observed()
        scores = self.model(seen.observation, seen.mask, [player.memory for player in players])
        return pick(masked(scores, seen.mask), self._draws if self.sample else None)


def model_agent(
    model: Any,
    setup: Setup,
    seed: int | None,
    sample: bool = False,
    view: str | None = None,
    normalize: Any = None,
    frames: int | None = None,
    padding: str | None = None,
) -> BatchAgent:
    """`agent_from_model`. A `Path` is a saved model, which is unpickled."""
    model = load_model(model) if isinstance(model, Path) else model
    ready = Model(model, setup, view, normalize, frames, padding)
    require(isinstance(sample, bool), "sample is true or false.")
    require(ready.has_policy or not sample, "DQN learns values, and has no policy to sample.")
    if ready.has_memory:
        return ModelWithMemory(ready, seed, sample)
    agent = PolicyAgent(ready.setup, ready, seed, sample, label="ModelAgent", name="NetworkAgent")
    agent.weighs_cheaply = True
    agent.scores_rows = isinstance(getattr(ready.policy, "network", None), MoveNetwork)
    return agent


def load_model(file: Path) -> Any:
    """The policy alone: an algorithm's own `load` would reseed the global generators."""
    search_here()
    try:
        loaded: Any = load_from_zip_file(file, device="cpu")
        data, weights, _ = loaded
        assert data is not None, "it holds no model"
        sizes, settings = (data["observation_space"], data["action_space"]), data["policy_kwargs"]
        policy = built_on_cpu(lambda: data["policy_class"](*sizes, lambda _: 0.0, **settings))
        policy.load_state_dict(weights["policy"])
    except Exception as error:  # unpickling may raise anything
        problem = f"{type(error).__name__}: {error}"[:300]
        raise IceGamesError(f"Cannot load {file} as an SB3 model. {problem}") from error
    return SimpleNamespace(**data, policy=policy, get_vec_normalize_env=lambda: None)


def _keys(space: spaces.Space[Any]) -> tuple[str | None, str | None]:
    """The keys of the observation and of the mask, if a model takes a dict."""
    boxes = parts(space)
    masks = [key for key, box in boxes.items() if key and np.dtype(box.dtype).kind in "biu"]
    masks = masks or [key for key in boxes if key and "mask" in key.lower()]
    others = [key for key in boxes if key not in masks]
    require(
        len(others) == 1 and len(masks) <= 1,
        f"That model takes a dict of {brief(list(boxes))}, and not one of an observation and a "
        "mask, as observation_keys gives. Build that dict in a function for policy_agent.",
    )
    return others[0], next(iter(masks), None)
