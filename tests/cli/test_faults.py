"""Each fault gets one clear message, and leaves nothing half-written."""

import http.server
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from tests.videos import write_cards, write_video
from vidwhen.encoders.load import load_encoder


@pytest.fixture
def video(tmp_path):
    return write_cards(tmp_path / "a.mp4", 5, [])


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


@pytest.mark.parametrize("command", [("find", "a dog"), ("info",)])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no such file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"not a video at all", "not a video"),
        ("notes.txt", b"some notes\n" * 500, "not a video"),
        ("list.ffconcat", b"ffconcat version 1.0\nfile b.mp4\n", "not a video"),
        ("A001.braw", bytes(range(256)), "camera RAW"),
    ],
)
def test_a_wrong_file_is_refused_before_any_download(
    cli, tmp_path, empty_home, command, name, content, cause
):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    cli(command[0], tmp_path / name, *command[1:]).assert_refused(name, cause)
    assert not files_in(empty_home)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([""], "empty"),
        (["?!"], "no words"),
        (["a" * 20_000], "limit"),
        ([], "either a sentence"),
        (["a dog", "--top", "0"], "Ask for 1"),
        (["a dog", "--from", "3", "--to", "2"], "later end"),
        (["a dog", "--from", "1:00"], "ends at 0:05.0"),
        (["a dog", "--from", "soon"], "not a time"),
        (["a dog", "--plot", "a.doc"], ".png"),
        (["a dog", "--encoder", "no folder"], "neither a folder"),
    ],
)
def test_wrong_arguments(cli, tiny, video, arguments, cause):
    cli("find", video, *arguments).assert_refused(cause)


def test_output_never_replaces_an_input(cli, video, tmp_path):
    labels, before = tmp_path / "labels.csv", video.read_bytes()
    labels.write_text("video,text\na.mp4,a dog\n")
    for target in (video, labels):
        cli("predict", labels, "--out", target).assert_refused("one of the inputs")
    assert video.read_bytes() == before


def test_one_bad_video_stops_predict_and_keeps_the_old_file(cli, tiny, video, tmp_path):
    (tmp_path / "b.mp4").write_text("rubbish")
    (tmp_path / "labels.csv").write_text("video,text\na.mp4,a dog\nb.mp4,a dog\n")
    (tmp_path / "out").write_text("old")
    cli("predict", tmp_path / "labels.csv", "--out", tmp_path / "out").assert_refused("b.mp4")
    assert (tmp_path / "out").read_text() == "old"


def test_pickled_weights_are_never_loaded(cli, tiny, video, tmp_path):
    for name in ("config.json", "tokenizer.model"):
        (tmp_path / name).write_bytes((tiny / name).read_bytes())
    (tmp_path / "pytorch_model.bin").write_bytes(b"pickle")
    cli("find", video, "a dog", "--encoder", tmp_path).assert_refused("safetensors")


@pytest.mark.parametrize("harm", ["cut short", "overwritten"])
def test_a_damaged_video_gives_what_can_be_read(cli, tiny, tmp_path, harm):
    random = np.random.default_rng(0)
    path = write_video(
        tmp_path / "a.mp4",
        20,
        lambda _: random.integers(0, 255, (48, 64, 3), np.uint8),
        options={"g": "10"},
        container={"movflags": "faststart"},
    )
    whole = path.read_bytes()
    half = len(whole) // 2
    path.write_bytes(whole[:half] + (bytes(9000) + whole[half + 9000 :]) * (harm != "cut short"))
    for _ in ("cold", "warm"):
        outcome = cli("find", path, "noise", "--json")
        assert outcome.json["moments"]
        assert "warning" in outcome.err
        assert "damaged" in outcome.err


@pytest.mark.skipif(os.name == "nt", reason="limits file size with setrlimit")
@pytest.mark.parametrize("prepared", [False, True])
def test_a_full_disk(cli, tiny, video, empty_home, prepared):
    if prepared:
        cli("find", video, "a dog", "--quality", "fast")
    before = files_in(empty_home)
    script = (
        "import resource, sys; from vidwhen.cli.main import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); sys.exit(main())"
    )
    command = [sys.executable, "-B", "-c", script, "find", video, "a dog"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "disk is full" in done.stderr
    assert files_in(empty_home) == before


def test_a_failed_download(video, tmp_path, empty_home):
    class Refuses(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Refuses) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        hub |= {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
        command = [sys.executable, "-m", "vidwhen", "find", video, "a dog"]
        done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
        server.shutdown()
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "download from Hugging Face failed" in done.stderr
    assert not files_in(empty_home)


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        (["a.mp4", "--top", "1", "--", "blue"], "blue"),
        (["--top", "1", "a.mp4", "--", "-5 degrees"], "-5 degrees"),
        (["--top", "1", "--", "a.mp4", "--debug"], "--debug"),
        (["a.mp4", "--top", "1", "blue", "--"], "blue"),
    ],
)
def test_what_follows_two_dashes_is_no_flag(cli, tiny, video, monkeypatch, arguments, query):
    monkeypatch.chdir(video.parent)
    answer = cli("find", "--json", *arguments).json
    assert (answer["query"], len(answer["moments"])) == (query, 1)


# Runs the command as its script does, and signals it at a chosen event of Python's audit hook.
SIGNALLED = """
import os, signal, sys
name, event, subject = (sys.argv.pop(1) for _ in range(3))
def hook(happening, arguments, pending=[name]):
    if pending and happening == event and str(arguments[0]).endswith(subject):
        os.kill(os.getpid(), getattr(signal, pending.pop()))
signal.signal(signal.SIGINT, signal.default_int_handler)  # even in a background job
sys.addaudithook(hook)
from vidwhen.cli.main import main
sys.exit(main())
"""


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize(
    ("when", "status"),
    [
        (("SIGINT", "import", "numpy"), 130),
        (("SIGINT", "import", "av"), 130),
        (("SIGTERM", "os.rename", ".part"), 143),
    ],
)
def test_a_signal_at_any_time_gives_one_line_and_leaves_nothing(tiny, video, home, when, status):
    load_encoder()
    command = [sys.executable, "-c", SIGNALLED, *when, "find", video, "a dog"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr == "vidwhen: interrupted. Run the same command again to carry on.\n"
    assert not list(home.rglob(".vidwhen-*"))
