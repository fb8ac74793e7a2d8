"""Parts of a request that several routes take."""

from typing import Annotated

from fastapi import Depends, Query, Request

from icegames.scripts.web import limits


async def _bytes(request: Request) -> bytes:
    return await request.body()


Upload = Annotated[bytes, Depends(_bytes)]
FileName = Annotated[str, Query(max_length=limits.NAME_LENGTH)]
