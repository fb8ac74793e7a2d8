"""Starting, playing and looking back on games."""

import math
import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from icegames.envs import Setup
from icegames.envs.common.validation import Checked, require
from icegames.scripts.web import limits, views
from icegames.scripts.web.coach import advise
from icegames.scripts.web.jobs import long_job
from icegames.scripts.web.open_game import GameNotes, OpenGame
from icegames.scripts.web.players import Players
from icegames.scripts.web.record_files import RecordFiles
from icegames.scripts.web.review import review
from icegames.scripts.web.routes.fields import FileName, Upload
from icegames.scripts.web.store import GameStore
from icegames.scripts.web.thinking import think
from icegames.scripts.web.wording import checked_setup


class _Seats(Checked):
    seats: list[str]
    seconds: float = Field(0.3, gt=0, le=limits.THINKING_SECONDS)
    seed: int | None = Field(None, ge=0, lt=2**32)


class _Options(Checked):
    game: str
    options: dict[str, Any]


class _NewGame(_Seats, _Options):
    listed: bool = True


class _Turn(Checked):
    version: int


class _Move(_Turn):
    action: int


def game_routes(store: GameStore, records: RecordFiles, players: Players) -> APIRouter:
    router = APIRouter()

    def shown(key: str, game: OpenGame, at: int | None = None, **more: int) -> JSONResponse:
        return JSONResponse(views.view(key, game, at) | more)

    def seated(setup: Setup, asked: _Seats, **notes: Any) -> GameNotes:
        require(len(asked.seats) == setup.players, f"Give {setup.players} players, one a seat.")
        for name in asked.seats:
            players.check(name, setup)
        seed = secrets.randbits(32) if asked.seed is None else asked.seed
        return GameNotes(seats=asked.seats, seconds=asked.seconds, seed=seed, **notes)

    def opened(
        game: OpenGame, at: int | None = None, replaces: str | None = None, **more: int
    ) -> JSONResponse:
        key = store.add(game, replaces)
        return shown(key, store.find(key), at, **more)

    @router.post("/setups")
    def preview(asked: _Options) -> JSONResponse:
        return JSONResponse(views.preview(players, asked.game, asked.options))

    @router.post("/games")
    def new_game(asked: _NewGame, replaces: str | None = None) -> JSONResponse:
        setup = checked_setup(asked.game, asked.options)
        return opened(
            OpenGame.new(setup, seated(setup, asked, listed=asked.listed)), None, replaces
        )

    @router.post("/records")
    def take_record(
        body: Upload, name: FileName = "", number: int | None = None, replaces: str | None = None
    ) -> JSONResponse:
        with long_job():
            game = records.take(body, name, number, secrets.randbits(32))
        source = game.notes.source
        return opened(game, 0, replaces, games=source.games if source else 1)

    @router.post("/records/{key}")
    def open_record(key: str, number: int | None = None) -> JSONResponse:
        with long_job():
            return opened(records.open(key, number, secrets.randbits(32)), 0)

    @router.get("/records/{key}")
    def list_records(key: str) -> JSONResponse:
        with long_job():
            return JSONResponse(records.summaries(key))

    @router.get("/games/{key}")
    def look(key: str, at: int | None = None) -> JSONResponse:
        return shown(key, store.find(key), at)

    @router.post("/games/{key}/move")
    def move(key: str, asked: _Move) -> JSONResponse:
        return shown(key, store.change(key, asked.version, lambda game: game.play(asked.action)))

    @router.post("/games/{key}/think")
    def agents_move(key: str, asked: _Turn) -> JSONResponse:
        with long_job():  # the game stays open meanwhile, and an undo drops the move
            action = think(key, store.find(key, asked.version), players)
        game = store.change(key, asked.version, lambda game: game.play(action, by_person=False))
        return shown(key, game)

    @router.post("/games/{key}/undo")
    def undo(key: str, asked: _Turn) -> JSONResponse:
        return shown(key, store.change(key, asked.version, OpenGame.undo))

    @router.post("/games/{key}/redo")
    def redo(key: str, asked: _Turn) -> JSONResponse:
        return shown(key, store.change(key, asked.version, OpenGame.redo))

    @router.post("/games/{key}/branch")
    def branch(key: str, at: int, asked: _Seats) -> JSONResponse:
        game = store.find(key)
        return opened(game.branch(at, seated(game.setup, asked, source=game.notes.source)))

    @router.get("/games/{key}/record")
    def download(key: str) -> Response:
        return Response(store.find(key).record().to_text(), media_type="application/jsonl")

    @router.get("/games/{key}/advice")
    def advice(key: str, at: int) -> JSONResponse:
        with long_job():
            return JSONResponse(advise(store.find(key).table_at(at), players))

    @router.get("/games/{key}/review")
    def look_back(key: str, patience: Annotated[float, Query(gt=0)] = math.inf) -> JSONResponse:
        with long_job():
            return JSONResponse(review(store.find(key), patience))

    return router
