"""One seat of many games, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from icegames.agents.gym.observations import Observations
from icegames.agents.gym.seeded import Seeded
from icegames.agents.seats import Opponents, Seats, SeatStep
from icegames.envs import IceGamesError, make_setup
from icegames.envs.adapters.games import position_option
from icegames.envs.adapters.screen import FRAMES_A_SECOND, Screen
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import one_of, positive
from icegames.envs.core.dice import checked_seed

_EVERY_GAME = slice(None)
_NO_LIMIT = 2**62
_MODES = {mode.value: mode for mode in AutoresetMode}


class OneSeatVectorEnv(Seeded, VectorEnv):  # type: ignore[type-arg,unused-ignore]
    """All games move in compiled calls. A masked action raises, and then no game moves.

    Args:
        game: Its versioned name.
        num_envs: How many games.
        opponent: An agent, a list of them, or a dict of agents and weights.
        seat: The learner's, or "random".
        observation_keys: Two names, to get a dict of the observation and the mask.
        autoreset_mode: "NextStep", "SameStep" or "Disabled".
        max_episode_steps: Truncates an episode after that many of the learner's moves.
        **options: The game's options, `view`, `shaping` and `gamma`.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        opponent: Opponents = "walker",
        seat: int | str = "random",
        *,
        observation_keys: Sequence[str] | None = None,
        render_mode: str | None = None,
        on_illegal: str = "raise",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        one_of("on_illegal for a vector environment", on_illegal, ("raise",))
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self._mode = _MODES[one_of("autoreset_mode", mode, tuple(_MODES))]
        self._limit = _NO_LIMIT
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to say "none"
            self._limit = positive("max_episode_steps", max_episode_steps, _NO_LIMIT)
        modes = ("ansi", "rgb_array")
        self.render_mode = render_mode and one_of("render_mode", render_mode, modes)
        self.metadata = {
            "autoreset_mode": self._mode,
            "render_modes": list(modes),
            "render_fps": FRAMES_A_SECOND,
        }
        setup = make_setup(game, **options)
        self._is_shaped = bool(setup.shaping)  # infos keep their keys as shaping fades
        self._seats = Seats(setup, num_envs, opponent, seat)
        self._observations = Observations(self._seats, observation_keys)
        self.num_envs = len(self._seats)
        self.single_observation_space = self._observations.space
        self.single_action_space = setup.observer.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_parts = dict(setup.observer.parts)
        self._ended = np.zeros(self.num_envs, bool)  # and not yet restarted
        self._lengths = np.zeros(self.num_envs, np.int64)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Restart every game, or some.

        Args:
            seed: One for all games, or a list with a seed or None for each.
            options: `reset_mask`, bool `[games]`, picks the games. `position` is where they start.
        """
        options = {} if options is None else options
        if not isinstance(options, Mapping) or options.keys() - {"reset_mask", "position"}:
            raise IceGamesError(
                f"The reset options are 'reset_mask' and 'position'; got {brief(options)}."
            )
        chosen = self._chosen(options.get("reset_mask"))
        start = position_option(self.setup, {k: v for k, v in options.items() if k == "position"})
        is_list = isinstance(seed, list | tuple) or np.ndim(seed) == 1  # type: ignore[arg-type]
        if is_list or "reset_mask" in options:
            rows, seeds = np.flatnonzero(chosen), self._seeds(seed, is_list)
            self._seats.reset_each(rows, [seeds[row] for row in rows], [start] * len(rows))
            super().reset(seed=seeds[rows[0]] if len(rows) else None)
        else:
            self._seats.reset(checked_seed(seed), start)
            super().reset(seed=checked_seed(seed))
        self._ended[chosen], self._lengths[chosen] = False, 0
        observation, infos = self._look(np.zeros(self.num_envs, np.int64), np.zeros(self.num_envs))
        return observation, infos | {key: chosen.copy() for key in infos if key.startswith("_")}

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        if self._mode is AutoresetMode.DISABLED and self._ended.any():
            raise IceGamesError(
                f"Game {self._ended.argmax()} has ended, and autoreset is disabled. "
                "Call reset(options={'reset_mask': terminated | truncated})."
            )
        step = self._play(self.positions().whole_numbers(actions))
        self._lengths = np.where(self._ended, 0, self._lengths + 1)
        step.truncated[self._lengths >= self._limit] = True  # even if terminated, as `TimeLimit`
        ended = step.terminated | step.truncated
        final: dict[str, Any] = {}
        if self._mode is not AutoresetMode.SAME_STEP:
            self._seats.restart(np.flatnonzero(self._ended))
            self._ended = ended
        elif ended.any():
            final = self._final(step, ended)
            self._seats.restart(np.flatnonzero(ended))
            self._lengths[ended] = 0
        observation, infos = self._look(
            np.where(ended, 0, step.ranks) if final else step.ranks, step.true_rewards
        )
        return observation, step.rewards, step.terminated, step.truncated, infos | final

    def action_masks(self) -> Array:
        """bool `[games, actions]`."""
        return self._observations.masks()

    def render(self) -> Any:
        screen, games = Screen(self.render_mode), self.positions()
        return tuple(screen.draw(games.table(i).scene, self.metadata) for i in range(len(games)))

    def _chosen(self, mask: Any) -> Array:
        chosen = np.ones(self.num_envs, bool) if mask is None else np.array(mask)
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise IceGamesError(
                f"reset_mask is {self.num_envs} Booleans, one for each game; got {brief(mask)}."
            )
        return chosen

    def _seeds(self, seed: Any, is_list: bool) -> list[int | None]:
        if not is_list:
            first = checked_seed(seed)
            return [None if first is None else first + row for row in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise IceGamesError(
                f"Give one seed, or one for each of the {self.num_envs} games; got {brief(seed)}."
            )
        return [checked_seed(each) for each in seed]

    def _play(self, actions: Array) -> SeatStep:
        """Games that ended in the last step ignore their action, and report nothing."""
        rows = np.flatnonzero(~self._ended)
        step = self._seats.step(actions[rows], rows)
        whole = SeatStep._make(np.zeros(self.num_envs, part.dtype) for part in step)
        for column, part in zip(whole, step, strict=True):
            column[rows] = part
        return whole

    def _look(self, ranks: Array, true_rewards: Array) -> tuple[Any, dict[str, Any]]:
        observation, mask = self._observations.look(_EVERY_GAME)
        infos = {"action_mask": mask, "seat": self._seats.seats.copy(), "rank": ranks}
        infos |= {"true_reward": true_rewards} if self._is_shaped else {}
        return observation, infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def _final(self, step: SeatStep, ended: Array) -> dict[str, Any]:
        observation, infos = self._look(step.ranks, step.true_rewards)
        last = np.full(self.num_envs, None, object)
        for row, seen in enumerate(iterate(self.observation_space, observation)):
            last[row] = seen if ended[row] else None
        infos |= {key: ended.copy() for key in infos if key.startswith("_")}
        marks = {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        return {"final_obs": last, "final_info": infos, **marks}
