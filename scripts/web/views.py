"""What the page is told: the menu, and one position of a game."""

from dataclasses import asdict
from typing import Any

from icegames.envs import IceGamesError, Setup, Table, make_setup
from icegames.envs.adapters.prompts import wording_of
from icegames.envs.core.registry import setup_without_files
from icegames.envs.render import icons
from icegames.envs.render.picture import KEY_WORDS
from icegames.envs.render.svg import icon_svg, to_svg
from icegames.scripts.web import designers, limits
from icegames.scripts.web.commentary import commentary_for, shown_games
from icegames.scripts.web.open_game import OpenGame
from icegames.scripts.web.players import Players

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
        setup = setup_without_files(game, options)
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
        "moves": moves(table) if at == last and is_persons else [],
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


def moves(table: Table) -> list[Json]:
    """Each legal action in words, and where it goes on the board."""
    setup, position, found = table.setup, table.position(), []
    for action in table.legal_actions():
        after = table.copy()
        after.play(action)
        words = setup.game.describe(setup.options, position, action)
        sketch = commentary_for(setup).sketch(table, action, after)
        found.append({"action": action, "words": words, **sketch._asdict()})
    return found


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
            "help": limits_of[name].get("description", "").replace("a file or ", "or "),
            "default": default,
            "choices": () if name in model.file_list_options else model.choices().get(name, ()),
            "replaces": model.replaces.get(name),
            "needs": commentary.OPTION_NEEDS.get(name),
            "least": limits_of[name].get("minimum"),
            "most": limits_of[name].get("maximum"),
        }
        for name, default in setup.options.model_dump().items()
    ]
    return {"title": wording_of(setup).TITLE, "rules": _rules(setup), "options": options}
