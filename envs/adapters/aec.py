"""The PettingZoo AEC environment, for any game."""

import functools
import itertools
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from icegames.envs.adapters.games import forfeit_for, position_option
from icegames.envs.adapters.positions import Positions
from icegames.envs.adapters.screen import FRAMES_A_SECOND, RENDER_MODES, Screen
from icegames.envs.adapters.shaping import Shaped, Shaper
from icegames.envs.adapters.table import Table
from icegames.envs.common.arrays import Array, snapshot, writable
from icegames.envs.common.errors import IceGamesError, IllegalActionError, unknown
from icegames.envs.common.locks import Lock
from icegames.envs.common.validation import one_of, require, whole_number
from icegames.envs.core.dice import Seeding, new_dice
from icegames.envs.core.game import FORFEITED, TERMINATED, TRUNCATED, Position
from icegames.envs.core.reading import reader_for, scorer_of
from icegames.envs.core.setup import Setup
from icegames.envs.core.steps import RESTART, STAY
from icegames.envs.core.view_loops import ILLEGAL
from icegames.envs.jit.compile import without_dispatch
from icegames.envs.render.scene import Scene

Observation = dict[str, Array]

_NOT_RESET = "Call reset() before using the environment."
_LINKS = ("_take_turn", "_score")  # compiled code, which a copy binds anew
_INT64 = np.int64  # what spaces sample
_WORKSPACE_ROWS = 256  # plenty for one game


class GameEnv(Shaped, AECEnv):  # type: ignore[misc]
    """One game, played turn by turn, from a game's `env`. It needs no wrappers to check the order.

    An observation is `{"observation": float32, "action_mask": int8 [actions]}`, seen from the
    observer's seat. Rewards may arrive on another player's turn. All players end together.

    Attributes:
        setup: The game, its options and its view.
        observation_parts: Each part's slice and shape.
        true_rewards: Like `rewards`, without shaping.
    """

    # What each step reads. Python finds attributes slowly in an object that has over 30.
    __slots__ = (
        *("_action_count", "_cumulative_rewards", "_infos", "_is_plain", "_mask", "_observation"),
        *("_playing", "_ranks", "_rewarded", "_settles_always", "_stepped", *_LINKS),
    )

    def __init__(
        self, setup: Setup, render_mode: str | None = None, on_illegal: str = "forfeit"
    ) -> None:
        # The short cuts in `step` and `last` are off if shaping was ever on, or for a subclass.
        self._settles_always = type(self).step is not GameEnv.step
        self._is_plain = type(self).observe is GameEnv.observe and not self._settles_always
        self.setup, view = setup, setup.observer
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
        self.observation_spaces = {a: view.observation_space() for a in self.possible_agents}
        self.action_spaces = {a: view.action_space() for a in self.possible_agents}
        self.state_space = view.box()
        self.observation_parts = dict(view.parts)
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]

        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._action_count = view.action_count
        self._seeding = Seeding()
        self._states, self._dice = setup.new_states(1), new_dice(0, 1)
        self._lock = Lock()  # for resets; `Positions.steady_states` says why steps need none
        # Each step redraws these for the next player, writing only what changed.
        self._observation = np.zeros(view.shape, np.float32)
        self._mask = np.zeros(view.action_count, np.int8)
        self._shown = view.blank.copy()
        self._offered = np.zeros(view.own_actions, np.int64)
        self._scores = np.zeros((2, setup.players))  # payoffs and standings
        self._shaper: Shaper | None = None  # while shaping is on
        self._reports_true_reward = bool(setup.shaping)  # infos keep their keys as it fades
        self._true_totals = dict.fromkeys(self.possible_agents, 0.0)  # since each last acted
        self._ranks = dict.fromkeys(self.possible_agents, 0)
        self._infos: dict[str, dict[str, Any]] | None = None
        self._started = self._playing = self._rewarded = self._stepped = False
        self.games_begun = 0
        self._take_turn: Callable[[int], int] = self._link

    @property
    def setup(self) -> Setup:
        return self._setup

    @setup.setter
    def setup(self, setup: Setup) -> None:
        self._setup = setup
        if setup.shaping:
            self._settles_always, self._is_plain = True, False

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[self._known(agent)]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: Fixes the dice. Without one, they go on from the last game.
            options: `{"position": ...}` plays on from a position or a table.
        """
        table = position_option(self.setup, options)
        self._screen.open()
        self._seeding.reseed(self._dice, seed)
        self._begin(table)
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Make the selected player's move: an integer, or None once the game is over."""
        if not self._playing:
            self._step_after_the_end(action)
            return
        kind = type(action)
        number = action if kind is int else int(action) if kind is _INT64 else whole_number(action)
        if number is None or not 0 <= number < self._action_count:
            if not all(self.terminations[a] or self.truncations[a] for a in self.agents):
                raise IllegalActionError(str(self.table().problem_with(action)))
            self._step_after_the_end(action)  # a subclass has ended the game by its flags
            return
        if self._settles_always and self.shaping:
            self._shaper = self._shaper or Shaper(1, self.setup.players)
            self._shaper.note_decisions(self.positions())
        take_turn = self._take_turn  # Python looks a slot up slowly if it is called at once
        player = take_turn(number)
        if player < 0 or self._rewarded or self._settles_always:
            if player == ILLEGAL:
                forfeit_for(self.positions(), number, self.on_illegal)
            self._settle_up()
        else:
            self._cumulative_rewards[self.agent_selection] = 0.0
            self.agent_selection = self.possible_agents[player]
        self._infos, self._stepped = None, True
        if self.render_mode == "human":
            self.render()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        agent = self.agent_selection
        if self._playing and observe and self._infos is None and self._is_plain:
            return (
                {"observation": self._observation.copy(), "action_mask": self._mask.copy()},
                self._cumulative_rewards[agent],
                self.terminations[agent],
                self.truncations[agent],
                {"rank": self._ranks[agent]},
            )
        require(self.agents, "The game is over. Call reset()." if self._started else _NOT_RESET)
        return super().last(observe)  # type: ignore[no-any-return]

    def observe(self, agent: str) -> Observation:
        if self._playing and agent == self.agent_selection:
            return {"observation": self._observation.copy(), "action_mask": self._mask.copy()}
        require(self._started, _NOT_RESET)
        seat = self._seats[self._known(agent)]
        seen, mask = reader_for(self._setup).observed(snapshot(self._states), seat)
        return {"observation": seen, "action_mask": mask}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        require(self._started, _NOT_RESET)
        return self._turns(max_iter)

    @property
    def infos(self) -> dict[str, dict[str, Any]]:
        if self._infos is None:  # built on demand, since most loops never look
            self._infos = {agent: self._info(agent) for agent in self.agents}
        return self._infos

    @infos.setter
    def infos(self, infos: dict[str, dict[str, Any]]) -> None:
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
        return Positions(self.setup, self._states, moves_unlocked=True)

    def show_table(self, table: Table) -> None:
        """Like `reset` with a position, and much quicker. The environment keeps its own dice."""
        same = table.setup is self.setup or table.setup.options == self.setup.options
        require(same, "That table has another game or other options.")
        self._seeding.reseed(self._dice, None)
        self._begin(table)

    def scene(self) -> Scene:
        return self.table().scene()

    def svg(self) -> str:
        """The game as a picture, in any render mode."""
        from icegames.envs.render.svg import to_svg

        return to_svg(self.scene())

    def _repr_svg_(self) -> str | None:
        return self.svg() if self._started else None

    def render(self) -> str | Array | None:
        return self._screen.draw(self.scene, self.metadata)

    def close(self) -> None:
        self._screen.close()

    def __getstate__(self) -> dict[str, Any]:
        slots = (name for name in GameEnv.__slots__ if name not in _LINKS and hasattr(self, name))
        return vars(self) | {name: getattr(self, name) for name in slots}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        for name, value in saved.items():
            setattr(self, name, writable(value))
        self._take_turn = self._link

    def _link(self, action: int) -> int:
        """Bind the compiled step to our arrays on first use, then call it."""
        setup, view = self.setup, self.setup.observer
        tools = view.new_tools(setup.new_workspace(_WORKSPACE_ROWS))
        drawing = (self._shown, self._observation.reshape(-1), self._mask, self._offered)
        arrays = (setup.rules, self._states, self._dice, tools, *drawing, self._scores)
        kernel = without_dispatch(view.loops.take_turn, *arrays, action)
        self._take_turn = functools.partial(kernel, *arrays)
        self._score = scorer_of(setup, self._states)
        return self._take_turn(action)

    def _turns(self, limit: int) -> Iterator[str]:
        for _ in itertools.repeat(None, int(min(limit, sys.maxsize))):  # counts with no big ints
            if not self.agents:
                return
            self._stepped = False
            yield self.agent_selection
            if not self._stepped:
                raise IceGamesError("Call step() or reset() once in each turn of agent_iter().")

    def _known(self, agent: str) -> str:
        if not isinstance(agent, str) or agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        return agent

    def _begin(self, table: Table | None) -> None:
        with self._lock:
            if table is not None:
                self._mask.fill(0)  # so that no thread plays the old game's action in the new one
                self._states.view(np.uint8).data[:] = table.states.tobytes()  # keeps the GIL
            self._take_turn(RESTART if table is None else STAY)
        self.agents, self.games_begun = list(self.possible_agents), self.games_begun + 1
        self._started, self._stepped, self._infos = True, True, None
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._true_totals, self._shaper = dict(self._cumulative_rewards), None
        # Rolls from a chance step can pay at once. What was earned before it is not paid again.
        before = table.payoffs() if table is not None and table.chances else None
        payoffs = self._read_scores()
        self._pay(before or payoffs, payoffs)

    def _settle_up(self) -> None:
        """The slow half of a step, for the few that pay a reward or end the game."""
        mover = self.agent_selection
        self._cumulative_rewards[mover] = self._true_totals[mover] = 0.0
        before, payoffs = self._scores[0].tolist(), self._read_scores()
        self._shaper = self._shaper if self._setup.shaping else None
        terms = self._shaper.terms(self.positions(), self.setup)[0].tolist() if self._shaper else []
        self._pay(before, payoffs, terms)

    def _read_scores(self) -> list[float]:
        """Bring the ranks, the flags and the selection up to date. Returns the payoffs."""
        scores, agents, ending = self._score(), self.agents, self._states["ending"].item()
        self._scores[0], self._scores[1] = scores.payoffs, scores.standings
        self._ranks = dict(zip(agents, scores.ranks.tolist(), strict=True))
        self.terminations = dict.fromkeys(agents, ending in (TERMINATED, FORFEITED))
        self.truncations = dict.fromkeys(agents, ending == TRUNCATED)
        self._playing = not ending
        self.agent_selection = agents[0 if ending else self._states["player"].item()]
        return scores.payoffs.tolist()  # type: ignore[no-any-return]

    def _pay(self, before: list[float], after: list[float], shaping: Sequence[float] = ()) -> None:
        self.true_rewards = dict.fromkeys(self.agents, 0.0)
        self.rewards, self._rewarded = self.true_rewards.copy(), before != after or any(shaping)
        for seat, agent in enumerate(self.agents if self._rewarded else ()):
            self.true_rewards[agent] = earned = after[seat] - before[seat]
            self.rewards[agent] = earned + shaping[seat] if shaping else earned
            self._true_totals[agent] += earned
            self._cumulative_rewards[agent] += self.rewards[agent]

    def _info(self, agent: str) -> dict[str, Any]:
        if self._reports_true_reward:
            return {"rank": self._ranks[agent], "true_reward": self._true_totals[agent]}
        return {"rank": self._ranks[agent]}

    def _step_after_the_end(self, action: Any) -> None:
        require(self._started, _NOT_RESET)
        if not self.agents:
            warnings.warn("step() was called after the game. Call reset().", stacklevel=3)
            return
        if action is not None:
            raise IllegalActionError("The game is over, so each player's last action is None.")
        gone, self._playing = self.agent_selection, False
        self.agents = [agent for agent in self.agents if agent != gone]
        # New dicts, since a caller may have kept the old ones.
        self.terminations, self.truncations = self.terminations.copy(), self.truncations.copy()
        self._cumulative_rewards = self._cumulative_rewards.copy()
        del self.terminations[gone], self.truncations[gone], self._cumulative_rewards[gone]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.true_rewards = self.rewards.copy()
        self._infos, self._stepped = None, True
        if self.agents:
            self.agent_selection = self.agents[0]
