"""A position as a prompt for a language model."""

from collections.abc import Sequence
from typing import Any

from icegames.envs.common.errors import IceGamesError
from icegames.envs.core.game import Position, Wording
from icegames.envs.core.setup import Setup

# Other words change what models score, so results and puzzles record this number.
PROMPT_VERSION = 1

HOW_TO_ANSWER = 'End your reply with a line that reads "Answer: " and then one legal move.'
_COORDINATES = "Squares are [row, column], from [0, 0] at the top left. North is up."


def wording_of(setup: Setup) -> Wording:
    if not isinstance(game := setup.game, Wording):
        raise IceGamesError(f"{setup.id} has no prompts. Its module needs the names of `Wording`.")
    return game


def prompt_for(setup: Setup, position: Position, state: Any, actions: Sequence[int]) -> str:
    """`actions` are the game's own, and are those that the player may choose from."""
    game, options = wording_of(setup), setup.options
    parts = (
        [f"You are playing {game.TITLE}. {_COORDINATES}"],
        ["Rules:", *(f"- {rule}" for rule in game.rules_in_words(options))],
        ["Position:", *game.position_in_words(options, position)],
        ["Legal moves:", *game.moves_in_words(options, position, state, actions)],
        [f"Choose the best move. {HOW_TO_ANSWER}"],
    )
    return "\n\n".join("\n".join(lines) for lines in parts)
