"""The application: its routes, its files, and one shape for every error."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import vidwhen
from vidwhen.core.errors import NotInLibrary, VidwhenError
from vidwhen.library.db.store import LibraryDamaged, LibraryError
from vidwhen.web.abandoning import DropAbandoned
from vidwhen.web.guard import Guard
from vidwhen.web.routes import (
    cameras,
    counting,
    events,
    exports,
    indexing,
    learning,
    lists,
    managing,
    searching,
    videos,
)
from vidwhen.web.schemas import Json
from vidwhen.web.wording import for_page
from vidwhen.web.workspace import Workspace

_STATIC = Path(__file__).with_name("static")
_ROUTES = (
    searching,
    events,
    counting,
    cameras,
    videos,
    indexing,
    managing,
    lists,
    exports,
    learning,
)
_STATUSES: dict[type, int] = {NotInLibrary: 404, LibraryError: 503, LibraryDamaged: 503}
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def make_app(workspace: Workspace, token: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        workspace.warm_up()
        yield

    app = FastAPI(
        title="vidwhen",
        version=vidwhen.__version__,
        description='Times are seconds from the first frame. An error is {"error": "..."}.',
        docs_url=None,  # FastAPI's own pages load their scripts from other sites
        redoc_url=None,
        default_response_class=Json,
        lifespan=lifespan,
        telemetry=_NO_TELEMETRY,
    )
    app.state.workspace = workspace
    for module in _ROUTES:
        app.include_router(module.router, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))
    app.get("/docs", include_in_schema=False)(lambda: FileResponse(_STATIC / "docs.html"))
    for kind in (VidwhenError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(DropAbandoned, stopping=workspace.stopping, named=workspace.requests)
    app.add_middleware(Guard, token=token)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Json({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return Json({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422)
    if isinstance(error, VidwhenError):
        return Json({"error": for_page(str(error))}, _STATUSES.get(type(error), 400))
    return Json({"error": f"Unexpected {type(error).__name__}: {error}. Please report it."}, 500)
