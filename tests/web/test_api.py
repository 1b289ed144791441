import io
import os
import sys
import webbrowser
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
import pytest

from tests.videos import RED, read_frames, write_cards
from vidwhen.datasets.read import read_labels
from vidwhen.web import server as listening

pytestmark = pytest.mark.usefixtures("tiny")
TOKEN = "a-token-of-enough-letters"


def test_other_sites_and_other_files_are_refused(serving, tmp_path):
    with serving() as client:
        page = client.get("/")
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert page.headers["cross-origin-resource-policy"] == "same-origin"
        home = str(client.base_url).rstrip("/")
        assert client.get("/api/status", headers={"Origin": home}).status_code == 200
        for headers in (
            {"Origin": "http://site.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert client.get("/api/status", headers=headers).status_code == 403, headers
            order = {"paths": [str(tmp_path)]}
            assert client.post("/api/index", json=order, headers=headers).status_code == 403
        assert client.get("/api/jobs").json() == []
        for host in ("rebound.example", "localhost.example"):  # a browser sends these no cookie
            rebound = httpx.get(f"{home}/api/status", headers={"Host": host}, trust_env=False)
            assert rebound.status_code == 401
        for path in (
            f"/api/videos/{'0' * 64}/media",
            "/static/%2e%2e/app.py",
            "/api/models/%2e%2e/report",
            "/api/videos/..%2flibrary.sqlite/media",
        ):
            assert client.get(path).status_code == 404, path
        assert client.put("/api/model", json={"name": ".."}).status_code == 404


def test_nothing_is_served_without_the_token(serving, cli, monkeypatch):
    monkeypatch.delenv("VIDWHEN_TOKEN", raising=False)
    cli("serve", "--token", "short").assert_refused("16 to 200")
    for flags in ([], ["--token", TOKEN]):
        with serving(*flags) as client:
            assert client.get("/api/status").status_code == 200
            token = client.headers.pop("Authorization").removeprefix("Bearer ")
            assert (token == TOKEN) == bool(flags)
            for path in ("/", "/api/status", "/openapi.json", "/?token=", f"/?token={token}x"):
                assert client.get(path).status_code == 401
            opened = client.get(f"/?text=a&token={token}", follow_redirects=True)
            assert (opened.status_code, opened.url.query) == (200, b"text=a")
            assert client.get("/api/status").status_code == 200  # by the cookie
            cli("serve", "--port", client.base_url.port).assert_refused("Cannot listen")


def test_each_start_has_a_new_token_which_is_on_no_command_line(cli, monkeypatch, tmp_path):
    def open_browser(address):
        file = Path(url2pathname(urlsplit(address).path))
        assert os.name == "nt" or file.parent.stat().st_mode & 0o077 == 0
        opened.append((address, file, file.read_text()))

    opened, printed = [], []
    monkeypatch.delenv("VIDWHEN_TOKEN", raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(webbrowser, "open", open_browser)
    monkeypatch.setattr(listening._Server, "run", lambda *_: None)
    for _ in range(2):
        printed.append(cli("serve", "--port", 0, "--library", tmp_path).out.strip())
        (address, file, text), token = opened[-1], printed[-1].partition("?token=")[2]
        assert printed[-1] in text and token not in address and not file.exists()
    assert len({address.partition("?")[2] for address in printed}) == 2


def test_limits_and_bad_requests_get_a_clear_error(serving, tmp_path):
    span = {"id": "0" * 64, "start": 0, "end": 1}
    with serving() as client:
        for response, status, words in (
            (client.get("/api/search", params={"text": "a" * 10_001}), 422, "10000"),
            (client.get("/api/search", params={"text": " "}), 400, "empty"),
            (client.get("/api/search", params={"text": "a", "top": 0}), 422, "top"),
            (client.get("/api/search", params={"text": "a", "start": "nan"}), 422, "start"),
            (client.post("/api/labels", json=span | {"text": "a" * (5 << 20)}), 413, "4 MB"),
            (client.post("/api/labels", json=span), 404, "not in the library"),
            (client.post("/api/index", json={"paths": [str(tmp_path / "typo")]}), 400, "no such"),
            (client.post("/api/index", json={"paths": ["a\0"]}), 422, "paths"),
            (client.put("/api/uploads/a.html", content=b"<p>"), 400, "not named like"),
            (client.put("/api/uploads/a.mp4", content=b"noise"), 400, "not a video"),
            (client.post("/api/train"), 400, "no labels"),
        ):
            assert (response.status_code, words in response.json()["error"]) == (status, True), (
                words
            )
        assert list((tmp_path / "library/uploads").iterdir()) == []
        assert "/api/search" in client.get("/openapi.json").json()["paths"]


def test_only_removing_that_very_video_deletes_its_copy(serving, finished, tmp_path):
    data = write_cards(tmp_path / "mine.mp4", 2, []).read_bytes()
    write_cards(tmp_path / "mine.mp4", 3, [])
    copy = tmp_path / "library/uploads/1/a.mp4"
    with serving() as client:
        finished(client, client.put("/api/uploads/a.mp4", content=data))
        finished(client, client.post("/api/index", json={"paths": [str(tmp_path)]}))
        for folder in (tmp_path, *copy.parents[:3]):
            client.delete("/api/holdings", params={"path": str(folder)})
            assert [video["video"] for video in client.get("/api/videos").json()] == [str(copy)]
            assert copy.read_bytes() == data
        assert client.delete("/api/holdings", params={"path": str(copy)}).is_success
        assert not copy.exists() and (tmp_path / "mine.mp4").exists()


def test_from_an_upload_to_ranges_labels_and_clips(serving, finished, tmp_path):
    data = write_cards(tmp_path / "a.avi", 10, [(2, 4, RED)], codec="mpeg4").read_bytes()
    (folder := tmp_path / "more").mkdir()
    name = os.fsdecode(b"\xe9.mp4") if sys.platform == "linux" else "é.mp4"  # others refuse it
    write_cards(folder / "b.mp4", 130, [], rate=2).rename(folder / name)
    with serving() as client:
        uploaded = finished(client, client.put("/api/uploads/..%5C=a.avi", content=data))
        assert uploaded["result"]["indexed"] == 1
        (video,) = client.get("/api/videos").json()
        assert video["video"] == str(tmp_path / "library/uploads/1/_=a.avi")
        base = f"/api/videos/{video['id']}"
        assert client.get(base).json()["direct"] is False
        part = client.get(f"{base}/media", headers={"Range": "bytes=10-19"})
        assert (part.status_code, part.content) == (206, data[10:20])
        (tmp_path / "p.mp4").write_bytes(client.get(f"{base}/preview?start=2&end=4").content)
        assert [frame[9, 9, 0] > 200 for frame in read_frames(tmp_path / "p.mp4")] == [True] * 20

        indexing = client.post("/api/index", json={"paths": [f'"{folder}"']})
        with ThreadPoolExecutor(20) as pool:
            answers = pool.map(lambda n: client.get(f"/api/search?text=dog {n}"), range(60))
            assert {answer.status_code for answer in answers} == {200}
        assert finished(client, indexing)["result"]["indexed"] == 1
        assert (
            len({m["id"] for m in client.get("/api/search?text=a&top=50").json()["moments"]}) == 2
        )

        span = {"id": video["id"], "start": 2, "end": 4, "text": "=red"}
        for _ in range(2):  # the second adds nothing
            assert client.post("/api/labels", json=span).status_code == 201
        assert client.post("/api/labels", json=span | {"end": 11}).status_code == 400
        clips = client.post("/api/export", json={"format": "clips", "moments": [span, span]})
        assert len(zipfile.ZipFile(io.BytesIO(clips.content)).namelist()) == 2

    moved = tmp_path / "moved.avi"
    os.rename(video["video"], moved)
    with serving() as client:
        assert [label["missing"] for label in client.get("/api/labels").json()] == [True]
        assert "missing" in client.get(f"{base}/media").json()["error"]
        finished(client, client.post("/api/index", json={"paths": [str(moved)]}))
        (tmp_path / "labels.csv").write_bytes(client.get("/api/labels.csv").content)
    (label,) = read_labels(tmp_path / "labels.csv").examples
    assert (label.video, label.spans, label.text) == (str(moved), ((2, 4),), "=red")
