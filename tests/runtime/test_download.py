"""Downloads, from a stand-in for the Hub on loopback."""

import hashlib
import http.server
import json
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from vidwhen import VidwhenError
from vidwhen.runtime.download import WEIGHTS, HubSource, ModelKind
from vidwhen.runtime.hub import constants

COMMIT = "a" * 40
FILES = {"config.json": b"{}", "model.safetensors": np.random.default_rng(0).bytes(100_000)}
KIND = ModelKind("some/model", COMMIT, "NONE", "--model", ("config.json", WEIGHTS))
SOURCE = HubSource(KIND.default, COMMIT, KIND)


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name, headers, status = self.path.split("?")[0].rsplit("/", 1)[1], {}, 200
        if "/tree/" in self.path:
            entry = {"type": "file", "oid": COMMIT}
            listed = [entry | {"path": path, "size": len(FILES[path])} for path in FILES]
            body = json.dumps(listed).encode()
        elif self.path.startswith("/api/"):
            siblings = [{"rfilename": path} for path in FILES]
            body = json.dumps({"id": KIND.default, "sha": COMMIT, "siblings": siblings}).encode()
        elif self.server.gated:
            status, headers, body = 401, {"X-Error-Code": "GatedRepo"}, b""
        else:
            body = FILES[name]
            headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.server.sent[name] = len(body)
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.gated, server.sent = False, {}
        server.handle_error = lambda *_: None  # the client hangs up on purpose
        address = f"http://127.0.0.1:{server.server_port}"
        files = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 30_000)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("first_try", [KeyboardInterrupt, None])
def test_a_download_reports_its_bytes_and_is_made_once(hub, capfd, first_try):
    amounts = []

    @contextmanager
    def progress(label, total):
        def advance(amount):
            if first_try and amount:
                raise first_try
            amounts.append(amount)

        assert total == 100_000
        yield advance

    if first_try:
        with pytest.raises(first_try):
            SOURCE.fetch(progress)
        first_try = None
    folder = SOURCE.fetch(progress)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == FILES
    assert (sum(amounts), max(amounts), capfd.readouterr().err) == (100_000, 30_000, "")
    hub.sent.clear()
    assert SOURCE.fetch() == folder
    assert "model.safetensors" not in hub.sent


def test_a_gated_model_is_called_gated(hub):
    hub.gated = True
    with pytest.raises(VidwhenError, match=r"gated model.*HF_TOKEN"):
        SOURCE.fetch()
