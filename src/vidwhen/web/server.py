"""Listening, and stopping."""

import ipaddress
import os
import re
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from vidwhen.core.errors import VidwhenError
from vidwhen.web.app import make_app
from vidwhen.web.workspace import Workspace

_TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)
_GRACE_SECONDS = 2  # a paused player holds its request open for ever
_LAST_SECONDS = 8  # for work that cannot be told to stop, such as a stalled download


class _Server(uvicorn.Server):
    """Tells the work in hand to stop as soon as a signal comes, and does not wait long for it."""

    def __init__(self, config: uvicorn.Config, stopping: threading.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        deadline = threading.Timer(_LAST_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        await super().shutdown(sockets)


def serve(
    folder: Path,
    encoder: str | None,
    place: tuple[str, int],
    token: str | None,
    announce: Callable[[str], None],
) -> None:
    host, port = "127.0.0.1" if place[0] == "localhost" else place[0], place[1]
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        raise VidwhenError(f"{host}: is not an IP address. Name one, such as 127.0.0.1.") from None
    # Even on loopback, since every user of the machine can reach that.
    if not _TOKEN.fullmatch(token := token or secrets.token_hex(24)):
        raise VidwhenError("A token must be 16 to 200 letters, digits, or any of . _ ~ -")
    try:
        family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise VidwhenError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another with --port."
        ) from error
    with listener, closing(Workspace(folder, encoder)) as workspace:
        config = uvicorn.Config(
            make_app(workspace, token),
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        announce(f"http://{shown}:{listener.getsockname()[1]}/?token={token}")
        with suppress(KeyboardInterrupt):  # it raises that again, once it has stopped
            _Server(config, workspace.stopping).run([listener])
