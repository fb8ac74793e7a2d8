"""An SB3 `VecEnv` whose opponents are the learner itself, its earlier versions and other agents."""

from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor
from torch.func import functional_call

from icegames.agents.players.network import network_agent
from icegames.agents.sb3.one_seat import OneSeatVecEnv
from icegames.agents.sb3.policy import PolicyNetwork
from icegames.agents.seats import Opponents, opponent_shares
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.validation import positive

LATEST, PAST = "latest", "past"
_STEPS_A_VERSION = 64  # one earlier version plays at a time, so that its moves go in one batch


class SelfPlayVecEnv(OneSeatVecEnv):
    """Call `follow(model)` before learning.

    Args:
        env, games, **settings: As for `OneSeatVecEnv`.
        opponent: Among them, "latest" is the model as it is now, and "past" is from the pool.
        pool_size: How many of the model's earlier versions the pool keeps.
        remember_every: The learner's steps between those versions.
    """

    def __init__(
        self,
        env: Any,
        games: int = 256,
        opponent: Opponents = (LATEST, PAST),
        *,
        pool_size: int = 10,
        remember_every: int = 100_000,
        **settings: Any,
    ) -> None:
        self.pool_size = positive("pool_size", pool_size, 1000)
        self.remember_every = positive("remember_every", remember_every, 2**62)
        self.pool: list[Mapping[str, Tensor]] = []  # weights, oldest first
        self._network: PolicyNetwork | None = None
        self._steps = 0
        super().__init__(env, games, opponent, **settings)

    def follow(self, model: Any) -> None:
        """Play against this model (or policy) as it learns."""
        self._network = PolicyNetwork(model, self.setup)
        self.pool = []
        self._remember()

    def step_wait(self) -> VecEnvStepReturn:
        result = super().step_wait()
        self._steps += 1
        if self._steps * self.num_envs % self.remember_every < self.num_envs:
            self._remember()
        return result

    def snapshot(self) -> dict[str, Any]:
        """The games in progress, JSON-ready. The weights in `pool` are not included."""
        return super().snapshot() | {"steps": self._steps}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._steps = int(snapshot["steps"])

    def _opponents(self, opponent: Opponents, setup: Setup) -> Opponents:
        selves = {LATEST: self._play_latest, PAST: self._play_past}
        agents = {name: network_agent(setup, play, 0, True) for name, play in selves.items()}
        return [
            (agents.get(spec, spec) if isinstance(spec, str) else spec, share)
            for spec, share in opponent_shares(opponent)
        ]

    def _followed(self) -> PolicyNetwork:
        if self._network is None:
            raise IceGamesError("Self-play needs a model to play. Call env.follow(model) first.")
        return self._network

    def _remember(self) -> None:
        weights = {name: value.clone() for name, value in self._followed().state_dict().items()}
        self.pool = [*self.pool, weights][-self.pool_size :]

    def _play_latest(self, observations: Tensor) -> Tensor:
        return self._followed().forward(observations)

    def _play_past(self, observations: Tensor) -> Tensor:
        network, turn = self._followed(), self._steps // _STEPS_A_VERSION
        # SB3 gives its features extractor three names. Swapping its weights under more than one
        # would leave the old ones in the model, which would then stop learning them.
        modules, version = dict(network.named_modules()), self.pool[turn % len(self.pool)]
        weights = {name: w for name, w in version.items() if name.rpartition(".")[0] in modules}
        logits: Tensor = functional_call(network, weights, observations, tie_weights=False)
        return logits
