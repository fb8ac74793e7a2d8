"""Listing, renaming, downloading and deleting all that is saved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from icegames.envs.common.validation import Checked, one_of
from icegames.scripts.web import limits
from icegames.scripts.web.shelf import Shelf


class _Name(Checked):
    name: str = Field(min_length=1, max_length=limits.NAME_LENGTH)


def saved_routes(folder: Path, shelves: Mapping[str, Shelf[Any]]) -> APIRouter:
    router = APIRouter(prefix="/saved")

    def shelf_of(kind: str) -> Shelf[Any]:
        return shelves[one_of("kind", kind, tuple(shelves))]

    @router.get("")
    def listing() -> JSONResponse:
        found = {kind: shelf.entries() for kind, shelf in shelves.items()}
        return JSONResponse({"folder": str(folder), **found})

    @router.get("/{kind}/{key}")
    def download(kind: str, key: str) -> Response:
        return Response(shelf_of(kind).file(key).read_bytes(), media_type="text/plain")

    @router.post("/{kind}/{key}/rename")
    def rename(kind: str, key: str, asked: _Name) -> JSONResponse:
        shelf_of(kind).rename(key, asked.name)
        return listing()

    @router.post("/{kind}/{key}/delete")
    def delete(kind: str, key: str) -> JSONResponse:
        shelf_of(kind).delete(key)
        return listing()

    return router
