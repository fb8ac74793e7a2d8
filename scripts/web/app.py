"""The routes. They serve our own page, and are not a public interface."""

import contextlib
import secrets
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import Field

from icegames.envs import IceGamesError, Setup
from icegames.envs.adapters.records import Record, count_records, parse_record
from icegames.envs.common.errors import brief
from icegames.envs.common.text import decode_text
from icegames.envs.common.validation import Checked, require
from icegames.envs.core.registry import setup_without_files
from icegames.envs.render.svg import theme_css
from icegames.scripts.web import coach, limits, views
from icegames.scripts.web.designers import BoardDesign, CrackDesign
from icegames.scripts.web.guard import Guard
from icegames.scripts.web.open_game import OpenGame, StaleError
from icegames.scripts.web.players import PERSON, Players
from icegames.scripts.web.store import ClosedError, GameStore

_STATIC = Path(__file__).with_name("static")


class BusyError(IceGamesError):
    """Too many long jobs are running."""


_STATUS = {ClosedError: 404, StaleError: 409, BusyError: 429}


class _Seats(Checked):
    seats: list[str]
    seconds: float = Field(0.3, gt=0, le=limits.THINKING_SECONDS)
    seed: int | None = Field(None, ge=0, lt=2**32)


class _NewGame(_Seats):
    game: str
    options: dict[str, Any]


class _Turn(Checked):
    version: int


class _Move(_Turn):
    action: int


async def _bytes(request: Request) -> bytes:
    return await request.body()


def build_app(players: Players, first: Setup, port: int) -> FastAPI:
    app, store = FastAPI(openapi_url=None), GameStore()
    app.add_middleware(Guard, port=port)
    app.mount("/static", StaticFiles(directory=_STATIC))
    menu, workers = views.menu(players, first), threading.Semaphore(limits.LONG_JOBS)

    @contextlib.contextmanager
    def long_job() -> Iterator[None]:
        if not workers.acquire(blocking=False):
            raise BusyError(f"The server is busy with {limits.LONG_JOBS} jobs. Try again shortly.")
        try:
            yield
        finally:
            workers.release()

    def shown(key: str, at: int | None = None) -> JSONResponse:
        return JSONResponse(views.view(key, store.find(key), at))

    def start(setup: Setup, asked: _Seats, past: Record | None = None) -> OpenGame:
        require(len(asked.seats) == setup.players, f"Give {setup.players} players, one a seat.")
        for name in asked.seats:
            players.check(name, setup)
        seed = secrets.randbits(32) if asked.seed is None else asked.seed
        return OpenGame(setup, asked.seats, asked.seconds, seed, past)

    @app.exception_handler(IceGamesError)
    def refuse(_: Request, error: IceGamesError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, _STATUS.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    def refuse_field(_: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        names = [part for part in problem["loc"] if isinstance(part, str)]
        return JSONResponse({"error": f"Bad {brief(names[:2][-1])}: {problem['msg']}."}, 400)

    @app.exception_handler(400)
    def refuse_body(*_: object) -> JSONResponse:
        return JSONResponse({"error": "The request is not JSON, or is nested too deeply."}, 400)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/scene.css")
    def scene_colours() -> Response:
        return Response(theme_css("dark", "[data-theme=dark]"), media_type="text/css")

    @app.get("/api/menu")
    def get_menu() -> JSONResponse:
        return JSONResponse(menu)

    @app.post("/api/games")
    def new_game(asked: _NewGame, replaces: str | None = None) -> JSONResponse:
        setup = setup_without_files(asked.game, asked.options)
        return shown(store.open(start(setup, asked), replaces))

    @app.post("/api/records")
    def open_record(
        body: Annotated[bytes, Depends(_bytes)], number: int = 1, replaces: str | None = None
    ) -> JSONResponse:
        with long_job():
            text = decode_text(body, "The record")
            record = parse_record(text, number, max_moves=limits.MOVES)
            people = _Seats(seats=[PERSON] * record.setup.players)
            game = start(record.setup, people, record)
        key = store.open(game, replaces)
        return JSONResponse(views.view(key, game, 0) | {"games": count_records(text)})

    @app.get("/api/games/{key}")
    def look(key: str, at: int | None = None) -> JSONResponse:
        return shown(key, at)

    @app.post("/api/games/{key}/move")
    def move(key: str, asked: _Move) -> JSONResponse:
        store.find(key).play(asked.version, asked.action)
        return shown(key)

    @app.post("/api/games/{key}/think")
    def think(key: str, asked: _Turn) -> JSONResponse:
        with long_job():
            store.find(key).think(asked.version, players.make)
        return shown(key)

    @app.post("/api/games/{key}/undo")
    def undo(key: str, asked: _Turn) -> JSONResponse:
        store.find(key).undo(asked.version)
        return shown(key)

    @app.post("/api/games/{key}/branch")
    def branch(key: str, at: int, asked: _Seats) -> JSONResponse:
        game = store.find(key)
        require(not game.table_at(at).is_over, "The game is over here. Step back first.")
        past = replace(game.record(at), agents=(), note="")
        return shown(store.open(start(game.setup, asked, past), None))

    @app.get("/api/games/{key}/record")
    def save(key: str) -> Response:
        return Response(store.find(key).record().to_text(), media_type="application/jsonl")

    @app.get("/api/games/{key}/advice")
    def advice(key: str, at: int) -> JSONResponse:
        with long_job():
            return JSONResponse(coach.advise(store.find(key).table_at(at), players))

    @app.get("/api/games/{key}/review")
    def review(key: str) -> JSONResponse:
        with long_job():
            return JSONResponse(coach.review(store.find(key)))

    @app.post("/api/boards")
    def board(design: BoardDesign) -> JSONResponse:
        with long_job():
            return JSONResponse(design.check())

    @app.post("/api/cracks")
    def cracks(design: CrackDesign) -> JSONResponse:
        return JSONResponse(design.check())

    return app
