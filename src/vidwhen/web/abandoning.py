"""Dropping a request's work when its client has left, or the server is stopping."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidwhen.core.progress import Advance, Progress

_client_left: ContextVar[threading.Event | None] = ContextVar("client_left", default=None)


class Abandoned(BaseException):
    """Nobody wants the result. Like an interrupt, it is not for the work itself to catch."""


def while_wanted(stopping: threading.Event) -> Progress:
    """Progress that shows nothing, and raises once the request that began it is abandoned."""

    @contextmanager
    def progress(label: str, total: float) -> Iterator[Advance]:
        left = _client_left.get()

        def advance(amount: float) -> None:
            if stopping.is_set() or (left and left.is_set()):
                raise Abandoned

        advance(0)
        yield advance

    return progress


class DropAbandoned:
    """Middleware that notices a client leave. That ends its work, and any file being sent."""

    def __init__(self, app: ASGIApp, stopping: threading.Event) -> None:
        self._app, self._stopping = app, stopping

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        left, body_read, begun = threading.Event(), asyncio.Event(), False
        if scope["method"] in ("GET", "HEAD"):
            body_read.set()

        async def listen() -> None:
            await body_read.wait()  # until then, the messages are the route's
            while (await receive())["type"] != "http.disconnect":
                pass
            left.set()

        async def receive_body() -> Message:
            if not (message := await receive()).get("more_body"):
                body_read.set()
            return message

        async def send_if_wanted(message: Message) -> None:
            nonlocal begun
            if left.is_set() or (begun and self._stopping.is_set() and message.get("more_body")):
                raise Abandoned
            begun = True
            await send(message)

        listener, before = asyncio.create_task(listen()), _client_left.set(left)
        try:
            await self._app(scope, receive_body, send_if_wanted)
        except* Abandoned:
            if not begun:
                await JSONResponse({"error": "The server is stopping."}, 503)(scope, receive, send)
        finally:
            listener.cancel()
            _client_left.reset(before)
