"""Messages about options, in the words that the page's fields have."""

import re

from icegames.envs import IceGamesError, Setup, make_setup
from icegames.envs.adapters.prompts import wording_of
from icegames.envs.core.registry import game_names, setup_without_files
from icegames.scripts.web.commentary import commentary_for, shown_games

_BAD_OPTION = re.compile(r"Bad option '(\w+)[^']*' = .*: (?:it )?(.*)", re.DOTALL)
_PLAINER = {
    "should be a valid integer": "must be a whole number",
    "should be a valid number": "must be a number",
    "should be a valid list": "must be a list, with commas between its items",
    "should be a valid string": "must be one of the choices",
    "should be greater than or equal to": "must be at least",
    "should be less than or equal to": "must be at most",
    "List should have": "must have",
    " after validation": "",
}


def with_titles(text: str) -> str:
    for name in shown_games():
        text = text.replace(name, wording_of(make_setup(name)).TITLE)
    return text


def checked_setup(game: str, options: dict[str, object]) -> Setup:
    """`setup_without_files`, whose refusals name no option by its code."""
    try:
        return setup_without_files(game, options)
    except IceGamesError as error:
        if game not in game_names():
            raise
        raise IceGamesError(in_players_words(str(error), make_setup(game))) from None


def in_players_words(message: str, setup: Setup) -> str:
    commentary = commentary_for(setup)
    labels = {name: label for name, (label, _) in commentary.OPTION_WORDS.items()}
    if (found := _BAD_OPTION.fullmatch(message)) and found[1] in labels:
        message = f"{labels[found[1]]} {found[2]}"
        for code, words in _PLAINER.items():
            message = message.replace(code, words)
    # Only names with an underscore, since the others are ordinary words too.
    names = {
        n: f"“{words}”" for n, words in {**labels, **commentary.CHOICE_WORDS}.items() if "_" in n
    }
    message = re.sub(r"'?\b(\w+_\w+)\b'?", lambda found: names.get(found[1], found[0]), message)
    return message[:1].upper() + message[1:]
