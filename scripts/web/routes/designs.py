"""Checking, saving and opening boards and crack sets."""

from collections.abc import Mapping

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from icegames.envs.common.validation import one_of
from icegames.scripts.web.designers import BoardDesign, CrackDesign
from icegames.scripts.web.designs import Designs, Draft
from icegames.scripts.web.jobs import long_job
from icegames.scripts.web.routes.fields import FileName, Upload


def design_routes(designs: Mapping[str, Designs]) -> APIRouter:
    router = APIRouter()

    def of_kind(kind: str) -> Designs:
        return designs[one_of("kind of design", kind, tuple(designs))]

    @router.post("/boards")
    def check_board(design: BoardDesign) -> JSONResponse:
        with long_job():
            return JSONResponse(design.check())

    @router.post("/boards/harden")
    def harden(design: BoardDesign) -> JSONResponse:
        with long_job():
            return JSONResponse(design.harden())

    @router.post("/cracks")
    def check_cracks(design: CrackDesign) -> JSONResponse:
        return JSONResponse(design.check())

    @router.post("/designs/{kind}")
    def save(kind: str, draft: Draft) -> JSONResponse:
        return JSONResponse(of_kind(kind).save(draft))

    @router.post("/designs/{kind}/file")
    def take(kind: str, body: Upload, name: FileName = "") -> JSONResponse:
        return JSONResponse(of_kind(kind).take(body, name))

    @router.get("/designs/{kind}/{key}")
    def find(kind: str, key: str) -> JSONResponse:
        return JSONResponse(of_kind(kind).find(key))

    return router
