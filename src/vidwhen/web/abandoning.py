"""A request's work: following it, and dropping it when its client leaves or the server stops."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidwhen.core.progress import Advance, Progress
from vidwhen.web.progress import Headway, Meter


@dataclass
class OpenRequest:
    """A request that has not been answered yet, with the steps that it is in, outermost first."""

    left: threading.Event = field(default_factory=threading.Event)
    meters: list[Meter] = field(default_factory=list)

    def headway(self) -> Headway | None:
        """Of the outermost step that has begun to move, since that tells the time left."""
        steps = [meter.read() for meter in list(self.meters)]
        return next((step for step in steps if step.share), steps[-1] if steps else None)


_request: ContextVar[OpenRequest | None] = ContextVar("request", default=None)


class Abandoned(BaseException):
    """Nobody wants the result. Like an interrupt, it is not for the work itself to catch."""


def while_wanted(stopping: threading.Event) -> Progress:
    """Progress that is kept with the request that began it, and raises once that is abandoned."""

    @contextmanager
    def progress(label: str, total: float) -> Iterator[Advance]:
        request, meter = _request.get() or OpenRequest(), Meter(label, total)

        def advance(amount: float) -> None:
            if stopping.is_set() or request.left.is_set():
                raise Abandoned
            meter.advance(amount)

        advance(0)
        request.meters.append(meter)
        try:
            yield advance
        finally:
            request.meters.remove(meter)

    return progress


class DropAbandoned:
    """Middleware that notices a client leave. That ends its work, and any file being sent.

    A request that names itself in the header `Vidwhen-Request` is in `named` while it lasts.
    """

    def __init__(
        self, app: ASGIApp, stopping: threading.Event, named: dict[str, OpenRequest]
    ) -> None:
        self._app, self._stopping, self._named = app, stopping, named

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, body_read, begun = OpenRequest(), asyncio.Event(), False
        left, name = request.left, Headers(scope=scope).get("vidwhen-request", "")
        self._named[name] = request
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

        listener, before = asyncio.create_task(listen()), _request.set(request)
        try:
            await self._app(scope, receive_body, send_if_wanted)
        except* Abandoned:
            if not begun:
                await JSONResponse({"error": "The server is stopping."}, 503)(scope, receive, send)
        finally:
            listener.cancel()
            self._named.pop(name, None)
            _request.reset(before)
