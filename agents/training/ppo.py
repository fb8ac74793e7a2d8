"""MaskablePPO on the self-play environment, one update at a time."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from stable_baselines3.common.vec_env import VecEnv

from icegames.agents.networks.stored import Architecture, OwnPolicy, read_weights, shapes
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.sb3 import MovePolicy, SelfPlayVecEnv, agent_from_model
from icegames.agents.sb3.self_play import LATEST, PAST
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row
from icegames.agents.training.learner import StopTraining
from icegames.agents.training.opponents import opponent_spec
from icegames.envs import IceGamesError
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

_MAX_BUFFER_BYTES = 4 * 2**30
_LOSSES = ("value_loss", "approx_kl", "clip_fraction", "explained_variance")


class PPOLearner:
    """A `Learner`. Making one seeds the global random generators, as SB3 does."""

    def __init__(
        self,
        config: Config,
        policy: type | None = None,
        callback: Any = None,
        folder: Path | None = None,
    ) -> None:
        self._learning, self.callback = config.learning, _WholeRun(callback)
        self._log_folder = folder if self.callback.callbacks else None
        opponents = [
            (name if name in (LATEST, PAST) else opponent_spec(name), share)
            for name, share in config.self_play.opponents.items()
        ]
        self.env = SelfPlayVecEnv(
            config.setup(),
            config.learning.games,
            opponents,
            pool_size=config.self_play.pool_size,
            remember_every=config.self_play.remember_every,
            view=config.network.view,
            gamma=config.learning.gamma,
        )
        self.model = build_model(config, self.env, policy)
        self.env.follow(self.model)
        # Torch's and NumPy's global generators before step 0 is measured: see `agent`.
        self._generators: tuple[torch.Tensor, Any] | None = None
        self._restored_games: dict[str, Any] | None = None  # the env loads them at the next update
        self.architecture: Architecture = config.network
        self._network: torch.nn.Module = self.model.policy
        if config.policy:
            self.architecture = OwnPolicy(
                **config.network.model_dump(),
                policy=config.policy,
                arguments=cast(Any, self.model.policy_kwargs),
            )
        else:
            self._network = cast(MovePolicy, self.model.policy).network

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def update(self, done: float) -> Row:
        """Play one rollout and learn from it."""
        learning, model, env = self._learning, self.model, self.env
        self._restored_games = None
        if self._generators and not self.steps:
            torch.set_rng_state(self._generators[0])
            np.random.set_state(self._generators[1])
        rate = _between(learning.learning_rate, done)
        model.lr_schedule = lambda _: rate
        model.ent_coef = _between(learning.entropy, done)
        if env.setup.has_potential:
            env.shaping = learning.shaping * max(1 - done / learning.shaping_until, 0)
        steps = model.n_steps * env.num_envs
        if self._log_folder and not model.logger.output_formats:  # the folder exists only now
            folder = str(self._log_folder)
            model.set_logger(Logger(folder, [TensorBoardOutputFormat(folder)]))
        log_interval: Any = 1 if self._log_folder else None
        model.learn(steps, self.callback, log_interval, reset_num_timesteps=False)
        env.seed_opponents()  # after every update, so that a resumed run draws the same seeds
        if not self.callback.goes_on:
            raise StopTraining
        logged = model.logger.name_to_value
        losses = {name: logged[f"train/{name}"] for name in _LOSSES}
        measures = {"learning_rate": rate, "entropy": -logged["train/entropy_loss"], **losses}
        require(
            math.isfinite(losses["value_loss"]),
            "Training diverged. The last checkpoint is whole. Lower learning.learning_rate.",
        )
        return {name: float(value) for name, value in measures.items() if math.isfinite(value)}

    def close_log(self) -> None:
        self.model.logger.dump(self.steps)
        self.model.logger.close()

    def agent(self) -> BatchAgent:
        if not self.steps:  # the opponent at step 0 may draw random numbers, so `update` rewinds
            self._generators = torch.get_rng_state(), np.random.get_state()
        self.model.policy.set_training_mode(False)
        return agent_from_model(self.model, self.env.setup)

    def weights(self) -> dict[str, Array]:
        return _arrays(self._network.state_dict())

    def start_from(self, run: Path) -> None:
        weights = read_weights(run, self.weights(), self.env.setup)
        self._network.load_state_dict(_tensors(weights))
        self.env.follow(self.model)  # so that the pool starts from these weights too

    def state(self) -> tuple[dict[str, Array], dict[str, Any]]:
        policy, device = self.model.policy, self.model.device
        tensors = _arrays(policy.state_dict(), "policy/")
        for index, moments in policy.optimizer.state_dict()["state"].items():
            tensors |= _arrays(moments, f"optimizer/{index}/")
        for index, weights in enumerate(self.env.pool):
            tensors |= _arrays(weights, f"pool/{index}/")
        # SB3 samples moves from torch's global generator and shuffles with NumPy's.
        shuffler: Any = np.random.get_state()
        tensors |= {"random/torch": torch.get_rng_state().numpy(), "random/numpy": shuffler[1]}
        if device.type != "cpu":
            generator = torch.get_device_module(device).get_rng_state(device)
            tensors[f"random/{device.type}"] = generator.numpy()
        notes = {"numpy_position": int(shuffler[2]), "pool": len(self.env.pool)}
        return tensors, notes | {"games": self._restored_games or self.env.snapshot()}

    def restore(self, tensors: Mapping[str, Array], notes: Mapping[str, Any]) -> bool:
        policy, device, saved = self.model.policy, self.model.device, _tensors(tensors, "policy/")
        if shapes(saved) != shapes(policy.state_dict()):
            return False
        if self.env.num_envs != len(notes["games"]["returns"]):
            return False
        policy.load_state_dict(saved)
        optimizer = policy.optimizer.state_dict()
        indices = (i for group in optimizer["param_groups"] for i in group["params"])
        optimizer["state"] = {i: m for i in indices if (m := _tensors(tensors, f"optimizer/{i}/"))}
        policy.optimizer.load_state_dict(optimizer)
        self.model.num_timesteps = notes["steps"]
        self.env.pool = [_tensors(tensors, f"pool/{i}/", device) for i in range(notes["pool"])]
        self.env.restore(notes["games"])
        self._restored_games = notes["games"]
        torch.set_rng_state(torch.tensor(tensors["random/torch"]))
        np.random.set_state(("MT19937", tensors["random/numpy"], notes["numpy_position"], 0, 0.0))
        if device.type != "cpu" and (name := f"random/{device.type}") in tensors:
            torch.get_device_module(device).set_rng_state(torch.tensor(tensors[name]), device)
        return True


class _WholeRun(CallbackList):
    """Starts and ends the callbacks once. SB3 would at each `learn`, which is each update."""

    def __init__(self, callback: Any) -> None:
        given = [] if callback is None else callback if isinstance(callback, list) else [callback]
        require(
            all(isinstance(each, BaseCallback) for each in given),
            f"callback is a function, an SB3 callback or a list of SB3's; got {brief(callback)}.",
        )
        super().__init__(given)
        self.goes_on, self._has_started = True, False

    def end(self) -> None:
        if self._has_started:
            super()._on_training_end()

    def _init_callback(self) -> None:
        if not self._has_started:
            super()._init_callback()

    def _on_training_start(self) -> None:
        if not self._has_started:
            super()._on_training_start()
        self._has_started = True

    def _on_step(self) -> bool:
        self.goes_on = super()._on_step()
        return self.goes_on

    def _on_training_end(self) -> None:
        pass


def build_model(config: Config, env: VecEnv, policy: type | None = None) -> MaskablePPO:
    learning = config.learning
    rollout = max(2, min(learning.rollout, math.ceil((config.steps or 2**40) / env.num_envs)))
    samples = rollout * env.num_envs
    size = 4 * samples * math.prod(env.observation_space.shape or ())
    require(
        size <= _MAX_BUFFER_BYTES,
        f"A rollout would take {size / 2**30:.0f} GB. Lower learning.games or learning.rollout.",
    )
    # Equal minibatches: a last one of a single sample has no spread to normalise by.
    minibatch = next(
        samples // parts
        for parts in range(max(samples // learning.minibatch, 1), 0, -1)
        if samples % parts == 0
    )
    width, depth = config.network.width, config.network.depth
    arguments: dict[str, Any] = {"width": width, "depth": depth}
    if policy is None:
        policy, arguments["optimizer_kwargs"] = MovePolicy, {"eps": 1e-6, "fused": True}
    elif not issubclass(policy, MovePolicy):
        # SB3's default is not passed, so that the class may choose its own layers.
        arguments = {} if (width, depth) == (64, 2) else {"net_arch": [width] * depth}
    require(
        issubclass(policy, MaskableActorCriticPolicy),
        f"policy is a subclass of sb3-contrib's MaskableActorCriticPolicy; got {brief(policy)}.",
    )
    model = MaskablePPO(
        policy,
        env,
        n_steps=rollout,
        batch_size=minibatch,
        n_epochs=learning.epochs,
        gamma=learning.gamma,
        gae_lambda=learning.gae_lambda,
        clip_range=learning.clip_range,
        vf_coef=learning.value_weight,
        policy_kwargs=arguments,
        seed=config.seed,
        device=_device(config.device),
    )
    model.set_logger(Logger(None, []))
    return model


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _arrays(tensors: Mapping[str, torch.Tensor], prefix: str = "") -> dict[str, Array]:
    return {f"{prefix}{name}": value.detach().cpu().numpy() for name, value in tensors.items()}


def _tensors(
    arrays: Mapping[str, Array], prefix: str = "", device: torch.device | str = "cpu"
) -> dict[str, torch.Tensor]:
    names = (name for name in arrays if name.startswith(prefix))
    return {name.removeprefix(prefix): torch.tensor(arrays[name], device=device) for name in names}


def _between(ends: list[float], done: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * done


def _device(name: str) -> torch.device:
    """SB3 falls back to the CPU without a word, so check first."""
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:100]
        raise IceGamesError(f"Cannot train on {brief(name)}: {cause}. Try --device cpu.") from None
    return torch.device(name)
