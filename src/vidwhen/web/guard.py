"""Who may ask: this page or a program, with the token. Never another site in the browser."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4 << 20
UPLOADS = "/api/uploads/"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
        "object-src 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_NEEDS_TOKEN = "This server needs its token. Open the address that it printed when it started."
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Guard:
    """Middleware that refuses other sites, checks the token and limits a request's size."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES and not scope["path"].startswith(UPLOADS):
                raise HTTPException(413, f"A request is limited to {MAX_BODY_BYTES >> 20} MB.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive_within_limit, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host, opening = headers.get("host", ""), request.method == "GET" and path == "/"
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != host
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign or (from_elsewhere and not opening):
            return JSONResponse({"error": "Requests from other sites are refused."}, 403)
        # Cookies ignore ports, so two servers on one host need two names.
        cookie = f"vidwhen-{''.join(filter(str.isdecimal, host.rpartition(':')[2]))}"
        if opening and self._is_token(request.query_params.get("token")):
            query = request.url.remove_query_params("token").query  # out of the address bar
            onward = RedirectResponse(f"/?{query}" if query else "/", 303)
            onward.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return onward
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if self._is_token(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie)):
            return None
        if opening:
            return PlainTextResponse(_NEEDS_TOKEN, 401, _CHALLENGE)
        return JSONResponse({"error": _NEEDS_TOKEN}, 401, _CHALLENGE)

    def _is_token(self, text: str | None) -> bool:
        return secrets.compare_digest((text or "").encode(errors="replace"), self._token.encode())
