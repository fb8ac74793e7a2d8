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

from icegames.agents.ice_dice.solver.boards import BoardCheck, check_board
from icegames.envs import IceGamesError, Setup
from icegames.envs.adapters.records import count_records, parse_record
from icegames.envs.common.files import decode_text, parse_json
from icegames.envs.common.validation import Checked, require, validated
from icegames.envs.core.registry import setup_without_files
from icegames.envs.glacier.cracks import load_cracks
from icegames.envs.render.svg import theme_css, to_svg
from icegames.scripts.web import coach, limits, views
from icegames.scripts.web.guard import Guard
from icegames.scripts.web.lobby import ClosedError, Lobby
from icegames.scripts.web.players import PERSON, Players, solver_refusal
from icegames.scripts.web.sitting import Sitting, StaleError

_STATIC = Path(__file__).with_name("static")


class BusyError(IceGamesError):
    """Too many long jobs are running."""


_STATUS = {ClosedError: 404, StaleError: 409, BusyError: 429}


class _Seating(Checked):
    seats: list[str]
    seconds: float = Field(0.3, gt=0, le=limits.THINKING_SECONDS)
    seed: int | None = Field(None, ge=0, lt=2**32)


class _NewGame(_Seating):
    game: str
    options: dict[str, Any]


class _Turn(Checked):
    version: int


class _Move(_Turn):
    action: int


class _Board(Checked):
    rows: list[str]
    objective: str | int | list[str | int] | None = None
    quick: bool = False


class _Cracks(Checked):
    shapes: list[str]


async def _bytes(request: Request) -> bytes:
    return await request.body()


def _json(body: Annotated[bytes, Depends(_bytes)]) -> Any:
    return parse_json(decode_text(body, "The request"), "The request")


Body = Annotated[Any, Depends(_json)]
Upload = Annotated[bytes, Depends(_bytes)]


def _about(found: BoardCheck) -> dict[str, str]:
    setup = setup_without_files("ice_dice", {"board": found.rows, "objective": found.objective})
    rival = "search" if solver_refusal(setup) else "optimal"
    return {"svg": to_svg(found.heat_map(), panel=False), "rival": rival}


def build_app(players: Players, first: Setup, port: int) -> FastAPI:
    app, lobby = FastAPI(openapi_url=None), Lobby()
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
        return JSONResponse(views.view(key, lobby.find(key), at))

    def seated(setup: Setup, asked: _Seating) -> tuple[Setup, list[str], float, int]:
        require(len(asked.seats) == setup.players, f"Give {setup.players} players, one a seat.")
        for name in asked.seats:
            players.check(name, setup)
        seed = secrets.randbits(32) if asked.seed is None else asked.seed
        return setup, asked.seats, asked.seconds, seed

    @app.exception_handler(IceGamesError)
    def refuse(_: Request, error: IceGamesError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, _STATUS.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    def refuse_query(_: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return JSONResponse({"error": f"Bad {problem['loc'][-1]}: {problem['msg']}."}, 400)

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
    def new_game(body: Body, replaces: str | None = None) -> JSONResponse:
        asked = validated(_NewGame, body, "setting")
        setup = setup_without_files(asked.game, asked.options)
        return shown(lobby.open(Sitting(*seated(setup, asked)), replaces))

    @app.post("/api/records")
    def open_record(body: Upload, number: int = 1, replaces: str | None = None) -> JSONResponse:
        with long_job():
            text = decode_text(body, "The record")
            record = parse_record(text, number, max_moves=limits.MOVES)
            people = _Seating(seats=[PERSON] * record.setup.players)
            sitting = Sitting(*seated(record.setup, people), record)
        key = lobby.open(sitting, replaces)
        return JSONResponse(views.view(key, sitting, 0) | {"games": count_records(text)})

    @app.get("/api/games/{key}")
    def look(key: str, at: int | None = None) -> JSONResponse:
        return shown(key, at)

    @app.post("/api/games/{key}/move")
    def move(key: str, body: Body) -> JSONResponse:
        asked = validated(_Move, body, "key")
        lobby.find(key).play(asked.version, asked.action)
        return shown(key)

    @app.post("/api/games/{key}/think")
    def think(key: str, body: Body) -> JSONResponse:
        with long_job():
            lobby.find(key).think(validated(_Turn, body, "key").version, players.make)
        return shown(key)

    @app.post("/api/games/{key}/undo")
    def undo(key: str, body: Body) -> JSONResponse:
        lobby.find(key).undo(validated(_Turn, body, "key").version)
        return shown(key)

    @app.post("/api/games/{key}/branch")
    def branch(key: str, at: int, body: Body) -> JSONResponse:
        sitting = lobby.find(key)
        require(not sitting.table_at(at).is_over, "The game is over here. Step back first.")
        seating = seated(sitting.setup, validated(_Seating, body, "setting"))
        past = replace(sitting.record(at), agents=(), note="")
        return shown(lobby.open(Sitting(*seating, past), None))

    @app.get("/api/games/{key}/record")
    def save(key: str) -> Response:
        return Response(lobby.find(key).record().to_text(), media_type="application/jsonl")

    @app.get("/api/games/{key}/advice")
    def advice(key: str, at: int) -> JSONResponse:
        with long_job():
            return JSONResponse(coach.advise(lobby.find(key).table_at(at), players))

    @app.get("/api/games/{key}/review")
    def review(key: str) -> JSONResponse:
        with long_job():
            return JSONResponse(coach.review(lobby.find(key)))

    @app.post("/api/boards")
    def board(body: Body) -> JSONResponse:
        asked = validated(_Board, body, "key")
        with long_job():
            found = check_board(asked.rows, asked.objective, quick=asked.quick)
            return JSONResponse(found.to_dict() | _about(found))

    @app.post("/api/cracks")
    def cracks(body: Body) -> JSONResponse:
        return JSONResponse({"text": load_cracks(validated(_Cracks, body, "key").shapes).text()})

    return app
