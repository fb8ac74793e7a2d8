"""Starting the server, on loopback only."""

import asyncio
import errno
import logging
import socket
import webbrowser
from pathlib import Path

from icegames.envs import IceGamesError, Setup, make_setup
from icegames.envs.common.errors import import_extra
from icegames.scripts.web.commentary import shown_games
from icegames.scripts.web.open_game import GameNotes, OpenGame
from icegames.scripts.web.players import PERSON, Players
from icegames.scripts.web.views import view

_LOOPBACK = "127.0.0.1"


def serve(first: Setup, players: Players, data: Path, port: int, opens_browser: bool) -> None:
    """Serve until interrupted. Port 0 takes any free one."""
    import_extra("fastapi", "play")
    uvicorn = import_extra("uvicorn", "play")
    from icegames.scripts.web.app import build_app

    defaults = list(map(make_setup, shown_games()))
    players.check_own([first, *defaults])
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        app, address = build_app(players, first, data), f"http://{_LOOPBACK}:{port}/"
        for setup in defaults:  # so that no click waits for the compiler
            _warm_up(setup)
        print(f"Playing at {address} (Ctrl-C stops the server)", flush=True)
        print(f"Games and designs are saved in {data}", flush=True)
        if opens_browser:
            webbrowser.open(address)
        logging.getLogger("uvicorn.error").addFilter(_is_a_fault)
        settings = {"ws": "none", "lifespan": "off", "timeout_graceful_shutdown": 1}
        uvicorn.Server(uvicorn.Config(app, log_level="error", **settings)).run([listener])


def _is_a_fault(record: logging.LogRecord) -> bool:
    """Ctrl-C cancels the requests under way, which Uvicorn would log with a traceback each."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _warm_up(setup: Setup) -> None:
    game = OpenGame.new(setup, GameNotes(seats=[PERSON] * setup.players))
    for _ in range(setup.players):
        game = game.play(view("", game)["moves"][0]["action"])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "that is not allowed"
        raise IceGamesError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port, or 0 for any."
        ) from None
    # Otherwise each answer on a kept connection waits 40 ms for the last one's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
