"""Importing this registers every game with OpenSpiel, as `icegames_` and its name."""

import functools
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from icegames.envs.adapters.table import Table
from icegames.envs.common.errors import brief, import_extra
from icegames.envs.common.files import parse_json
from icegames.envs.common.validation import require
from icegames.envs.core.registry import GAMES, find_game, make_setup
from icegames.envs.core.setup import Setup

__all__: list[str] = []

pyspiel: Any = import_extra("pyspiel", "openspiel")

_MAX_CHANCES = 10_000  # OpenSpiel lists a chance node's outcomes whenever it meets one
_MAX_INT = 2**29  # so that moves and rolls together fit its integers


class Game(pyspiel.Game):  # type: ignore[misc]
    """A set-up as an OpenSpiel game. Its actions and observation tensors are those of `view`.

    Args:
        game_id: A versioned name.
        parameters: The game's options and `view`. Each has the type of its default, so `options`
            takes any others, such as lists, as a JSON object.
    """

    def __init__(self, game_id: str, parameters: Mapping[str, Any]) -> None:
        self.setup = setup = _setup_from(game_id, parameters)
        self._start, options = Table(setup), setup.options
        chances = max(min(options.most_chances, _MAX_CHANCES), self._start.chances)
        require(
            chances <= _MAX_CHANCES,
            f"OpenSpiel lists every outcome of a chance step, and here one has {chances:,}, as "
            "when a board is generated. Give one board, or a range of at most "
            f"{_MAX_CHANCES:,} seeds.",
        )
        info = pyspiel.GameInfo(
            num_distinct_actions=setup.observer.action_count,
            max_chance_outcomes=chances,
            num_players=setup.players,
            min_utility=options.reward_range[0],
            max_utility=options.reward_range[1],
            utility_sum=0.0 if options.is_zero_sum else None,
            max_game_length=min(options.most_moves, _MAX_INT),
        )
        super().__init__(_game_type(game_id, options.is_zero_sum), info, _parameters_of(setup))

    def new_initial_state(self, position: str | Mapping[str, Any] | None = None) -> "State":
        """The start, or a position: a dict, or its JSON, which is what `str(state)` gives."""
        state = State(self, self._start.copy())
        if position is not None:
            given = parse_json(position, "The position") if isinstance(position, str) else position
            state.table.load(given)
            state.start = f"{state}\n"
        return state

    def max_chance_nodes_in_history(self) -> int:
        return int(min(self.setup.options.most_rolls, _MAX_INT))

    def observation_tensor_shape(self) -> list[int]:
        return list(self.setup.observer.shape)  # OpenSpiel would flatten a tensor that has parts

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "Observer":
        if isinstance(kind, dict):  # OpenSpiel leaves out the first argument if it has none
            kind, params = None, kind
        require(not params, f"Give the game a view, not its observer; got {brief(params)}.")
        return Observer(self.setup, kind or pyspiel.IIGObservationType(perfect_recall=False))

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.setup.id, self.get_parameters())  # OpenSpiel's own drops attributes


class State(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises a state by its attributes, so the game is not one."""

    start = ""  # a line with the position that its history starts from, unless that is a new game

    def __init__(self, game: Game, table: Table) -> None:
        super().__init__(game)
        self.table = table

    def current_player(self) -> int:
        if self.table.is_over:
            return int(pyspiel.PlayerId.TERMINAL)
        return int(pyspiel.PlayerId.CHANCE) if self.table.chances else self.table.player

    def is_terminal(self) -> bool:
        return self.table.is_over

    def chance_outcomes(self) -> list[tuple[int, float]]:
        chances = self.table.chances
        return [(outcome, 1 / chances) for outcome in range(chances)]

    def returns(self) -> list[float]:
        """All is paid at the end, since OpenSpiel's searches refuse games that pay sooner."""
        return self.table.payoffs() if self.table.is_over else [0.0] * self.table.setup.players

    def _legal_actions(self, player: int) -> list[int]:
        return self.table.legal_actions()

    def _apply_action(self, action: int) -> None:
        (self.table.roll if self.table.chances else self.table.play)(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"outcome {action}"
        if player == self.table.player and action in self.table.legal_actions():
            return self.table.describe(action)
        return f"action {action}"  # its meaning depends on a position that we do not have

    def __str__(self) -> str:
        return json.dumps(self.table.position())


class Observer:
    """OpenSpiel's `PyObserver`: a flat `tensor`, and its parts by name in `dict`.

    Nothing is hidden, so a player's information state is the start and the history since.
    """

    def __init__(self, setup: Setup, kind: Any) -> None:
        view, self._kind = setup.observer, kind
        self._observation = np.zeros(view.shape, np.float32)
        has_tensor = kind.public_info and not kind.perfect_recall
        self.tensor = self._observation.reshape(-1) if has_tensor else None
        if not has_tensor:
            self.dict = {}
        elif setup.game.VIEWS[setup.view].form == "rows":  # OpenSpiel's parts cannot be columns
            self.dict = {setup.view: self._observation}
        else:
            self.dict = {
                name: self._observation[where].reshape(shape)
                for name, (where, shape) in view.parts.items()
            }

    def set_from(self, state: State, player: int) -> None:
        self._observation[:] = state.table.observation(player)

    def string_from(self, state: State, player: int) -> str:
        if not self._kind.public_info:
            return ""
        return f"{state.start}{state.history_str()}" if self._kind.perfect_recall else str(state)


@functools.cache
def _defaults(game_id: str) -> dict[str, Any]:
    """The options that can be parameters of their own, and the view."""
    fields = find_game(game_id).Options.model_fields
    defaults = {name: field.default for name, field in fields.items()} | {"view": "plain"}
    return {name: value for name, value in defaults.items() if isinstance(value, int | float | str)}


def _setup_from(game_id: str, parameters: Mapping[str, Any]) -> Setup:
    defaults = _defaults(game_id)
    given = {name: value for name, value in parameters.items() if value != defaults.get(name)}
    text = given.pop("options", "").strip() or "{}"
    more = parse_json(text if text.startswith("{") else unquote(text), "The parameter 'options'")
    require(isinstance(more, dict), f"The parameter 'options' is a JSON object; got {brief(more)}.")
    twice = sorted(given.keys() & more.keys())
    require(not twice, f"Give {', '.join(twice)} as a parameter or in 'options', not both.")
    require(more.keys().isdisjoint({"shaping", "gamma"}), "OpenSpiel's games have no shaping.")
    return make_setup(game_id, **given, **more)


def _parameters_of(setup: Setup) -> dict[str, Any]:
    """Parameters that need no file, and that survive OpenSpiel's `name(key=value,...)` form."""
    defaults, usual = _defaults(setup.id), setup.game.Options.model_fields
    values = setup.option_values() | {"view": setup.view}
    own = {k: v for k, v in values.items() if k in defaults and type(v) is type(defaults[k])}
    more = {k: v for k, v in values.items() if k not in own and v != usual[k].default}
    text = quote(json.dumps(more, separators=(",", ":")), safe='[]":') if more else ""
    return defaults | own | {"options": text}


def _game_type(game_id: str, is_zero_sum: bool) -> Any:
    game, kinds = find_game(game_id), pyspiel.GameType
    version = "" if find_game(game.NAME) is game else f"_v{game.VERSION}"
    players = game.Options.model_json_schema()["properties"]["players"]
    return kinds(
        short_name=f"icegames_{game.NAME}{version}",
        long_name=game.NAME.replace("_", " ").title(),
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if is_zero_sum else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=players["maximum"],
        min_num_players=players["minimum"],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_defaults(game_id) | {"options": ""},
    )


def register(game_id: str) -> None:
    is_zero_sum = make_setup(game_id).options.is_zero_sum
    # OpenSpiel releases each maker after Python has shut down. That would free a function, and
    # crash. A class refers to itself, so it is not freed.
    maker = type(
        Game.__name__, (Game,), {"__init__": functools.partialmethod(Game.__init__, game_id)}
    )
    pyspiel.register_game(_game_type(game_id, is_zero_sum), maker)


for _game_id in GAMES:
    register(_game_id)
