"""Keeps other sites and oversized requests away from the server."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from icegames.scripts.web import limits

# Any port, since a forwarded one (ssh -L, an editor) differs from the one that we listen on.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    """A page elsewhere can reach loopback: directly, or by pointing its own name at it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def refuse(status: int, reason: str) -> None:
            await JSONResponse({"error": reason}, status)(scope, receive, send_with_headers)

        if not self._is_ours(Headers(scope=scope), scope["path"]):
            await refuse(403, "This server answers only its own page, on 127.0.0.1 or localhost.")
            return
        body, more = bytearray(), True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limits.REQUEST_BYTES:
                await refuse(413, f"That is larger than the limit, {limits.REQUEST_BYTES:,} bytes.")
                return
        # FastAPI parses only bodies labelled as JSON, and clients need not label theirs.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return waiting.pop() if waiting else await receive()

        await self.app(scope, receive_again, send_with_headers)

    def _is_ours(self, headers: Headers, path: str) -> bool:
        host = headers.get("host", "").lower()
        if not _LOOPBACK.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
            return False
        # An image tag on another site sends no Origin. A link to the page itself is welcome.
        return path == "/" or headers.get("sec-fetch-site") in (None, "none", "same-origin")
