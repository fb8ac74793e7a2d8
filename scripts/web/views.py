"""What the page is told: the menu, and one position of a game."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from icegames.envs import IceGamesError, Positions, Setup, Table, make_setup
from icegames.envs.adapters.prompts import wording_of
from icegames.envs.render import icons
from icegames.envs.render.picture import KEY_WORDS
from icegames.envs.render.svg import icon_svg, to_svg
from icegames.scripts.web import designers, limits
from icegames.scripts.web.commentary import commentary_for, shown_games
from icegames.scripts.web.open_game import OpenGame
from icegames.scripts.web.players import PERSON, Players
from icegames.scripts.web.wording import checked_setup

Json = dict[str, Any]
_LOG_PLIES = 200


def menu(players: Players, first: Setup) -> Json:
    return {
        "games": {name: _game(make_setup(name)) for name in shown_games()},
        "players": players.names,
        "runs": {name: _named(setup) for name, setup in players.runs.items()},
        "first": _named(first),
        **designers.menu(),
        "limits": {
            "seconds": limits.THINKING_SECONDS,
            "bytes": limits.REQUEST_BYTES,
            "name": limits.NAME_LENGTH,
        },
    }


def preview(players: Players, game: str, options: Json) -> Json:
    """The rules and who can play, or else the `refusal` that starting would meet."""
    try:
        setup = checked_setup(game, options)
    except IceGamesError as error:
        return {"refusal": str(error)}
    offered = [
        {"name": name, "about": players.about(name), "refusal": players.refusal(name, setup)}
        for name in players.names
    ]
    return {"rules": _rules(setup), "players": offered}


def view(key: str, game: OpenGame, at: int | None = None) -> Json:
    history, notes = game.history, game.notes
    last = len(history) - 1
    at = last if at is None else max(0, min(at, last))
    table, recent = history[at].table, range(max(at - _LOG_PLIES, 0), at + 1)
    scene, is_persons = table.scene(), game.is_persons_turn(table)
    is_asked = at == last and is_persons
    return {
        **_named(game.setup),
        "key": key,
        "name": notes.name,
        "listed": notes.listed,
        "version": notes.revision,
        "at": at,
        "last": last,
        "seats": notes.seats,
        "seconds": notes.seconds,
        "source": notes.source and notes.source.model_dump(),
        "note": game.note,
        "finished": history[-1].table.is_over,
        "over": table.is_over,
        "agents_turn": at == last and not table.is_over and not is_persons,
        "can_undo": game.undo_point() is not None,
        "can_redo": bool(game.undone),
        "one_winner": game.setup.options.is_zero_sum,
        "reward_range": game.setup.options.reward_range,
        "rules": _rules(game.setup),
        "moves": moves(table) if is_asked else [],
        "hint": commentary_for(game.setup).hint(table) if is_asked else "",
        "forward": _most_forward(table) if is_asked else None,
        "latest": _latest(game, at),
        "log": [{"at": i, "text": line} for i in recent for line in history[i].log],
        "svg": to_svg(scene, panel=False),
        "title": scene.title,
        "headline": headline(table),
        "clock": scene.clock,
        "die": scene.roll and icon_svg(icons.die(scene.roll, 56), 60, f"Roll: {scene.roll}"),
        "shape": scene.shape and icon_svg(icons.rolled_shape(scene.shape, 56), 68, "The crack"),
        "players": [
            asdict(player)
            | {"name": name, "acting": player.seat == scene.acting}
            | {"badge": icon_svg(icons.token(player, 13), 36)}
            for player, name in zip(scene.players, game.names, strict=True)
        ],
        "legend": [
            {"icon": icon_svg(icons.sample(name, 20), 24), "text": KEY_WORDS.get(name, name)}
            for name in scene.key
        ],
    }


def headline(table: Table) -> str:
    if table.is_over:
        return commentary_for(table.setup).tell_ending(table)
    return table.scene().headline


def moves(table: Table, actions: Sequence[int] | None = None) -> list[Json]:
    """Some actions, or all the legal ones, in words and by where they go on the board."""
    setup, position, found = table.setup, table.position(), []
    for action in actions or table.legal_actions():
        after = table.copy()
        after.play(action)
        words = setup.game.describe(setup.options, position, action)
        sketch = commentary_for(setup).sketch(table, action, after)
        found.append({"action": action, "words": words, **sketch._asdict()})
    return found


def _most_forward(table: Table) -> int | None:
    """The move that leaves the player nearest to their goal, for the keyboard to start from."""
    if not table.setup.has_potential:
        return None
    after = Positions(table.setup, table.states).afterstates()
    potentials = after.positions.potentials(np.full(len(after.action), table.player))
    return int(after.action[potentials.argmax()])


def _latest(game: OpenGame, at: int) -> Json:
    """What a person must not miss: a contest since their last move, or else the last event."""
    history, since = game.history, at
    while (
        PERSON in game.notes.seats
        and since > 1
        and not game.is_persons_turn(history[since - 1].table)
    ):
        since -= 1
    contests = [contest for ply in history[since : at + 1] for contest in ply.contests]
    people = tuple(f"player_{i}" for i, name in enumerate(game.notes.seats) if name == PERSON)
    own = [contest for contest in contests if any(name in contest[1] for name in people)]
    dice, text = (own or contests or [([], " ".join(history[at].log[:2]))])[-1]
    return {"text": text, "dice": [icon_svg(icons.die(n, 26), 28, f"Roll: {n}") for n in dice]}


def _rules(setup: Setup) -> list[str]:
    return [*wording_of(setup).rules_in_words(setup.options), commentary_for(setup).CREDIT]


def _named(setup: Setup) -> Json:
    return {"game": setup.name, "options": setup.option_values()}


def _game(setup: Setup) -> Json:
    commentary, model = commentary_for(setup), type(setup.options)
    limits_of = model.model_json_schema()["properties"]
    options = [
        {
            "name": name,
            "label": commentary.OPTION_WORDS[name][0],
            "help": commentary.OPTION_WORDS[name][1],
            "default": default,
            "choices": () if name in model.file_list_options else model.choices().get(name, ()),
            "replaces": model.replaces.get(name),
            "needs": commentary.OPTION_NEEDS.get(name),
            "least": limits_of[name].get("minimum"),
            "most": limits_of[name].get("maximum"),
        }
        for name, default in setup.options.model_dump().items()
    ]
    return {
        "title": wording_of(setup).TITLE,
        "rules": _rules(setup),
        "options": options,
        "choices": commentary.CHOICE_WORDS,
    }
