"""The PettingZoo AEC environment, for any game."""

import functools
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.screen import FRAMES_A_SECOND, RENDER_MODES, Screen
from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief, unknown
from icegames.envs.common.validation import one_of, require, whole_number
from icegames.envs.core.dice import Seeding, new_dice
from icegames.envs.core.game import FORFEIT_REWARD, FORFEITED, TERMINATED, TRUNCATED, Position
from icegames.envs.core.loops import ILLEGAL
from icegames.envs.core.setup import Setup
from icegames.envs.core.steps import LOOK, RESTART
from icegames.envs.jit.compile import without_dispatch
from icegames.envs.render.scene import Scene

Observation = dict[str, Array]

_NOT_RESET = "Call reset() before using the environment."


def position_option(setup: Setup, options: Mapping[str, Any] | None) -> Table | None:
    """The position among `reset`'s options, checked; None if there is none."""
    if options is None:
        return None
    require(isinstance(options, Mapping), f"reset's options are a dict; got {brief(options)}.")
    for name in options.keys() - {"position"}:
        message = f"reset() ignores the unknown option {brief(name)}; it knows only 'position'."
        warnings.warn(message, stacklevel=3)
    if "position" not in options:
        return None
    table = Table(setup)
    table.load(options["position"])
    return table


def warn_of_forfeit(table: Table, action: int, on_illegal: str) -> None:
    """Say which rule a masked action breaks: by raising, if `on_illegal` asks for that."""
    problem = str(table.problem_with(action))
    if on_illegal == "raise":
        raise IllegalActionError(problem)
    warnings.warn(f"{problem} They forfeit the game.", stacklevel=4)


class GameEnv(AECEnv):  # type: ignore[misc]
    """One game, played turn by turn. Order checks are built in, so it needs no wrappers."""

    def __init__(
        self, setup: Setup, render_mode: str | None = None, on_illegal: str = "forfeit"
    ) -> None:
        self.setup = setup
        self.on_illegal = one_of("on_illegal", on_illegal, ("forfeit", "raise"))
        self._screen = Screen(render_mode)
        self.render_mode = render_mode
        self.metadata = {
            "name": setup.id.replace("-", "_"),
            "render_modes": list(RENDER_MODES),
            "render_fps": FRAMES_A_SECOND,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        self.observation_spaces = {a: setup.observation_space() for a in self.possible_agents}
        self.action_spaces = {a: setup.action_space() for a in self.possible_agents}
        self.state_space = setup.vector_space()
        self.observation_parts = dict(setup.observation_parts)
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]

        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._action_count = setup.action_count
        self._seeding = Seeding()
        self._states, self._dice = setup.new_states(1), new_dice(0, 1)
        # Each step redraws these for the next player, writing only what changed.
        self._observation = np.zeros(setup.observation_size, np.float32)
        self._mask = np.zeros(setup.action_count, np.int8)
        self._shown = np.zeros(1, setup.game.SHOWN)
        self._payoffs, self._standings = np.zeros(setup.players), np.zeros(setup.players, np.int64)
        self._ranks = dict.fromkeys(self.possible_agents, 0)
        self._infos: dict[str, dict[str, int]] | None = None
        self._started = self._playing = self._rewarded = self._stepped = False
        self._take_turn: Callable[[int], int] = self._link

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[self._known(agent)]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game, or play on from `options["position"]`."""
        table = position_option(self.setup, options)
        self._screen.open()
        self._seeding.reseed(self._dice, seed)
        self._begin(table)
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self._playing:
            self._step_after_the_end(action)
            return
        number = action if type(action) is int else whole_number(action)
        if number is None or not 0 <= number < self._action_count:
            raise IllegalActionError(str(self.table().problem_with(action)))
        player = self._take_turn(number)
        if player == ILLEGAL:
            self._forfeit(number)
        elif player < 0 or self._rewarded:
            self._settle_up()
        else:
            self._cumulative_rewards[self.agent_selection] = 0.0
            self.agent_selection = self.possible_agents[player]
        self._infos, self._stepped = None, True
        if self.render_mode == "human":
            self.render()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, int]]:
        agent = self.agent_selection
        if self._playing and observe and self._infos is None:
            seen = {"observation": self._observation.copy(), "action_mask": self._mask.copy()}
            return seen, self._cumulative_rewards[agent], False, False, {"rank": self._ranks[agent]}
        require(self.agents, "The game is over. Call reset()." if self._started else _NOT_RESET)
        return super().last(observe)  # type: ignore[no-any-return]

    def observe(self, agent: str) -> Observation:
        if self._playing and agent == self.agent_selection:
            return {"observation": self._observation.copy(), "action_mask": self._mask.copy()}
        view, seat = self.positions(), self._seats[self._known(agent)]
        return {"observation": view.observation(seat)[0], "action_mask": view.action_mask(seat)[0]}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        require(self._started, _NOT_RESET)
        return self._turns(max_iter)

    @property
    def infos(self) -> dict[str, dict[str, int]]:
        if self._infos is None:  # built on demand, since most loops never look
            self._infos = {agent: {"rank": self._ranks[agent]} for agent in self.agents}
        return self._infos

    @infos.setter
    def infos(self, infos: dict[str, dict[str, int]]) -> None:
        self._infos = infos

    def state(self) -> Array:
        """The observation from seat 0."""
        return self.observe(self.possible_agents[0])["observation"]

    def position(self) -> Position:
        """Everything on the table, as a JSON-ready dict that `reset` takes."""
        return self.table().position()

    def table(self) -> Table:
        """A copy of the game without its dice, to plan on."""
        return self.positions().table(0)

    def positions(self) -> Positions:
        """The game as agents take it."""
        require(self._started, _NOT_RESET)
        return Positions(self.setup, self._states)

    def show_table(self, table: Table) -> None:
        """Like `reset` with a position, and much quicker. The environment keeps its own dice."""
        same = table.setup is self.setup or table.setup.options == self.setup.options
        require(same, "That table has another game or other options.")
        self._seeding.reseed(self._dice, None)
        self._begin(table)

    def scene(self) -> Scene:
        return self.table().scene()

    def svg(self) -> str:
        from icegames.envs.render.svg import to_svg

        return to_svg(self.scene())

    def _repr_svg_(self) -> str | None:
        return self.svg() if self._started else None

    def render(self) -> str | Array | None:
        return self._screen.draw(self.scene, self.metadata)

    def close(self) -> None:
        self._screen.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_take_turn"}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        for name, value in saved.items():
            setattr(self, name, value)
        self._take_turn = self._link

    def _link(self, order: int) -> int:
        """Bind the compiled step to our arrays on first use, then call it."""
        arrays = (
            *(self.setup.rules, self._states, self._dice, self._shown, self._observation),
            *(self._mask, self.setup.new_action_list(), self._payoffs, self._standings),
        )
        kernel = without_dispatch(self.setup.loops.take_turn, *arrays, order)
        self._take_turn = functools.partial(kernel, *arrays)
        return self._take_turn(order)

    def _turns(self, limit: int) -> Iterator[str]:
        while self.agents and limit > 0:
            limit -= 1
            self._stepped = False
            yield self.agent_selection
            if not self._stepped:
                raise IceGamesError("Call step() or reset() once in each turn of agent_iter().")

    def _known(self, agent: str) -> str:
        if not isinstance(agent, str) or agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        return agent

    def _begin(self, table: Table | None) -> None:
        if table is not None:
            self._states.view(np.uint8)[:] = table.states.view(np.uint8)
        self._take_turn(RESTART if table is None else LOOK)
        self.agents = list(self.possible_agents)
        self._started, self._stepped, self._infos = True, True, None
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._take_stock()
        self._pay([0.0] * len(self.agents))

    def _settle_up(self) -> None:
        """The slow half of a step, for the few that pay a reward or end the game."""
        self._cumulative_rewards[self.agent_selection] = 0.0
        before = self._payoffs.copy()
        self._take_stock()
        self._pay((self._payoffs - before).tolist())

    def _take_stock(self) -> None:
        scores, ending = self.positions().scores(), int(self._states["ending"][0])
        self._payoffs[:], self._standings[:] = scores.payoffs[0], scores.standings[0]
        self._ranks = dict(zip(self.agents, scores.ranks[0].tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, ending in (TERMINATED, FORFEITED))
        self.truncations = dict.fromkeys(self.agents, ending == TRUNCATED)
        self._playing = not ending
        self.agent_selection = self.agents[self._states["player"][0] if self._playing else 0]

    def _pay(self, rewards: list[float]) -> None:
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._rewarded = any(rewards)
        self._accumulate_rewards()

    def _forfeit(self, action: int) -> None:
        warn_of_forfeit(self.table(), action, self.on_illegal)
        offender = self.agent_selection
        self._states["ending"] = FORFEITED
        self._cumulative_rewards[offender] = 0.0
        self._take_stock()
        self._pay([FORFEIT_REWARD if agent == offender else 0.0 for agent in self.agents])

    def _step_after_the_end(self, action: Any) -> None:
        require(self._started, _NOT_RESET)
        if not self.agents:
            warnings.warn("step() was called after the game. Call reset().", stacklevel=3)
            return
        if action is not None:
            raise IllegalActionError("The game is over, so each player's last action is None.")
        self.agents = self.agents[1:]
        for name in ("terminations", "truncations", "_cumulative_rewards"):
            setattr(self, name, {agent: getattr(self, name)[agent] for agent in self.agents})
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._infos, self._stepped = None, True
        if self.agents:
            self.agent_selection = self.agents[0]
