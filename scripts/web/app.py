"""The application: the page's files, the routes, and how errors are answered."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response

from icegames.envs import IceGamesError, Setup
from icegames.envs.common.errors import brief
from icegames.envs.render.svg import theme_css
from icegames.scripts.web import designers, views
from icegames.scripts.web.designs import Designs
from icegames.scripts.web.guard import Guard
from icegames.scripts.web.jobs import BusyError
from icegames.scripts.web.players import Players
from icegames.scripts.web.preparing import work_in_words
from icegames.scripts.web.record_files import RecordFiles
from icegames.scripts.web.routes.designs import design_routes
from icegames.scripts.web.routes.games import game_routes
from icegames.scripts.web.routes.saved import saved_routes
from icegames.scripts.web.shelf import MissingError, Shelf
from icegames.scripts.web.store import GameStore, StaleError

_STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`: Windows' registry may call a script text, and browsers then refuse it.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATUS = {MissingError: 404, StaleError: 409, BusyError: 429}


def build_app(players: Players, first: Setup, data: Path) -> FastAPI:
    app, menu = FastAPI(openapi_url=None), views.menu(players, first)
    app.add_middleware(Guard)
    _answer_errors(app)
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    store, records = GameStore(data / "games"), RecordFiles(data / "records", players)
    designs = {name: Designs(data / name, kind) for name, kind in designers.KINDS.items()}
    shelves: dict[str, Shelf[Any]] = {"games": store.shelf, "records": records.shelf}
    shelves |= {name: kept.shelf for name, kept in designs.items()}
    app.include_router(game_routes(store, records, players), prefix="/api")
    app.include_router(design_routes(designs), prefix="/api")
    app.include_router(saved_routes(data, shelves), prefix="/api")

    @app.get("/")
    def page() -> FileResponse:
        return static("index.html")

    @app.api_route("/static/{name}", methods=["GET", "HEAD"])
    def static(name: str) -> FileResponse:
        if name not in files:
            raise MissingError("The page has no such file.")
        return FileResponse(files[name], media_type=_TYPES[files[name].suffix])

    @app.get("/scene.css")
    def scene_colours() -> Response:
        return Response(theme_css("dark", "[data-theme=dark]"), media_type="text/css")

    @app.get("/api/menu")
    def get_menu() -> JSONResponse:
        return JSONResponse(menu)

    @app.get("/api/preparing")
    def get_preparing() -> JSONResponse:
        return JSONResponse({"work": work_in_words()})

    return app


def _answer_errors(app: FastAPI) -> None:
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
