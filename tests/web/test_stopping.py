"""Work ends when nobody wants it any more, and leaves nothing behind."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

import vidwhen
from tests.videos import repeat, write_cards
from vidwhen.core.progress import silent
from vidwhen.web import previews

TOKEN = "a-token-of-enough-letters"
MOMENTS = 1000  # of a minute each, which would take far longer than any test waits
posix = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")


@pytest.fixture
def recording(tiny, tmp_path):
    video = repeat(write_cards(tmp_path / "a.mp4", 10, [], rate=5), tmp_path / "long.mp4", 6)
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(video, quality="fast")
        return library.recordings()[0]


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


@posix
def test_an_export_ends_with_its_client_and_with_the_server(recording, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    moment = {"id": recording.digest, "start": 0, "end": 60, "text": "grey"}
    body = {"format": "mp4", "moments": [moment] * MOMENTS}

    def exporting():
        return any(next(os.walk(folder), [0, 0, 0])[2] for folder in scratch.glob("*.part"))

    command = [sys.executable, "-m", "vidwhen", "serve", "--library", tmp_path / "library"]
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    variables = os.environ | {"TMPDIR": str(scratch), "VIDWHEN_TOKEN": TOKEN}
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen([*command, "--port", "0"], env=variables, **settings) as server,
    ):
        try:
            address = httpx.URL(server.stdout.readline().strip()).join("api/export")
            with socket.create_connection((address.host, address.port)) as client:
                sent = json.dumps(body).encode()
                head = f"POST {address.path} HTTP/1.1\r\nHost: localhost\r\n"
                head += f"Authorization: Bearer {TOKEN}\r\nVidwhen-Request: cut\r\n"
                head += f"Content-Type: application/json\r\nContent-Length: {len(sent)}\r\n\r\n"
                client.sendall(head.encode() + sent)
                wait_until(exporting)
                asking = {"url": address.join("progress/cut"), "headers": bearer}
                wait_until(lambda: (httpx.get(**asking, trust_env=False).json() or {}).get("share"))
            wait_until(lambda: not exporting())

            answer = pool.submit(
                httpx.post, address, json=body, headers=bearer, timeout=60, trust_env=False
            )
            wait_until(exporting)
            server.send_signal(signal.SIGTERM)
            assert server.wait(30) == 0
            assert answer.result().status_code == 503
            assert len(server.stderr.readlines()) == 1  # which says where the page is
            assert not list(scratch.iterdir())
        finally:
            server.kill()


def test_a_preview_is_kept_while_it_is_being_sent(recording, monkeypatch):
    monkeypatch.setattr(previews, "_KEPT", 1)
    with closing(previews.Previews()) as made:
        with (
            made.converted(recording, 0, 1, silent) as first,
            made.converted(recording, 1, 2, silent),
        ):
            assert first.exists()
        with made.converted(recording, 2, 3, silent) as last:
            assert list(last.parent.iterdir()) == [last]
    assert not last.parent.exists()
