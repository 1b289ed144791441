"""Who may ask: only this page, or a program. Never another site that is open in the browser."""

import hashlib
import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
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


class Guard:
    """Middleware that refuses other sites, checks the token and limits a request's size."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token
        # Cookies ignore ports, so two servers on one host need two names.
        self._cookie = f"vidwhen-{hashlib.sha256(f'{token}'.encode()).hexdigest()[:4]}"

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
        # Another site can point its own name at this machine. It cannot know the token.
        if self._token is None and not _is_loopback(host):
            return _refuse(
                403, "This server answers only to localhost. Open the address it printed."
            )
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != host
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign or (from_elsewhere and not opening):
            return _refuse(403, "Requests from other sites are refused.")
        if self._token is None:
            return None
        if opening and self._is_token(request.query_params.get("token")):
            onward = RedirectResponse("/", 303)  # which takes the token out of the address bar
            onward.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return onward
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        shown = bearer if scheme.lower() == "bearer" else request.cookies.get(self._cookie)
        if self._is_token(shown):
            return None
        return _refuse(401, "This server needs its token. Open the address that it printed.")

    def _is_token(self, text: str | None) -> bool:
        return secrets.compare_digest(
            (text or "").encode(errors="replace"), (self._token or "").encode()
        )


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return "@" not in host and (name == "localhost" or ipaddress.ip_address(name).is_loopback)
    except ValueError:
        return False


def _refuse(status: int, message: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": message}, status, challenge)
