"""One game with no dice of its own: the caller decides every roll."""

import functools
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from icegames.envs.adapters.prompts import HOW_TO_ANSWER, prompt_for
from icegames.envs.adapters.replies import chosen_move, plain_words
from icegames.envs.common.arrays import Array, OwnsArrays, snapshot
from icegames.envs.common.errors import IceGamesError, IllegalActionError, brief
from icegames.envs.common.validation import require, whole_number
from icegames.envs.core.game import NOT_OVER, Position, Wording
from icegames.envs.core.reading import ONLY_ROW, Reader, reader_for, scores_of
from icegames.envs.core.setup import Setup
from icegames.envs.render.scene import Scene

_PENDING = "A chance step is pending. Call roll() first."


class Table(OwnsArrays):
    """One game for planners, replays and tests. Chance steps wait until `roll` resolves them.

    Its actions and observations are those of its view, which it takes from the env that made it.
    """

    def __init__(self, setup: Setup, states: Array | None = None) -> None:
        self.setup = setup
        if states is None:
            self.states = setup.new_states(1)
            setup.loops.clear(setup.rules, self.states)
        else:
            self.states = snapshot(states)

    def copy(self, view: str | None = None) -> "Table":
        """An independent copy, with another view if one is given."""
        return Table(self.setup.with_view(view), self.states)

    def __deepcopy__(self, memo: object) -> "Table":
        return self.copy()

    @property
    def chances(self) -> int:
        """How many equally likely outcomes the pending chance step has; 0 if none is pending."""
        return int(self.states["chances"][0])

    @property
    def player(self) -> int:
        """The seat that is to act, or whose roll is pending."""
        return int(self.states["player"][0])

    @property
    def board(self) -> int:
        """Which board is in play, as in `Positions.board`."""
        return int(self.states["board_number"][0])

    @property
    def is_over(self) -> bool:
        return bool(self.states["ending"][0] != NOT_OVER)

    def roll(self, outcome: int) -> None:
        """Resolve the pending chance step. A die's outcome is its face minus 1."""
        before, number, chances = self.states, whole_number(outcome), self.chances
        require(chances, "No chance step is pending.")
        if number is None or not 0 <= number < chances:
            raise IceGamesError(
                f"This chance step has outcomes 0 to {chances - 1}; got {brief(outcome)}."
            )
        self._step(before, self.setup.loops.roll, number)

    def observation(self, seat: int | None = None, view: str | None = None) -> Array:
        """What a seat sees, at any step. float32, in the shape of the view's space.

        Args:
            seat: By default `player`.
            view: By default the table's own.
        """
        last = self.setup.players - 1
        if seat is not None and (whole_number(seat) is None or not 0 <= seat <= last):
            raise IceGamesError(f"Give a seat from 0 to {last}; got {brief(seat)}.")
        return self._reader(view).observation(self.states, seat)

    def action_mask(self, view: str | None = None) -> Array:
        """int8 `[actions]`. It holds one do-nothing action if nobody is to act."""
        return self._reader(view).action_mask(self.states)

    def key(self) -> bytes:
        """For transposition tables: in one set-up, equal exactly when the positions are."""
        if hasattr(self.setup.game, "write_key"):
            return self._reader(None).key(self.states)
        return json.dumps(self.position()).encode()

    def legal_actions(self) -> list[int]:
        """In order; none at a chance step or once the game is over."""
        return [] if self.chances or self.is_over else self.action_mask().nonzero()[0].tolist()

    def play(self, action: int) -> None:
        """Make a move, and stop at any chance step. An illegal one raises and changes nothing."""
        before = self.states
        if problem := self.problem_with(action):
            raise IllegalActionError(problem)
        self._step(before, self.setup.loops.play, self._game_action(int(action)))

    def problem_with(self, action: object) -> str | None:
        """Why `action` cannot be played now, or None if it can."""
        number, setup = whole_number(action), self.setup
        if number is None or not 0 <= number < setup.observer.action_count:
            last = setup.observer.action_count - 1
            return f"An action is an integer from 0 to {last}; got {brief(action)}."
        if self.is_over:
            return "The game is over."
        if self.chances:
            return _PENDING
        if self.action_mask()[number]:
            return None
        if setup.observer.own_actions:
            return f"player_{self.player}'s action {number} is masked in the {setup.view} view."
        rule = setup.game.objection(setup.options, self.position(), number)
        return f"player_{self.player} cannot {self.describe(number)} (action {number}): {rule}."

    def describe(self, action: int) -> str:
        """An action of the player to act, in words."""
        require(not self.chances, _PENDING)
        known = not self.is_over and whole_number(action) in range(self.setup.observer.action_count)
        move = self._game_action(int(action)) if known else -1
        if move < 0:
            raise IceGamesError(f"{brief(action)} is not an action in this position.")
        return self.setup.game.describe(self.setup.options, self.position(), move)

    def prompt(self) -> str:
        """The rules, the position, the legal moves and how to answer, for a language model."""
        moves = sorted(self._legal_by_game_action())
        return prompt_for(self.setup, self.position(), self.states[0], moves)

    def parse(self, reply: str) -> int:
        """The legal action that a reply to `prompt` settles on.

        Raises:
            IllegalActionError: The reply is unclear, or its move is illegal. The text says why, in
                words that can be sent back to the model.
        """
        require(isinstance(reply, str), f"A reply is a str; got {type(reply).__name__}.")
        game, options, position = self.setup.game, self.setup.options, self.position()
        legal = self._legal_by_game_action()
        if isinstance(game, Wording):
            named = functools.partial(game.action_named, options, position)
            move = chosen_move(reply, game.MOVE_PATTERN, named)
        else:
            moves = {plain_words(game.describe(options, position, move)): move for move in legal}
            pattern = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
            move = chosen_move(reply, pattern, lambda found: moves[found[0]])
        if move in legal:
            return legal[move]
        is_left_out = self.copy("plain").action_mask()[move]
        rule = "it is not listed" if is_left_out else game.objection(options, position, move)
        words = game.describe(options, position, move)
        raise IllegalActionError(f"You cannot {words}: {rule}. {HOW_TO_ANSWER}")

    def payoffs(self) -> list[float]:
        """All the reward that each seat has earned so far, without shaping."""
        return self._scores(0)

    def standings(self) -> list[int]:
        return self._scores(1)

    def ranks(self) -> list[int]:
        """1 for the best, with ties sharing a rank; 0 until known."""
        return self._scores(2)

    def position(self) -> Position:
        """Everything on the table as a JSON-ready dict, at any step."""
        setup = self.setup
        return {"game": setup.id, **setup.game.to_position(setup.options, self.states[0])}

    def load(self, position: Mapping[str, Any]) -> None:
        """Play on from a position. A bad one raises and changes nothing."""
        setup = self.setup
        if not isinstance(position, Mapping):
            raise IceGamesError(f"A position is a dict; got {brief(position)}.")
        game, phase = position.get("game"), position.get("phase")
        if not isinstance(game, str) or game != setup.id:
            raise IceGamesError(
                f"This position's 'game' is {brief(game)}, and it must be {setup.id!r}."
            )
        require(
            position.get("outcome") is None and not (isinstance(phase, str) and phase == "over"),
            "This position's game is finished, so there is nothing to play on from.",
        )
        states = setup.new_states(1)
        setup.game.from_position(setup.options, position, states[0])
        setup.loops.resume(setup.rules, states)
        self.states = states

    def scene(self) -> Scene:
        require(not self.chances, _PENDING)
        scene: Scene = self.setup.game.scene(self.setup.options, self.position())
        return scene

    def _step(self, before: Array, kernel: Callable[..., None], number: int) -> None:
        """Step a copy of the states that were checked, as another thread may be reading them."""
        require(self.states is before, "Two threads moved on one table. Give each a copy().")
        self.states = reader_for(self.setup).stepped(before, kernel, number)

    def _reader(self, view: str | None) -> Reader:
        return reader_for(self.setup.with_view(view))

    def _legal_by_game_action(self) -> dict[int, int]:
        """Each legal action of the view, under the game's own number for it."""
        require(not self.chances, _PENDING)
        require(not self.is_over, "The game is over, so nobody is to act.")
        legal = self.legal_actions()
        if not self.setup.observer.own_actions:
            return dict(zip(legal, legal, strict=True))
        moves = self._reader(None).game_actions(self.states)[legal].tolist()
        return dict(zip(moves, legal, strict=True))

    def _game_action(self, action: int) -> int:
        if not self.setup.observer.own_actions:
            return action
        return int(self._reader(None).game_actions(self.states)[action])

    def _scores(self, kind: int) -> list[Any]:
        values: list[Any] = scores_of(self.setup, self.states, ONLY_ROW)[kind][0].tolist()
        return values
