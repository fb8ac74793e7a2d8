"""MaskablePPO on the self-play environment, one update at a time."""

import contextlib
import math
from collections.abc import Iterator

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from icegames.agents.sb3 import MovePolicy, SelfPlayVecEnv
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row
from icegames.envs import IceGamesError
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require

_MAX_BUFFER_BYTES = 4 * 2**30
_LOSSES = ("value_loss", "approx_kl", "clip_fraction", "explained_variance")


def build_env(config: Config) -> SelfPlayVecEnv:
    return SelfPlayVecEnv(
        config.setup(),
        config.learning.games,
        config.self_play.opponents,
        pool_size=config.self_play.pool_size,
        remember_every=config.self_play.remember_every,
        view=config.network.view,
        gamma=config.learning.gamma,
    )


def build_model(config: Config, env: VecEnv) -> MaskablePPO:
    learning = config.learning
    rollout = max(2, min(learning.rollout, math.ceil(config.steps / env.num_envs)))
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
    model = MaskablePPO(
        MovePolicy,
        env,
        n_steps=rollout,
        batch_size=minibatch,
        n_epochs=learning.epochs,
        gamma=learning.gamma,
        gae_lambda=learning.gae_lambda,
        clip_range=learning.clip_range,
        vf_coef=learning.value_weight,
        policy_kwargs={
            "width": config.network.width,
            "depth": config.network.depth,
            "optimizer_kwargs": {"eps": 1e-6, "fused": True},
        },
        seed=config.seed,
        device=_device(config.device),
    )
    model.set_logger(Logger(None, []))
    return model


def update(config: Config, model: MaskablePPO, env: SelfPlayVecEnv) -> Row:
    """Play one rollout and learn from it, with each schedule at this point of the run."""
    learning, done = config.learning, model.num_timesteps / config.steps
    rate = _between(learning.learning_rate, done)
    model.lr_schedule = lambda _: rate
    model.ent_coef = _between(learning.entropy, done)
    env.shaping = learning.shaping * max(1 - done / learning.shaping_until, 0)
    model.learn(model.n_steps * env.num_envs, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
    env.seed_opponents()  # always, so that it makes no difference where a run is saved
    logged = model.logger.name_to_value
    losses = {name: logged[f"train/{name}"] for name in _LOSSES}
    measures = {"learning_rate": rate, "entropy": -logged["train/entropy_loss"], **losses}
    require(
        math.isfinite(losses["value_loss"]),
        "Training diverged. The last checkpoint is whole. Lower learning.learning_rate.",
    )
    return {name: float(value) for name, value in measures.items() if math.isfinite(value)}


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
